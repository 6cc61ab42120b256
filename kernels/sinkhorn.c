/* Optimal transport with dustbins. One op iterates and keeps two vectors from each half iteration, its history; a
 * second adds the last duals to the scores; and that one's gradient goes back through the whole history.
 *
 * Half iteration h, from 1, makes the duals of set (h - 1) mod 2 from those of entry h - 1. Entry 0 is zeros. */
#include "kernels/launch.h"
#include "kernels/nn.h"
#include "kernels/padding.h"

#include <sys/param.h>

enum { SCORES, COUNTS, HISTORY = COUNTS + 2, DY }; /* the inputs of all three ops, as far as they need them */

static int64_t pitch_of(const nn_tensor *scores) {
    return roundup(MAX(nn_dim(scores, 1), nn_dim(scores, 2)), CAIRN_WIDEST_PACK);
}

static int64_t vector_size(const nn_tensor *scores) {
    return nn_dim(scores, 0) * pitch_of(scores);
}

static int64_t rows_of(const nn_tensor *scores, int set) {
    return nn_dim(scores, 0) * nn_dim(scores, 1 + set);
}

/* Scratch memory holds both copies of the scores. Going backward, their gradients and both sets' `grads` follow. */
static int64_t copies_size(const nn_tensor *scores) {
    return (rows_of(scores, 0) + rows_of(scores, 1)) * pitch_of(scores);
}

static int64_t gradients_size(const nn_tensor *scores) {
    return copies_size(scores) + 2 * vector_size(scores);
}

static bool prepare(cairn_op_call *call, cairn_arena *arena) {
    (void)arena;
    const nn_tensor *scores = call->node->in[SCORES];
    call->scratch_bytes =
        (size_t)(copies_size(scores) + (call->node->in[DY] ? gradients_size(scores) : 0)) * sizeof(float);
    return true;
}

static float *copy_of(const cairn_op_call *call, int set) {
    const nn_tensor *scores = call->node->in[SCORES];
    return (float *)call->scratch + set * rows_of(scores, 0) * pitch_of(scores);
}

static cairn_sinkhorn_set set_of(const cairn_op_call *call, int set) {
    const nn_tensor *scores = call->node->in[SCORES];
    return (cairn_sinkhorn_set){call->in[COUNTS + set], nn_dim(scores, 1 + set) - 1, set ? 1 : nn_dim(scores, 2)};
}

static cairn_sinkhorn_args args_of(const cairn_op_call *call, int set) {
    return (cairn_sinkhorn_args){set_of(call, set), set_of(call, !set), pitch_of(call->node->in[SCORES]),
                                 .in = call->in[SCORES], .out = call->out};
}

static cairn_sinkhorn_args with_history(const cairn_op_call *call, cairn_sinkhorn_args args, int64_t own,
                                        int64_t other) {
    float *history = call->node->in[HISTORY] ? (float *)call->in[HISTORY] : call->out;
    int64_t size = vector_size(call->node->in[SCORES]);
    args.duals = history + 2 * own * size;
    args.log_sums = args.duals + size;
    args.other_duals = history + 2 * other * size;
    args.other_log_sums = args.other_duals + size;
    return args;
}

#define LAUNCH_ROWS(call, loop, set, columns, args)                                                                    \
    CAIRN_LAUNCH((call)->backend, loop, rows_of((call)->node->in[SCORES], set), columns, args)

static cairn_sinkhorn_args copy_scores(const cairn_op_call *call, int set) {
    cairn_sinkhorn_args args = args_of(call, set);
    args.copy = copy_of(call, set);
    LAUNCH_ROWS(call, sinkhorn_copy, set, args.pitch, args);
    return args;
}

static void iterate_run(const cairn_op_call *call) {
    const cairn_sinkhorn_args sets[] = {copy_scores(call, 0), copy_scores(call, 1)};
    cairn_fill(call->backend, cairn_out(call), nn_count(call->node), 0);
    for (int64_t h = 1; h < nn_dim(call->node, 0); h++) {
        int set = h % 2 == 0;
        LAUNCH_ROWS(call, sinkhorn_step, set, sets[set].other.length + 1, with_history(call, sets[set], h, h - 1));
    }
}

