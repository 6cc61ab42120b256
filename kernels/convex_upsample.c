#include "kernels/convex_upsample.h"

#include "kernels/nn.h"

static bool upsample_infer(nn_tensor *y) {
    int64_t factor = *(const int *)y->attrs;
    const nn_tensor *x = y->in[0];
    if (factor < 1 || factor > CAIRN_MAX_UPSAMPLING)
        return cairn_reject(y, "the factor must be 1 to 16");
    int64_t batch = nn_dim(x, NN_BATCH), height = nn_dim(x, NN_ROWS), width = nn_dim(x, NN_COLUMNS);
    y->shape = CAIRN_SHAPE(batch, factor * height, factor * width, nn_dim(x, NN_CHANNELS));
    return (x->shape.rank == 4 &&
            cairn_shape_equal(y->in[1]->shape,
                              CAIRN_SHAPE(batch, height, width, CAIRN_NEIGHBOURS * factor * factor))) ||
           cairn_reject(y, "each pixel must have 9 factor^2 logits");
}

static const cairn_op x_grad_op = {.name = "convex_x_grad", .attr_bytes = sizeof(int), .cpu = &cairn_convex_x_grad_cpu};

static const cairn_op logits_grad_op = {
    .name = "convex_logits_grad", .attr_bytes = sizeof(int), .cpu = &cairn_convex_logits_grad_cpu};

static void upsample_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    nn_tensor *x = y->in[0], *logits = y->in[1];
    din[0] = CAIRN_RECORD(x_grad_op, .in = {x, logits, dy}, .attrs = y->attrs, .shape = x->shape);
    din[1] = CAIRN_RECORD(logits_grad_op, .in = {x, logits, dy}, .attrs = y->attrs, .shape = logits->shape);
}

static const cairn_op upsample_op = {
    .name = "convex_upsample",
    .attr_bytes = sizeof(int),
    .infer = upsample_infer,
    .grad = upsample_grad,
    .cpu = &cairn_convex_upsample_cpu,
};

nn_tensor *nn_convex_upsample(nn_tensor *x, nn_tensor *logits, int factor) {
    return CAIRN_RECORD(upsample_op, .in = {x, logits}, .attrs = &factor);
}
