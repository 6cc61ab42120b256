/* RoIAlign takes (map, boxes). For a level of a pyramid it reads only the boxes within a range of areas, and takes the
 * others' results from an optional third input. */
#include "kernels/launch.h"
#include "kernels/nn.h"
#include "kernels/pointwise.h"

#include <float.h>

typedef struct {
    nn_roi_opts opts;
    float least_area, area_limit;
} roi_attrs;

static bool roi_infer(nn_tensor *y) {
    const nn_roi_opts *opts = y->attrs;
    const nn_tensor *map = y->in[0], *boxes = y->in[1];
    int64_t batch = nn_dim(map, NN_BATCH), count = nn_dim(boxes, 1);
    if (map->shape.rank != 4 || !cairn_shape_equal(boxes->shape, CAIRN_SHAPE(batch, count, 4)))
        return cairn_reject(y, "the operands must be [batch, height, width, channels] and [batch, boxes, 4]");
    y->shape = CAIRN_SHAPE(batch * count, opts->height, opts->width, nn_dim(map, NN_CHANNELS));
    y->dtype = map->dtype;
    if (y->in[2] && !cairn_shape_equal(y->in[2]->shape, y->shape))
        return cairn_reject(y, "the levels differ in their channels");
    return opts->samples > 0 || cairn_reject(y, "a bin needs at least one sample");
}

static cairn_roi_args args_of(const cairn_op_call *call, const nn_tensor *map) {
    const roi_attrs *attrs = call->node->attrs;
    return (cairn_roi_args){.out = cairn_out(call),
                            .x = cairn_in(call, 0),
                            .others = cairn_in(call, 2),
                            .boxes = call->in[1],
                            .map_height = nn_dim(map, NN_ROWS),
                            .map_width = nn_dim(map, NN_COLUMNS),
                            .channels = nn_dim(map, NN_CHANNELS),
                            .map_size = nn_count(map),
                            .boxes_per_sample = nn_dim(call->node->in[1], 1),
                            .height = attrs->opts.height,
                            .width = attrs->opts.width,
                            .samples = attrs->opts.samples,
                            .scale = attrs->opts.scale,
                            .least_area = attrs->least_area,
                            .area_limit = attrs->area_limit};
}

static void roi_grad_run(const cairn_op_call *call) {
    cairn_roi_args args = args_of(call, call->node);
    cairn_start_running_sum(call);
    CAIRN_LAUNCH(call->backend, roi_align_grad, nn_dim(call->node, NN_BATCH) * args.map_height, args.channels, args);
}

/* It takes (dy, boxes) and a running sum, and gives float32. */
CAIRN_OP(roi_align_grad, .attr_bytes = sizeof(roi_attrs), .absorb = cairn_absorb_running_sum, .in_place = 1U << 2,
         .kernel.run = roi_grad_run);

/* The other levels read only their own boxes' part of dy, so it needs no clearing. */
static void roi_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = CAIRN_RECORD(roi_align_grad_op, .in = {dy, y->in[1]}, .attrs = y->attrs, .shape = y->in[0]->shape);
    din[2] = dy;
}

static void roi_run(const cairn_op_call *call) {
    cairn_roi_args args = args_of(call, call->node->in[0]);
    CAIRN_LAUNCH(call->backend, roi_align, nn_count(call->node) / args.channels, args.channels, args);
}

CAIRN_OP(roi_align, .attr_bytes = sizeof(roi_attrs), .infer = roi_infer, .grad = roi_grad, .in_place = 1U << 2,
         .kernel.run = roi_run);

static nn_tensor *align(nn_tensor *map, nn_tensor *boxes, nn_tensor *others, roi_attrs attrs) {
    return CAIRN_RECORD(roi_align_op, .in = {map, nn_detach(nn_float(boxes)), others}, .attrs = &attrs);
}

nn_tensor *nn_roi_align(nn_tensor *map, nn_tensor *boxes, nn_roi_opts opts) {
    return align(map, boxes, NULL, (roi_attrs){opts, -INFINITY, INFINITY});
}

nn_tensor *nn_roi_align_pyramid(nn_tensor *const maps[], int count, nn_tensor *boxes, nn_roi_opts opts, float side) {
    nn_tensor *pooled = NULL;
    roi_attrs level = {opts, FLT_MIN, side * side};
    for (int i = 0; i < count; i++) {
        if (i == count - 1)
            level.area_limit = INFINITY;
        pooled = align(maps[i], boxes, pooled, level);
        level.opts.scale /= 2;
        level.least_area = level.area_limit;
        level.area_limit *= 4;
    }
    return pooled;
}

/* Masks. */

static bool crop_masks_infer(nn_tensor *y) {
    const nn_tensor *masks = y->in[0], *indices = y->in[1];
    const nn_mask_crop *crop = y->attrs;
    int64_t batch = nn_dim(masks, NN_BATCH), count = nn_dim(indices, 1);
    y->shape = CAIRN_SHAPE(batch, count, crop->side, crop->side);
    return (masks->shape.rank == 4 && cairn_shape_equal(indices->shape, CAIRN_SHAPE(batch, count)) &&
            cairn_shape_equal(y->in[2]->shape, CAIRN_SHAPE(batch, count, 4))) ||
           cairn_reject(y, "the operands must be [batch, masks, height, width], [batch, boxes] and [batch, boxes, 4]");
}

static void crop_masks_run(const cairn_op_call *call) {
    const nn_mask_crop *crop = call->node->attrs;
    const nn_tensor *masks = call->node->in[0];
    CAIRN_LAUNCH(call->backend, crop_masks, nn_count(call->node) / crop->side, crop->side,
                 {call->out, cairn_in(call, 0), call->in[1], call->in[2], nn_dim(masks, 1), nn_dim(masks, 2),
                  nn_dim(masks, 3), nn_dim(call->node, 1), crop->height, crop->width, crop->side});
}

CAIRN_OP(crop_masks, .attr_bytes = sizeof(nn_mask_crop), .any_dtype = true, .infer = crop_masks_infer,
         .stops_gradient = true, .kernel.run = crop_masks_run);

nn_tensor *nn_crop_masks(nn_tensor *masks, nn_tensor *indices, nn_tensor *boxes, nn_mask_crop crop) {
    return CAIRN_RECORD(crop_masks_op, .in = {masks, nn_float(indices), nn_float(boxes)}, .attrs = &crop);
}
