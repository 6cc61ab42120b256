#include "kernels/launch.h"
#include "kernels/nn.h"

static bool roi_infer(nn_tensor *y) {
    const nn_roi_opts *opts = y->attrs;
    const nn_tensor *map = y->in[0], *boxes = y->in[1];
    int64_t batch = nn_dim(map, NN_BATCH), count = nn_dim(boxes, 1);
    if (map->shape.rank != 4 || !cairn_shape_equal(boxes->shape, CAIRN_SHAPE(batch, count, 4)))
        return cairn_reject(y, "the operands must be [batch, height, width, channels] and [batch, boxes, 4]");
    y->shape = CAIRN_SHAPE(batch * count, opts->height, opts->width, nn_dim(map, NN_CHANNELS));
    y->dtype = map->dtype;
    return opts->samples > 0 || cairn_reject(y, "a bin needs at least one sample");
}

static void roi_run(const cairn_op_call *call) {
    const nn_roi_opts *opts = call->node->attrs;
    const nn_tensor *map = call->node->in[0];
    int64_t channels = nn_dim(map, NN_CHANNELS);
    CAIRN_LAUNCH(call->backend, roi_align, nn_count(call->node) / channels, channels,
                 {cairn_out(call), cairn_in(call, 0), call->in[1], nn_dim(map, NN_ROWS), nn_dim(map, NN_COLUMNS),
                  channels, nn_count(map), nn_dim(call->node->in[1], 1), opts->height, opts->width, opts->samples,
                  opts->scale});
}

CAIRN_OP(roi_align, .attr_bytes = sizeof(nn_roi_opts), .infer = roi_infer, .stops_gradient = true,
         .kernel.run = roi_run);

nn_tensor *nn_roi_align(nn_tensor *map, nn_tensor *boxes, nn_roi_opts opts) {
    return CAIRN_RECORD(roi_align_op, .in = {map, nn_float(boxes)}, .attrs = &opts);
}
