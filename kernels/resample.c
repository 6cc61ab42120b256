/* Pooling, resizing and padding, as one op. */
#include "kernels/launch.h"
#include "kernels/nn.h"

typedef struct {
    cairn_resample_kind kind;
    nn_window windows[2]; /* for rows and columns */
    int half_pixel;       /* a bilinear map aligns the outer edges of the pixels, and otherwise their centres */
    int transposed;
} resample_attrs;

static cairn_axis_map map_along(const nn_tensor *y, int axis) {
    const resample_attrs *attrs = y->attrs;
    const nn_tensor *in = attrs->transposed ? y : y->in[0], *out = attrs->transposed ? y->in[0] : y;
    nn_window window = attrs->windows[axis - NN_ROWS];
    int64_t ins = nn_dim(in, axis), outs = nn_dim(out, axis);
    return (cairn_axis_map){attrs->kind,
                            ins,
                            outs,
                            window.size,
                            window.stride,
                            window.pad,
                            .slope = attrs->half_pixel ? 2 * ins : ins - 1,
                            .offset = attrs->half_pixel ? ins - outs : 0,
                            .steps = attrs->half_pixel ? 2 * outs : cairn_max(outs - 1, 1)};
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

/* The columns first, and then whole rows as if each were one pixel. An enlarged flow has too few channels to fill a
 * pack. */
nn_tensor *nn_resize_half_pixel(nn_tensor *x, int64_t height, int64_t width) {
    resample_attrs attrs = {.kind = CAIRN_BILINEAR, .half_pixel = true};
    int64_t batch = nn_dim(x, NN_BATCH), rows = nn_dim(x, NN_ROWS), channels = nn_dim(x, NN_CHANNELS);
    nn_tensor *wide = nn_reshape(resample(x, rows, width, attrs), CAIRN_SHAPE(batch, rows, 1, width * channels));
    return nn_reshape(resample(wide, height, 1, attrs), CAIRN_SHAPE(batch, height, width, channels));
}

nn_tensor *nn_resize_nearest(nn_tensor *x, int64_t height, int64_t width) {
    return resample(x, height, width, (resample_attrs){.kind = CAIRN_NEAREST});
}

nn_tensor *nn_pad_edge(nn_tensor *x, nn_margins m) {
    if (!m.top && !m.bottom && !m.left && !m.right)
        return x;
    return resample(x, nn_dim(x, NN_ROWS) + m.top + m.bottom, nn_dim(x, NN_COLUMNS) + m.left + m.right,
                    (resample_attrs){.kind = CAIRN_REPEAT_EDGE, .windows = {{.pad = m.top}, {.pad = m.left}}});
}
