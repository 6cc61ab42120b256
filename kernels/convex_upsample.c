/* RAFT's convex upsampling. The ops take (x, logits), their gradients also dy, and the attribute is the factor. */
#include "kernels/launch.h"
#include "kernels/nn.h"

enum { MAX_FACTOR = 16 };

static cairn_convex_args args_of(const cairn_op_call *call) {
    const nn_tensor *x = call->node->in[0];
    int factor = *(const int *)call->node->attrs;
    return (cairn_convex_args){cairn_out(call), cairn_in(call, 0),  cairn_in(call, 1),     cairn_in(call, 2),
                               call->scratch,   nn_dim(x, NN_ROWS), nn_dim(x, NN_COLUMNS), nn_dim(x, NN_CHANNELS),
                               factor,          factor * factor};
}

static int64_t coarse_pixels(const cairn_op_call *call) {
    return nn_count(call->node->in[0]) / nn_dim(call->node->in[0], NN_CHANNELS);
}

static void upsample_run(const cairn_op_call *call) {
    cairn_convex_args args = args_of(call);
    CAIRN_LAUNCH(call->backend, convex_upsample, coarse_pixels(call), args.patch, args);
}

static void logits_grad_run(const cairn_op_call *call) {
    cairn_convex_args args = args_of(call);
    CAIRN_LAUNCH(call->backend, convex_logits_grad, coarse_pixels(call), args.patch, args);
}

static bool x_grad_prepare(cairn_op_call *call, cairn_arena *arena) {
    (void)arena;
    call->scratch_bytes = (size_t)nn_count(call->node) * CAIRN_NEIGHBOURS * sizeof(float);
    return true;
}

static void x_grad_run(const cairn_op_call *call) {
    cairn_convex_args args = args_of(call);
    CAIRN_LAUNCH(call->backend, convex_owe, coarse_pixels(call), args.channels, args);
    CAIRN_LAUNCH(call->backend, convex_collect, coarse_pixels(call), args.channels, args);
}

static bool upsample_infer(nn_tensor *y) {
    int64_t factor = *(const int *)y->attrs;
    const nn_tensor *x = y->in[0];
    if (factor < 1 || factor > MAX_FACTOR)
        return cairn_reject(y, "the factor must be 1 to 16");
    int64_t batch = nn_dim(x, NN_BATCH), height = nn_dim(x, NN_ROWS), width = nn_dim(x, NN_COLUMNS);
    y->shape = CAIRN_SHAPE(batch, factor * height, factor * width, nn_dim(x, NN_CHANNELS));
    return (x->shape.rank == 4 &&
            cairn_shape_equal(y->in[1]->shape,
                              CAIRN_SHAPE(batch, height, width, CAIRN_NEIGHBOURS * factor * factor))) ||
           cairn_reject(y, "each pixel must have 9 factor^2 logits");
}

CAIRN_OP(convex_x_grad, .attr_bytes = sizeof(int), .kernel = {.prepare = x_grad_prepare, .run = x_grad_run});

CAIRN_OP(convex_logits_grad, .attr_bytes = sizeof(int), .kernel.run = logits_grad_run);

static void upsample_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    nn_tensor *x = y->in[0], *logits = y->in[1];
    din[0] =
        CAIRN_RECORD(convex_x_grad_op, .in = {x, logits, dy}, .attrs = y->attrs, .shape = x->shape, .dtype = x->dtype);
    din[1] = CAIRN_RECORD(convex_logits_grad_op, .in = {x, logits, dy}, .attrs = y->attrs, .shape = logits->shape,
                          .dtype = logits->dtype);
}

CAIRN_OP(convex_upsample, .attr_bytes = sizeof(int), .infer = upsample_infer, .grad = upsample_grad,
         .kernel.run = upsample_run);

nn_tensor *nn_convex_upsample(nn_tensor *x, nn_tensor *logits, int factor) {
    return CAIRN_RECORD(convex_upsample_op, .in = {x, logits}, .attrs = &factor, .dtype = x->dtype);
}
