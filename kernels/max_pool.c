#include "kernels/launch.h"
#include "kernels/nn.h"

static int64_t window_count(int64_t size, const nn_window *window) {
    return (size + 2 * (int64_t)window->pad - window->size) / window->stride + 1;
}

static cairn_axis_map map_along(const nn_tensor *y, int axis) {
    const nn_window *window = y->attrs;
    int64_t ins = nn_dim(y->in[0], axis);
    return (cairn_axis_map){CAIRN_AVERAGE,     ins, window_count(ins, window), window->size, window->stride,
                            .pad = window->pad};
}

static cairn_max_pool_args arguments(const cairn_op_call *call) {
    const nn_tensor *y = call->node;
    return (cairn_max_pool_args){cairn_out(call),       cairn_in(call, 0),        cairn_in(call, 1),
                                 map_along(y, NN_ROWS), map_along(y, NN_COLUMNS), nn_dim(y, NN_CHANNELS)};
}

static void max_pool_grad_run(const cairn_op_call *call) {
    cairn_max_pool_args args = arguments(call);
    CAIRN_LAUNCH(call->backend, max_pool_grad, nn_count(call->node) / args.channels, args.channels, args);
}

CAIRN_OP(max_pool_grad, .attr_bytes = sizeof(nn_window), .kernel.run = max_pool_grad_run);

static void max_pool_run(const cairn_op_call *call) {
    cairn_max_pool_args args = arguments(call);
    CAIRN_LAUNCH(call->backend, max_pool, nn_count(call->node) / args.channels, args.channels, args);
}

static bool max_pool_infer(nn_tensor *y) {
    const nn_window *window = y->attrs;
    const nn_tensor *x = y->in[0];
    if (x->shape.rank != 4)
        return cairn_reject(y, "the operand must be [batch, height, width, channels]");
    if (window->stride < 1 || window->pad < 0 || 2 * window->pad > window->size || window->size < 1 ||
        cairn_min(nn_dim(x, NN_ROWS), nn_dim(x, NN_COLUMNS)) < window->size - 2 * window->pad)
        return cairn_reject(y, "the window must fit the padded image, and be at least twice the padding");
    y->dtype = x->dtype;
    y->shape = CAIRN_SHAPE(nn_dim(x, NN_BATCH), map_along(y, NN_ROWS).outs, map_along(y, NN_COLUMNS).outs,
                           nn_dim(x, NN_CHANNELS));
    return true;
}

static void max_pool_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    nn_tensor *x = y->in[0];
    din[0] = CAIRN_RECORD(max_pool_grad_op, .in = {x, dy}, .attrs = y->attrs, .shape = x->shape, .dtype = x->dtype);
}

CAIRN_OP(max_pool, .attr_bytes = sizeof(nn_window), .infer = max_pool_infer, .grad = max_pool_grad,
         .kernel.run = max_pool_run);

nn_tensor *nn_max_pool(nn_tensor *x, nn_window window) {
    return CAIRN_RECORD(max_pool_op, .in = {x}, .attrs = &window);
}
