#include "kernels/select.h"

#include "kernels/launch.h"

#include <sys/param.h>

enum { MOST_MEMBERS = 1 << 24 }; /* whose indices float32 holds */

static bool top_k_infer(nn_tensor *y) {
    const nn_tensor *scores = y->in[0], *eligible = y->in[1];
    if (scores->shape.rank != 2 || (eligible && !cairn_shape_equal(eligible->shape, scores->shape)))
        return cairn_reject(y, "the operands must be [batch, members]");
    return nn_dim(scores, 1) <= MOST_MEMBERS || cairn_reject(y, "a set has at most 2^24 members");
}

/* Merging pads the runs to a power of two at most. */
static int64_t pitch_of(const cairn_op_call *call) {
    int64_t pitch = CAIRN_SHORTEST_RUN;
    while (pitch < nn_dim(call->node->in[0], 1))
        pitch *= 2;
    return pitch;
}

static bool top_k_prepare(cairn_op_call *call, cairn_arena *arena) {
    (void)arena;
    call->scratch_bytes = (size_t)(2 * nn_dim(call->node, NN_BATCH) * pitch_of(call)) * sizeof(uint64_t);
    return true;
}

static void top_k_run(const cairn_op_call *call) {
    int64_t samples = nn_dim(call->node, NN_BATCH), members = nn_dim(call->node->in[0], 1), pitch = pitch_of(call);
    cairn_rank_args args = {.to = {call->scratch, pitch, howmany(members, CAIRN_SHORTEST_RUN), CAIRN_SHORTEST_RUN},
                            .from.keys = (uint64_t *)call->scratch + samples * pitch,
                            .scores = call->in[0],
                            .eligible = call->in[1],
                            .indices = call->out,
                            .members = members,
                            .kept = nn_dim(call->node, 1)};
    CAIRN_LAUNCH(call->backend, start_runs, samples, args.to.count, args);
    while (args.to.count > 1) {
        cairn_runs merged = {args.from.keys, pitch, howmany(args.to.count, 2),
                             MIN(2 * args.to.length, roundup(args.kept, CAIRN_SHORTEST_RUN))};
        args.from = args.to;
        args.to = merged;
        CAIRN_LAUNCH(call->backend, merge_runs, samples, merged.count * merged.length, args);
    }
    args.from = args.to;
    CAIRN_LAUNCH(call->backend, ranked_indices, samples, args.kept, args);
}

CAIRN_OP(top_k, .infer = top_k_infer, .stops_gradient = true, .kernel = {.prepare = top_k_prepare, .run = top_k_run});

nn_tensor *nn_top_k(nn_tensor *scores, nn_tensor *eligible, int64_t k) {
    return CAIRN_RECORD(top_k_op, .in = {nn_float(scores), eligible ? nn_float(eligible) : NULL},
                        .shape = CAIRN_SHAPE(nn_dim(scores, NN_BATCH), MIN(k, nn_dim(scores, 1))));
}

static cairn_pick_args pick_args(const cairn_op_call *call, const nn_tensor *set) {
    int64_t members = nn_dim(set, 1);
    return (cairn_pick_args){cairn_out(call),
                             cairn_in(call, 0),
                             call->in[1],
                             members,
                             nn_dim(call->node->in[1], 1),
                             nn_count(set) / (nn_dim(set, NN_BATCH) * members)};
}

static void gather_grad_run(const cairn_op_call *call) {
    cairn_pick_args args = pick_args(call, call->node);
    cairn_fill(call->backend, args.out, nn_count(call->node), 0);
    CAIRN_LAUNCH(call->backend, return_members, nn_dim(call->node, NN_BATCH), args.width, args);
}

CAIRN_OP(gather_grad, .kernel.run = gather_grad_run);

static bool gather_infer(nn_tensor *y) {
    const nn_tensor *x = y->in[0], *indices = y->in[1];
    y->dtype = x->dtype;
    y->shape = x->shape;
    y->shape.dim[1] = nn_dim(indices, 1);
    return (x->shape.rank >= 2 && indices->shape.rank == 2 && nn_dim(x, NN_BATCH) == nn_dim(indices, NN_BATCH)) ||
           cairn_reject(y, "the operands must be [batch, members, ...] and [batch, picks]");
}

static void gather_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = CAIRN_RECORD(gather_grad_op, .in = {dy, y->in[1]}, .shape = y->in[0]->shape);
}

static void gather_run(const cairn_op_call *call) {
    cairn_pick_args args = pick_args(call, call->node->in[0]);
    CAIRN_LAUNCH(call->backend, pick_members, nn_count(call->node->in[1]), args.width, args);
}

CAIRN_OP(gather, .infer = gather_infer, .grad = gather_grad, .kernel.run = gather_run);

nn_tensor *nn_gather(nn_tensor *x, nn_tensor *indices) {
    return CAIRN_RECORD(gather_op, .in = {x, nn_float(indices)});
}

nn_tensor *nn_is_index(nn_tensor *indices) {
    return nn_below(nn_scale(indices, -1), 0.5F);
}

/* With equal scores, ranking closes the gap between the two kinds and keeps their order. */
nn_tensor *nn_sample_balanced(nn_tensor *positive, nn_tensor *negative, nn_quota quota, const char *purpose) {
    nn_tensor *lots = nn_uniform(positive->graph, purpose, positive->shape);
    nn_tensor *drawn = nn_cat(1, nn_top_k(lots, positive, quota.positives), nn_top_k(lots, negative, quota.size));
    nn_tensor *real = nn_is_index(drawn), *order = nn_top_k(real, real, MIN(quota.size, nn_dim(positive, 1)));
    return nn_scale_shift(nn_gather(nn_scale_shift(drawn, 1, 1), order), 1, -1);
}
