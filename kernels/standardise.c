#include "kernels/standardise.h"

#include "kernels/nn.h"
#include "kernels/pointwise.h"

#define STANDARDISE_OP(op, ...)                                                                                        \
    static const cairn_op op##_op = {                                                                                  \
        .name = #op, .attr_bytes = sizeof(cairn_standardise_attrs), .cpu = &cairn_##op##_cpu, __VA_ARGS__}

static bool reduction_infer(nn_tensor *y) {
    const cairn_standardise_attrs *attrs = y->attrs;
    const nn_tensor *x = y->in[0];
    y->shape = CAIRN_SHAPE(nn_dim(x, NN_BATCH), 2, nn_dim(x, NN_CHANNELS));
    return (x->shape.rank >= 2 && attrs->groups > 0 && nn_dim(x, NN_CHANNELS) % attrs->groups == 0) ||
           cairn_reject(y, "the channels do not divide into the groups");
}

/* The gradient of `standardise` covers the path through the moments too. */
STANDARDISE_OP(moments, .infer = reduction_infer, .stops_gradient = true);
STANDARDISE_OP(grad_moments, .infer = reduction_infer);
STANDARDISE_OP(standardise_grad, .in_place = 1U << 0 | 1U << 2);

static void standardise_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    nn_tensor *x = y->in[0], *moments = y->in[1];
    nn_tensor *means = CAIRN_RECORD(grad_moments_op, .in = {x, moments, dy}, .attrs = y->attrs);
    din[0] = CAIRN_RECORD(standardise_grad_op, .in = {x, moments, dy, means}, .attrs = y->attrs, .shape = x->shape);
}

static nn_tensor *standardise_absorb(const nn_tensor *y, const nn_tensor *consumer) {
    if (cairn_activation_of(consumer) != CAIRN_RELU)
        return NULL;
    cairn_standardise_attrs attrs = *(const cairn_standardise_attrs *)y->attrs;
    attrs.relu = true;
    return CAIRN_RECORD(*y->op, .in = {y->in[0], y->in[1]}, .attrs = &attrs, .shape = y->shape);
}

STANDARDISE_OP(standardise, .grad = standardise_grad, .absorb = standardise_absorb, .in_place = 1);

nn_tensor *nn_standardise(nn_tensor *x, int groups, float eps) {
    cairn_standardise_attrs attrs = {.groups = groups, .eps = eps};
    nn_tensor *moments = CAIRN_RECORD(moments_op, .in = {x}, .attrs = &attrs);
    return CAIRN_RECORD(standardise_op, .in = {x, moments}, .attrs = &attrs, .shape = x->shape);
}
