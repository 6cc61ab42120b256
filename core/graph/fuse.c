#include "core/graph/op.h"
#include "core/graph/program.h"

static int *count_readers(const cairn_program *program, cairn_arena *arena) {
    int *readers = CAIRN_NEW(arena, int, program->graph->count);
    for (int k = 0; k < program->order.count; k++)
        for (int i = 0; i < CAIRN_MAX_INPUTS; i++)
            if (program->order.at[k]->in[i])
                readers[program->order.at[k]->in[i]->id]++;
    for (int i = 0; i < program->goals.count; i++)
        readers[program->goals.at[i].tensor->id]++;
    return readers;
}

/* Records `node` again on its inputs' replacements, and offers it to each input that nothing else reads. The last
 * input comes first: in a sum of gradients it is the newest term, so absorbing there delays no work. */
static nn_tensor *replace(const nn_tensor *node, nn_tensor *const *replacements, const int *readers, bool lowering) {
    nn_tensor copy = *node;
    for (int i = 0; i < CAIRN_MAX_INPUTS; i++)
        copy.in[i] = node->in[i] ? replacements[node->in[i]->id] : NULL;
    node->graph->module = node->module;
    nn_tensor *consumer = cairn_record(copy);
    nn_tensor *lowered = lowering && consumer->op && consumer->op->lower ? consumer->op->lower(consumer) : NULL;
    if (lowered)
        return lowered;

    for (int i = CAIRN_MAX_INPUTS - 1; i >= 0; i--) {
        const nn_tensor *producer = consumer->in[i];
        if (!producer || readers[node->in[i]->id] != 1 || !producer->op->absorb || producer->dtype != consumer->dtype)
            continue;
        node->graph->module = producer->module;
        nn_tensor *fused = producer->op->absorb(producer, consumer);
        if (fused)
            return fused;
    }
    return consumer;
}

static void rewrite(cairn_program *program, bool lowering) {
    cairn_program_schedule(program);
    if (!program->order.count)
        return;
    cairn_arena scratch = {0};
    const int *readers = count_readers(program, &scratch);
    nn_tensor **replacements = CAIRN_NEW(&scratch, nn_tensor *, program->graph->count);
    for (int k = 0; k < program->order.count; k++) {
        const nn_tensor *node = program->order.at[k];
        program->order.at[k] = replacements[node->id] = replace(node, replacements, readers, lowering);
    }
    for (int i = 0; i < program->goals.count; i++)
        program->goals.at[i].tensor = replacements[program->goals.at[i].tensor->id];
    program->graph->module = NULL;
    cairn_arena_free(&scratch);
    cairn_program_schedule(program);
}

void cairn_fuse(cairn_program *program) {
    rewrite(program, false);
}

void cairn_lower(cairn_program *program) {
    rewrite(program, true);
}
