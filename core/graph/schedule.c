#include "core/graph/program.h"

typedef struct {
    cairn_arena *arena;
    bool *seen;
    cairn_tensors order, stack;
} walk;

static walk start_walk(cairn_arena *arena, const cairn_graph *graph) {
    return (walk){.arena = arena, .seen = CAIRN_NEW(arena, bool, graph->count)};
}

static nn_tensor *first_unseen_input(const walk *w, const nn_tensor *node) {
    for (int i = 0; i < CAIRN_MAX_INPUTS; i++)
        if (node->in[i] && !w->seen[node->in[i]->id])
            return node->in[i];
    return NULL;
}

/* Depth first, without recursion: an unrolled loop makes a graph many thousands of nodes deep. */
static void visit(walk *w, nn_tensor *root) {
    if (w->seen[root->id])
        return;
    CAIRN_PUSH(w->arena, &w->stack, root);
    while (w->stack.count) {
        nn_tensor *node = w->stack.at[w->stack.count - 1], *input = first_unseen_input(w, node);
        if (input) {
            CAIRN_PUSH(w->arena, &w->stack, input);
        } else {
            w->seen[node->id] = true;
            w->stack.count--;
            CAIRN_PUSH(w->arena, &w->order, node);
        }
    }
}

static void visit_goals(walk *w, const cairn_program *program) {
    for (int i = 0; i < program->goals.count; i++)
        visit(w, program->goals.at[i].tensor);
}

int cairn_program_keep(cairn_program *program, nn_tensor *tensor) {
    CAIRN_PUSH(&program->graph->arena, &program->goals, (cairn_goal){.tensor = tensor});
    return program->goals.count - 1;
}

void cairn_program_schedule(cairn_program *program) {
    cairn_graph *graph = program->graph;
    if (graph->error.status != CAIRN_OK) {
        program->order.count = 0;
        return;
    }
    cairn_arena scratch = {0};
    walk needed = start_walk(&scratch, graph), all = start_walk(&scratch, graph);
    visit_goals(&needed, program);
    for (int i = 0; i < program->order.count; i++) /* a tensor that is dropped still gives its inputs their turn */
        visit(&all, program->order.at[i]);
    visit_goals(&all, program);

    program->order.count = 0;
    for (int i = 0; i < all.order.count; i++)
        if (needed.seen[all.order.at[i]->id])
            CAIRN_PUSH(&graph->arena, &program->order, all.order.at[i]);
    cairn_arena_free(&scratch);
}