CAIRN_OP(sinkhorn_iterate, .stops_gradient = true, .kernel = {.prepare = prepare, .run = iterate_run});

static cairn_sinkhorn_args start_backward(const cairn_op_call *call, int set) {
    const nn_tensor *scores = call->node->in[SCORES];
    float *grads = copy_of(call, 0) + 2 * copies_size(scores);
    cairn_sinkhorn_args args = copy_scores(call, set);
    args.in = call->in[DY];
    args.copy_grads = copy_of(call, set) + copies_size(scores);
    args.other_copy_grads = copy_of(call, !set) + copies_size(scores);
    args.grads = grads + set * vector_size(scores);
    args.other_grads = grads + !set * vector_size(scores);
    LAUNCH_ROWS(call, sinkhorn_seed, set, args.other.length + 1, args);
    return args;
}

static void grad_run(const cairn_op_call *call) {
    const nn_tensor *scores = call->node->in[SCORES];
    cairn_fill(call->backend, cairn_floats_at(copy_of(call, 0) + copies_size(scores)), gradients_size(scores), 0);
    const cairn_sinkhorn_args sets[] = {start_backward(call, 0), start_backward(call, 1)};
    int64_t last = nn_dim(call->node->in[HISTORY], 0) - 1;
    for (int64_t h = last; h > 0; h--) {
        int set = h % 2 != 0;
        cairn_sinkhorn_args args = with_history(call, sets[set], h - 1, h);
        args.seeded = h == last;
        LAUNCH_ROWS(call, sinkhorn_back, set, args.other.length + 1, args);
    }
    LAUNCH_ROWS(call, sinkhorn_gather, 0, nn_dim(scores, 2), sets[0]);
}

CAIRN_OP(sinkhorn_grad, .in_place = 1U << DY, .kernel = {.prepare = prepare, .run = grad_run});

static void result_run(const cairn_op_call *call) {
    int64_t last = nn_dim(call->node->in[HISTORY], 0) - 1;
    LAUNCH_ROWS(call, sinkhorn_result, 0, nn_dim(call->node, 2), with_history(call, args_of(call, 0), last - 1, last));
}

static void result_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[SCORES] =
        CAIRN_RECORD(sinkhorn_grad_op, .in = {y->in[SCORES], y->in[COUNTS], y->in[COUNTS + 1], y->in[HISTORY], dy},
                     .shape = y->shape);
}

CAIRN_OP(sinkhorn, .grad = result_grad, .in_place = 1U << SCORES, .kernel.run = result_run);

static nn_tensor *add_dustbin(nn_tensor *scores, int axis, nn_tensor *score) {
    cairn_shape shape = scores->shape;
    shape.dim[axis] = 1;
    return nn_cat(axis, scores, nn_spread(score, shape));
}

nn_tensor *nn_log_sinkhorn(nn_tensor *scores, nn_tensor *dustbin, nn_tensor *const counts[2], int iterations) {
    if (scores->shape.rank != 3 || !cairn_counts_fit(scores, counts[0]) || !cairn_counts_fit(scores, counts[1]) ||
        iterations < 1)
        return cairn_graph_fail(
            scores->graph,
            "sinkhorn: it takes scores of three axes, not %s, two counts for each sample, and at least one iteration",
            cairn_shape_text(scores->shape).text);
    scores = add_dustbin(add_dustbin(nn_float(scores), 2, dustbin), 1, dustbin);
    nn_tensor *history = CAIRN_RECORD(sinkhorn_iterate_op, .in = {scores, counts[0], counts[1]},
                                      .shape = CAIRN_SHAPE(2 * (int64_t)iterations + 1, 2, vector_size(scores)));
    return CAIRN_RECORD(sinkhorn_op, .in = {scores, counts[0], counts[1], history}, .shape = scores->shape);
}
