#include "kernels/boxes.h"

#include "kernels/launch.h"
#include "kernels/padding.h"

#include <sys/param.h>

static bool are_boxes(const nn_tensor *x, int64_t samples) {
    return cairn_shape_equal(x->shape, CAIRN_SHAPE(samples, nn_dim(x, 1), CAIRN_BOX));
}

static nn_tensor *by_coordinate(nn_tensor *boxes) {
    return nn_permute(nn_float(boxes), "nlc", "ncl");
}

static cairn_shape mask_shape(const nn_tensor *boxes) {
    return CAIRN_SHAPE(nn_dim(boxes, NN_BATCH), nn_dim(boxes, 1));
}

static void anchors_run(const cairn_op_call *call) {
    const nn_anchor_grid *grid = call->node->attrs;
    int64_t rows = nn_dim(call->node, NN_ROWS), columns = nn_dim(call->node, NN_COLUMNS);
    for (int64_t i = 0; i < grid->count; i++)
        CAIRN_LAUNCH(call->backend, anchors, nn_dim(call->node, NN_BATCH) * rows, columns,
                     {(float *)call->out + i * CAIRN_BOX, rows, columns, grid->count, (float)grid->stride_x,
                      (float)grid->stride_y, grid->shapes[i].half_width, grid->shapes[i].half_height});
}

CAIRN_OP(anchors, .attr_bytes = sizeof(nn_anchor_grid), .kernel.run = anchors_run);

nn_tensor *nn_anchors(const nn_tensor *map, const nn_anchor_grid *grid) {
    int64_t batch = nn_dim(map, NN_BATCH), rows = nn_dim(map, NN_ROWS), columns = nn_dim(map, NN_COLUMNS);
    nn_tensor *anchors = CAIRN_RECORD(anchors_op, .graph = map->graph, .attrs = grid,
                                      .shape = CAIRN_SHAPE(batch, rows, columns, grid->count, CAIRN_BOX));
    return nn_reshape(anchors, CAIRN_SHAPE(batch, rows * columns * grid->count, CAIRN_BOX));
}

/* Deltas. */

typedef struct {
    nn_delta_weights weights;
    nn_extent image;
} coding_attrs;

static bool coding_infer(nn_tensor *y) {
    const nn_tensor *x = y->in[0], *references = y->in[1];
    y->shape = x->shape;
    return (x->shape.rank >= 3 && nn_dim(x, -1) == CAIRN_BOX && are_boxes(references, nn_dim(x, NN_BATCH)) &&
            nn_dim(x, 1) == nn_dim(references, 1)) ||
           cairn_reject(y, "the operands must be [batch, boxes, ..., 4] and [batch, boxes, 4]");
}

