/* Pooling, resizing and padding, as one op. */
#include "kernels/launch.h"
#include "kernels/nn.h"

typedef struct {
    cairn_resample_kind kind;
    nn_window windows[2]; /* for rows and columns */
    int transposed;
} resample_attrs;

static cairn_axis_map map_along(const nn_tensor *y, int axis) {
    const resample_attrs *attrs = y->attrs;
    const nn_tensor *in = attrs->transposed ? y : y->in[0], *out = attrs->transposed ? y->in[0] : y;
    nn_window window = attrs->windows[axis - NN_ROWS];
    return (cairn_axis_map){attrs->kind, nn_dim(in, axis), nn_dim(out, axis), window.size, window.stride, window.pad};
}

static void resample_run(const cairn_op_call *call) {
    const nn_tensor *y = call->node;
    int64_t channels = nn_dim(y, NN_CHANNELS);
    CAIRN_LAUNCH(call->backend, resample, nn_count(y) / channels, channels,
                 {cairn_out(call), cairn_in(call, 0), map_along(y, NN_ROWS), map_along(y, NN_COLUMNS), channels,
                  ((const resample_attrs *)y->attrs)->transposed});
}

static bool resample_infer(nn_tensor *y) {
    y->dtype = y->in[0]->dtype;
    return y->in[0]->shape.rank == 4 || cairn_reject(y, "the operand must be [batch, height, width, channels]");
}

static void resample_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    resample_attrs attrs = *(const resample_attrs *)y->attrs;
    attrs.transposed = !attrs.transposed;
    din[0] = CAIRN_RECORD(*y->op, .in = {dy}, .attrs = &attrs, .shape = y->in[0]->shape);
}

CAIRN_OP(resample, .attr_bytes = sizeof(resample_attrs), .infer = resample_infer, .grad = resample_grad,
         .kernel.run = resample_run);

static nn_tensor *resample(nn_tensor *x, int64_t height, int64_t width, resample_attrs attrs) {
    return CAIRN_RECORD(resample_op, .in = {x}, .attrs = &attrs,
                        .shape = CAIRN_SHAPE(nn_dim(x, NN_BATCH), height, width, nn_dim(x, NN_CHANNELS)));
}

static int64_t window_count(int64_t size, nn_window window) {
    int64_t room = size + 2 * (int64_t)window.pad - window.size;
    return room < 0 || window.size < 1 || window.stride < 1 ? 0 : room / window.stride + 1;
}

nn_tensor *nn_avg_pool(nn_tensor *x, nn_window rows, nn_window columns) {
    return resample(x, window_count(nn_dim(x, NN_ROWS), rows), window_count(nn_dim(x, NN_COLUMNS), columns),
                    (resample_attrs){.kind = CAIRN_AVERAGE, .windows = {rows, columns}});
}

nn_tensor *nn_resize_bilinear(nn_tensor *x, int64_t height, int64_t width) {
    return resample(x, height, width, (resample_attrs){.kind = CAIRN_BILINEAR});
}

nn_tensor *nn_pad_edge(nn_tensor *x, nn_margins m) {
    if (!m.top && !m.bottom && !m.left && !m.right)
        return x;
    return resample(x, nn_dim(x, NN_ROWS) + m.top + m.bottom, nn_dim(x, NN_COLUMNS) + m.left + m.right,
                    (resample_attrs){.kind = CAIRN_REPEAT_EDGE, .windows = {{.pad = m.top}, {.pad = m.left}}});
}
