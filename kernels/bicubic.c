/* Bicubic resizing. The attribute is the slack. */
#include "kernels/launch.h"
#include "kernels/vision.h"

static cairn_cubic_axis axis_of(const nn_tensor *y, int axis) {
    int64_t ins = nn_dim(y->in[0], axis), outs = nn_dim(y, axis);
    return (cairn_cubic_axis){ins, outs, (double)ins / ((double)outs + *(const double *)y->attrs)};
}

static void bicubic_run(const cairn_op_call *call) {
    const nn_tensor *y = call->node;
    int64_t channels = nn_dim(y, NN_CHANNELS);
    CAIRN_LAUNCH(call->backend, bicubic, nn_count(y) / channels, channels,
                 {cairn_out(call), cairn_in(call, 0), axis_of(y, NN_ROWS), axis_of(y, NN_COLUMNS), channels});
}

static bool bicubic_infer(nn_tensor *y) {
    y->dtype = y->in[0]->dtype;
    return y->in[0]->shape.rank == 4 || cairn_reject(y, "the operand must be [batch, height, width, channels]");
}

CAIRN_OP(bicubic, .attr_bytes = sizeof(double), .infer = bicubic_infer, .stops_gradient = true,
         .kernel.run = bicubic_run);

nn_tensor *nn_resize_bicubic(nn_tensor *x, int64_t height, int64_t width, double slack) {
    return CAIRN_RECORD(bicubic_op, .in = {x}, .attrs = &slack,
                        .shape = CAIRN_SHAPE(nn_dim(x, NN_BATCH), height, width, nn_dim(x, NN_CHANNELS)));
}
