/* Depthwise convolution. Its three ops take a weight, or give its gradient, as [k k, C]. */
#include "kernels/launch.h"
#include "kernels/nn.h"

#include <limits.h>
#include <sys/param.h>

enum { BLOCK_PIXELS = 256 }; /* that the weight's gradient sums in float32, before it goes on in double */

typedef struct {
    int kernel, stride;
    nn_padding pad;
} depthwise_attrs;

static void transpose_run(const cairn_op_call *call) {
    int64_t rows = nn_dim(call->node, 0), columns = nn_dim(call->node, 1);
    CAIRN_LAUNCH(call->backend, move_taps, 1, columns,
                 {{cairn_out(call), .column = 1, .tap = columns}, {cairn_in(call, 0), .column = rows, .tap = 1}, rows});
}

static void transpose_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = CAIRN_RECORD(*y->op, .in = {dy}, .shape = y->in[0]->shape);
}

CAIRN_OP(depthwise_transpose, .grad = transpose_grad, .kernel.run = transpose_run);

static cairn_map_size size_of(const nn_tensor *map) {
    return (cairn_map_size){(int)nn_dim(map, NN_ROWS), (int)nn_dim(map, NN_COLUMNS)};
}

/* `in` and `to` are shaped like the convolution's input and result. */
static cairn_depthwise_args args_of(const cairn_op_call *call, const nn_tensor *in, const nn_tensor *to) {
    const depthwise_attrs *attrs = call->node->attrs;
    return (cairn_depthwise_args){.out = cairn_out(call),
                                  .in = size_of(in),
                                  .to = size_of(to),
                                  .kernel = attrs->kernel,
                                  .stride = attrs->stride,
                                  .pad = attrs->pad.before,
                                  .channels = nn_dim(in, NN_CHANNELS),
                                  .rows = nn_dim(to, NN_BATCH) * nn_dim(to, NN_ROWS),
                                  .block_rows = howmany(BLOCK_PIXELS, nn_dim(to, NN_COLUMNS))};
}

static double flops_for(const nn_tensor *y, const nn_tensor *to) {
    const depthwise_attrs *attrs = y->attrs;
    return 2 * (double)nn_count(to) * attrs->kernel * attrs->kernel;
}

/* The gradients: of the input from (dy, weight), and of the weight from (dy, x). */

static double grad_flops(const nn_tensor *y) {
    return flops_for(y, y->in[0]);
}

static void input_grad_run(const cairn_op_call *call) {
    cairn_depthwise_args args = args_of(call, call->node, call->node->in[0]);
    args.dy = cairn_in(call, 0);
    args.weight = call->in[1];
    args.runs = howmany(args.in.width, args.stride * CAIRN_DEPTHWISE_PIXELS) * args.stride;
    CAIRN_LAUNCH(call->backend, depthwise_input_grad, nn_dim(call->node, NN_BATCH) * args.in.height * args.runs,
                 args.channels, args);
}

CAIRN_OP(depthwise_input_grad, .attr_bytes = sizeof(depthwise_attrs), .flops = grad_flops,
         .kernel.run = input_grad_run);

static cairn_partial_sums sums_of(const cairn_op_call *call) {
    cairn_depthwise_args args = args_of(call, call->node->in[1], call->node->in[0]);
    return (cairn_partial_sums){call->scratch, 1, howmany(args.rows, args.block_rows), nn_count(call->node)};
}

static bool weight_grad_prepare(cairn_op_call *call, cairn_arena *arena) {
    (void)arena;
    call->scratch_bytes = cairn_partial_sums_bytes(sums_of(call));
    return true;
}

static void weight_grad_run(const cairn_op_call *call) {
    cairn_depthwise_args args = args_of(call, call->node->in[1], call->node->in[0]);
    args.dy = cairn_in(call, 0);
    args.x = cairn_in(call, 1);
    args.sums = call->scratch;
    CAIRN_LAUNCH(call->backend, depthwise_weight_grad, sums_of(call).parts * args.kernel, args.channels, args);
    cairn_fold(call->backend, sums_of(call), call->out, NULL);
}

CAIRN_OP(depthwise_weight_grad, .attr_bytes = sizeof(depthwise_attrs), .flops = grad_flops,
         .kernel = {.prepare = weight_grad_prepare, .run = weight_grad_run});

/* The forward op. */

static int64_t result_size(const depthwise_attrs *attrs, int64_t size) {
    int64_t room = size + attrs->pad.before + attrs->pad.after - attrs->kernel;
    return room < 0 ? 0 : room / attrs->stride + 1;
}

static bool depthwise_infer(nn_tensor *y) {
    const depthwise_attrs *a = y->attrs;
    const nn_tensor *x = y->in[0];
    int64_t height = nn_dim(x, NN_ROWS), width = nn_dim(x, NN_COLUMNS), channels = nn_dim(x, NN_CHANNELS);
    if (x->shape.rank != 4 || MAX(height, width) > INT_MAX / 2)
        return cairn_reject(y, "the input must be [batch, height, width, channels], each below 2^30");
    if (a->kernel > CAIRN_DEPTHWISE_KERNEL || nn_dim(y->in[1], NN_CHANNELS) != channels)
        return cairn_reject(y, "the weight must be [channels, 1, k, k], with k at most 7");
    if (a->stride < 1 || MIN(a->pad.before, a->pad.after) < 0 || MAX(a->pad.before, a->pad.after) >= a->kernel)
        return cairn_reject(y, "the stride must be positive, and the padding less than the kernel");
    y->shape = CAIRN_SHAPE(nn_dim(x, NN_BATCH), result_size(a, height), result_size(a, width), channels);
    y->dtype = x->dtype;
    return true;
}

static void depthwise_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    nn_tensor *x = y->in[0], *weight = y->in[1];
    din[0] = CAIRN_RECORD(depthwise_input_grad_op, .in = {dy, weight}, .attrs = y->attrs, .shape = x->shape,
                          .dtype = x->dtype);
    din[1] = CAIRN_RECORD(depthwise_weight_grad_op, .in = {dy, x}, .attrs = y->attrs, .shape = weight->shape);
}

static double depthwise_flops(const nn_tensor *y) {
    return flops_for(y, y);
}

static void depthwise_run(const cairn_op_call *call) {
    cairn_depthwise_args args = args_of(call, call->node->in[0], call->node);
    args.x = cairn_in(call, 0);
    args.weight = call->in[1];
    args.runs = howmany(args.to.width, CAIRN_DEPTHWISE_PIXELS);
    CAIRN_LAUNCH(call->backend, depthwise, args.rows * args.runs, args.channels, args);
}

CAIRN_OP(depthwise, .attr_bytes = sizeof(depthwise_attrs), .infer = depthwise_infer, .grad = depthwise_grad,
         .flops = depthwise_flops, .kernel.run = depthwise_run);

nn_tensor *nn_convolve_depthwise(nn_tensor *x, nn_tensor *weight, int stride, nn_padding pad) {
    int64_t channels = nn_dim(weight, 0), kernel = nn_dim(weight, -1);
    nn_tensor *rows = nn_reshape(nn_float(weight), CAIRN_SHAPE(channels, kernel * kernel));
    nn_tensor *taps =
        CAIRN_RECORD(depthwise_transpose_op, .in = {rows}, .shape = CAIRN_SHAPE(kernel * kernel, channels));
    return CAIRN_RECORD(depthwise_op, .in = {nn_cast(x, x->graph->precision), taps},
                        .attrs = &(depthwise_attrs){(int)kernel, stride, pad});
}
