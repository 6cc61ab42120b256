/* Runs DINOv2 alone on the CPU, for scripts/check_dinov2.py and bench/transformer.sh.
 * usage: check_transformer SIZE WEIGHTS IMAGES.npy TOKENS.npy    writes the last block's patches
 *        check_transformer SIZE BATCH PEAK                       times it at 238x518, against PEAK GFLOP/s
 * The weights are a file of Depth Anything's, and the images are [N, H, W, 3] in ImageNet's units. */
#include "formats/npy.h"
#include "kernels/cpu/parallel.h"
#include "kernels/device.h"
#include "models/backbones/dinov2.h"
#include "models/cost.h"
#include "runner/experiment/weights.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HEIGHT = 238, WIDTH = 518, ROUNDS = 3 };

typedef struct {
    cairn_arena arena;
    cairn_params params;
    cairn_graph *graph;
    cairn_plan *plan;
    cairn_fields batch;
    cairn_replay replay;
} transformer;

static bool prepare(transformer *t, const char *size, const char *weights, cairn_error *error) {
    dinov2_opts opts = {.blocks = "blocks"};
    while (dinov2_size_names[opts.size] && strcmp(dinov2_size_names[opts.size], size))
        opts.size++;
    if (!dinov2_size_names[opts.size])
        return cairn_refuse(error, "SIZE is vits, vitb or vitl");
    nn_scope m = {t->graph, .path = "pretrained"};
    nn_pretrained(m, (cairn_pretrained){.stored_as = m.path, .option = "WEIGHTS", .path = weights, .frozen = true});
    dinov2_outputs tokens = dinov2(m, cairn_graph_input(t->graph, 0, CAIRN_F32, t->batch.at[0].shape), opts);
    cairn_program program = {.graph = t->graph};
    cairn_program_keep(&program, tokens.after[tokens.count - 1].patches);
    cairn_fuse(&program);
    cairn_lower(&program);
    t->plan = cairn_plan_create(program, CAIRN_REUSE_MEMORY, error);
    if (!t->plan || !cairn_params_initialise(&t->params, 0, error) ||
        (weights && !cairn_weights_load(&t->arena, NULL, (cairn_weights_rule){.strict = true}, &t->params,
                                        &(cairn_weights_report){0}, error)))
        return false;
    t->replay =
        (cairn_replay){cairn_arena_buffer(&t->arena, t->plan->workspace_bytes, error), &t->batch, .timed = true};
    return t->replay.workspace && cairn_params_place(&t->params, false, error);
}

static bool write_tokens(transformer *t, char **words, cairn_error *error) {
    if (!cairn_npy_read(words[2], &t->arena, &t->batch.at[0], error) || !prepare(t, words[0], words[1], error) ||
        !cairn_plan_replay(t->plan, &t->replay, error))
        return false;
    cairn_array tokens = {"tokens", CAIRN_F32, t->plan->program.goals.at[0].tensor->shape,
                          cairn_plan_result(t->plan, &t->replay, 0)};
    return cairn_npy_write(words[3], &tokens, error);
}

static cairn_op_time total_of(cairn_op_times times) {
    cairn_op_time all = {.op = "all"};
    for (int i = 0; i < times.count; i++) {
        all.seconds += times.at[i].seconds;
        all.flops += times.at[i].flops;
    }
    return all;
}

static void print_row(cairn_op_time op, double peak) {
    printf("  %-14s %7.1f ms", op.op, 1e3 * op.seconds);
    double rate = 1e-9 * op.flops / op.seconds;
    if (op.flops)
        printf(" %7.1f GFLOP %5.0f GFLOP/s %3.0f%% of the peak", 1e-9 * op.flops, rate, 100 * rate / peak);
    putchar('\n');
}

/* Of the fastest round. */
static bool print_times(transformer *t, char **words, cairn_error *error) {
    cairn_array *images = &t->batch.at[0];
    *images = (cairn_array){.dtype = CAIRN_F32, .shape = CAIRN_SHAPE(strtol(words[1], NULL, 10), HEIGHT, WIDTH, 3)};
    if (!prepare(t, words[0], NULL, error) ||
        !(images->data = cairn_arena_buffer(&t->arena, cairn_array_bytes(images), error)))
        return false;
    cairn_op_times best = {0};
    for (int round = 0; round < ROUNDS; round++) {
        if (!cairn_plan_replay(t->plan, &t->replay, error))
            return false;
        cairn_op_times times = {0};
        cairn_add_op_times(&times, t->plan, &t->arena);
        if (!round || total_of(times).seconds < total_of(best).seconds)
            best = cairn_sorted_op_times(&times, &t->arena);
    }
    double peak = strtod(words[2], NULL);
    print_row(total_of(best), peak);
    for (int i = 0; i < best.count && best.at[i].seconds > total_of(best).seconds / 200; i++)
        print_row(best.at[i], peak);
    return true;
}

int main(int count, char **arguments) {
    cairn_cpu_start(0);
    cairn_error error = {0};
    transformer t = {.params.backend = cairn_cpu_backend(), .batch.count = 1};
    t.graph = cairn_graph_create(&t.params);
    bool ok = count == 4 || count == 5
                  ? (count == 4 ? print_times : write_tokens)(&t, arguments + 1, &error)
                  : cairn_refuse(&error, "usage: check_transformer SIZE {WEIGHTS IMAGES.npy TOKENS.npy | BATCH PEAK}");
    if (!ok)
        fprintf(stderr, "error: %s\n", error.message);
    cairn_plan_release(t.plan);
    cairn_graph_free(t.graph);
    cairn_params_free(&t.params);
    cairn_arena_free(&t.arena);
    return !ok;
}