#define CODING_OP(op)                                                                                                  \
    static void op##_run(const cairn_op_call *call) {                                                                  \
        const coding_attrs *attrs = call->node->attrs;                                                                 \
        int64_t references = nn_count(call->node->in[1]) / CAIRN_BOX;                                                  \
        int64_t each = nn_count(call->node) / nn_count(call->node->in[1]);                                             \
        CAIRN_LAUNCH(call->backend, op, references, each,                                                              \
                     {call->out, call->in[0], call->in[1], each, attrs->weights.centre, attrs->weights.size,           \
                      attrs->image.width, attrs->image.height});                                                       \
    }                                                                                                                  \
    CAIRN_OP(op, .attr_bytes = sizeof(coding_attrs), .infer = coding_infer, .stops_gradient = true,                    \
             .kernel.run = op##_run)

CODING_OP(encode_boxes);
CODING_OP(decode_boxes);

nn_tensor *nn_encode_boxes(nn_tensor *boxes, nn_tensor *references, nn_delta_weights weights) {
    return CAIRN_RECORD(encode_boxes_op, .in = {nn_float(boxes), nn_float(references)},
                        .attrs = &(coding_attrs){.weights = weights});
}

nn_tensor *nn_decode_boxes(nn_tensor *deltas, nn_tensor *references, nn_delta_weights weights, nn_extent image) {
    return CAIRN_RECORD(decode_boxes_op, .in = {nn_float(deltas), nn_float(references)},
                        .attrs = &(coding_attrs){weights, image});
}

nn_tensor *nn_boxes_at_least(nn_tensor *boxes, float least) {
    nn_tensor *planes = by_coordinate(boxes), *sides = nn_sub(nn_chunk(planes, 1, 1, 2), nn_chunk(planes, 1, 0, 2));
    nn_tensor *enough = nn_scale_shift(nn_below(sides, least), -1, 1);
    return nn_reshape(nn_mul(nn_chunk(enough, 1, 0, 2), nn_chunk(enough, 1, 1, 2)), mask_shape(boxes));
}

/* Matching. */

static bool match_infer(nn_tensor *y) {
    return (are_boxes(y->in[1], nn_dim(y, NN_BATCH)) && nn_dim(y->in[0], 1) == CAIRN_BOX &&
            cairn_counts_fit(y, y->in[2])) ||
           cairn_reject(y, "the operands must be two sets of boxes, and a count for each sample");
}

static cairn_match_args match_args(const cairn_op_call *call) {
    const nn_match_opts *opts = call->node->attrs;
    int64_t length = nn_dim(call->node, 1);
    return (cairn_match_args){.out = call->out,
                              .candidates = call->in[0],
                              .truth = call->in[1],
                              .counts = call->in[2],
                              .overlaps = call->scratch,
                              .length = length,
                              .instances = nn_dim(call->node->in[1], 1),
                              .blocks = howmany(length, CAIRN_OVERLAP_BLOCK),
                              .positive = opts->positive,
                              .negative = opts->negative,
                              .best_too = opts->best_too};
}

static bool match_prepare(cairn_op_call *call, cairn_arena *arena) {
    (void)arena;
    cairn_match_args args = match_args(call);
    call->scratch_bytes =
        (size_t)(nn_dim(call->node, NN_BATCH) * args.instances * (args.length + args.blocks)) * sizeof(float);
    return true;
}

static void match_run(const cairn_op_call *call) {
    cairn_match_args args = match_args(call);
    int64_t samples = nn_dim(call->node, NN_BATCH), instances = samples * args.instances;
    args.highest = args.overlaps + instances * args.length;
    CAIRN_LAUNCH(call->backend, measure_overlaps, instances, args.length, args);
    CAIRN_LAUNCH(call->backend, highest_overlap, instances, 1, args);
    CAIRN_LAUNCH(call->backend, match_boxes, samples, args.length, args);
}

CAIRN_OP(match_boxes, .attr_bytes = sizeof(nn_match_opts), .infer = match_infer, .stops_gradient = true,
         .kernel = {.prepare = match_prepare, .run = match_run});

nn_box_matches nn_match_boxes(nn_tensor *candidates, nn_tensor *truth, nn_tensor *counts, nn_match_opts opts) {
    nn_tensor *match = CAIRN_RECORD(match_boxes_op, .in = {by_coordinate(candidates), nn_float(truth), counts},
                                    .attrs = &opts, .shape = mask_shape(candidates));
    return (nn_box_matches){match, nn_is_index(match),
                            nn_below(nn_abs(nn_scale_shift(match, 1, -CAIRN_NEGATIVE_MATCH)), 0.5F)};
}

/* Suppression. */

static bool suppress_infer(nn_tensor *y) {
    return (are_boxes(y->in[0], nn_dim(y, NN_BATCH)) && cairn_shape_equal(y->in[2]->shape, y->shape)) ||
           cairn_reject(y, "the operands must be [batch, boxes, 4] and [batch, boxes]");
}

static int64_t words_of(const cairn_op_call *call) {
    return howmany(nn_dim(call->node, 1), CAIRN_WORD_BITS);
}

static bool suppress_prepare(cairn_op_call *call, cairn_arena *arena) {
    (void)arena;
    call->scratch_bytes =
        (size_t)((nn_count(call->node) + nn_dim(call->node, NN_BATCH)) * words_of(call)) * sizeof(uint32_t);
    return true;
}

static void suppress_run(const cairn_op_call *call) {
    int64_t boxes = nn_count(call->node), words = words_of(call);
    cairn_suppress_args args = {.out = call->out,
                                .boxes = call->in[0],
                                .planes = call->in[1],
                                .eligible = call->in[2],
                                .rivals = call->scratch,
                                .suppressed = (uint32_t *)call->scratch + boxes * words,
                                .length = nn_dim(call->node, 1),
                                .words = words,
                                .threshold = *(const float *)call->node->attrs};
    CAIRN_LAUNCH(call->backend, find_rivals, boxes, words, args);
    CAIRN_LAUNCH(call->backend, suppress, nn_dim(call->node, NN_BATCH), 1, args);
}

CAIRN_OP(suppress, .attr_bytes = sizeof(float), .infer = suppress_infer, .stops_gradient = true,
         .kernel = {.prepare = suppress_prepare, .run = suppress_run});

nn_tensor *nn_suppress(nn_tensor *boxes, nn_tensor *eligible, float threshold) {
    return CAIRN_RECORD(suppress_op, .in = {nn_float(boxes), by_coordinate(boxes), nn_float(eligible)},
                        .attrs = &threshold, .shape = mask_shape(boxes));
}
