#include "kernels/pointwise.h"

#include "kernels/nn.h"

static bool infer(nn_tensor *y) {
    for (int i = 1; y->in[i]; i++)
        if (!cairn_shape_equal(y->in[0]->shape, y->in[i]->shape))
            return cairn_reject(y, "operands differ in shape");
    y->shape = y->in[0]->shape;
    return true;
}

#define POINTWISE(op, ...)                                                                                             \
    static const cairn_op op##_op = {                                                                                  \
        .name = #op, .infer = infer, .in_place = ~0U, .cpu = &cairn_##op##_cpu, __VA_ARGS__}

/* Activations. Their gradients need only the result, so a producer can absorb them and drop its own. */

POINTWISE(relu_grad, .grad = NULL);
POINTWISE(sigmoid_grad, .grad = NULL);
POINTWISE(tanh_grad, .grad = NULL);

nn_tensor *cairn_activation_grad(cairn_activation activation, nn_tensor *dy, nn_tensor *y) {
    static const cairn_op *const ops[] = {
        [CAIRN_RELU] = &relu_grad_op, [CAIRN_SIGMOID] = &sigmoid_grad_op, [CAIRN_TANH] = &tanh_grad_op};
    return activation == CAIRN_LINEAR ? dy : CAIRN_RECORD(*ops[activation], .in = {dy, y});
}

static void activation_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = cairn_activation_grad(cairn_activation_of(y), dy, y);
}

POINTWISE(relu, .grad = activation_grad);
POINTWISE(sigmoid, .grad = activation_grad);
POINTWISE(tanh, .grad = activation_grad);

cairn_activation cairn_activation_of(const nn_tensor *y) {
    if (y->op == &relu_op)
        return CAIRN_RELU;
    if (y->op == &sigmoid_op)
        return CAIRN_SIGMOID;
    return y->op == &tanh_op ? CAIRN_TANH : CAIRN_LINEAR;
}

nn_tensor *nn_relu(nn_tensor *x) {
    return CAIRN_RECORD(relu_op, .in = {x});
}

nn_tensor *nn_sigmoid(nn_tensor *x) {
    return CAIRN_RECORD(sigmoid_op, .in = {x});
}

nn_tensor *nn_tanh(nn_tensor *x) {
    return CAIRN_RECORD(tanh_op, .in = {x});
}

/* Arithmetic. */

static void add_relu_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = din[1] = cairn_activation_grad(CAIRN_RELU, dy, y);
}

POINTWISE(add_relu, .grad = add_relu_grad);

static void add_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    (void)y;
    din[0] = din[1] = dy;
}

static nn_tensor *add_absorb(const nn_tensor *y, const nn_tensor *consumer) {
    return consumer->op == &relu_op ? CAIRN_RECORD(add_relu_op, .in = {y->in[0], y->in[1]}) : NULL;
}

POINTWISE(add, .grad = add_grad, .absorb = add_absorb);

nn_tensor *nn_add(nn_tensor *a, nn_tensor *b) {
    return CAIRN_RECORD(add_op, .in = {a, b});
}

nn_tensor *cairn_added_to(const nn_tensor *term, const nn_tensor *sum) {
    return sum->op == &add_op ? sum->in[sum->in[0] == term] : NULL;
}

static void sub_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    (void)y;
    din[0] = dy;
    din[1] = nn_scale(dy, -1);
}

POINTWISE(sub, .grad = sub_grad);

nn_tensor *nn_sub(nn_tensor *a, nn_tensor *b) {
    return CAIRN_RECORD(sub_op, .in = {a, b});
}

static void mul_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = nn_mul(dy, y->in[1]);
    din[1] = nn_mul(dy, y->in[0]);
}

POINTWISE(mul, .grad = mul_grad);

nn_tensor *nn_mul(nn_tensor *a, nn_tensor *b) {
    return CAIRN_RECORD(mul_op, .in = {a, b});
}

static void lerp_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    nn_tensor *a = y->in[0], *b = y->in[1], *t = y->in[2];
    din[1] = nn_mul(dy, t);
    din[0] = nn_sub(dy, din[1]);
    din[2] = nn_mul(dy, nn_sub(b, a));
}

POINTWISE(lerp, .grad = lerp_grad);

nn_tensor *nn_lerp(nn_tensor *a, nn_tensor *b, nn_tensor *t) {
    return CAIRN_RECORD(lerp_op, .in = {a, b, t});
}

static void scale_shift_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    const cairn_pointwise_attrs *attrs = y->attrs;
    din[0] = nn_scale(dy, attrs->factor);
}

POINTWISE(scale_shift, .attr_bytes = sizeof(cairn_pointwise_attrs), .grad = scale_shift_grad);

nn_tensor *nn_scale_shift(nn_tensor *x, float factor, float shift) {
    return CAIRN_RECORD(scale_shift_op, .in = {x}, .attrs = &(cairn_pointwise_attrs){factor, shift});
}

nn_tensor *nn_scale(nn_tensor *x, float factor) {
    return nn_scale_shift(x, factor, 0);
}

POINTWISE(abs_grad, .grad = NULL);

static void abs_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = CAIRN_RECORD(abs_grad_op, .in = {dy, y->in[0]});
}

POINTWISE(abs, .grad = abs_grad);

nn_tensor *nn_abs(nn_tensor *x) {
    return CAIRN_RECORD(abs_op, .in = {x});
}

static void rsqrt_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = nn_scale(nn_mul(nn_mul(dy, y), nn_mul(y, y)), -0.5F);
}

POINTWISE(rsqrt, .grad = rsqrt_grad);

nn_tensor *nn_rsqrt(nn_tensor *x) {
    return CAIRN_RECORD(rsqrt_op, .in = {x});
}

/* Constants. */

POINTWISE(below, .attr_bytes = sizeof(cairn_pointwise_attrs), .stops_gradient = true);

nn_tensor *nn_below(nn_tensor *x, float limit) {
    return CAIRN_RECORD(below_op, .in = {x}, .attrs = &(cairn_pointwise_attrs){.shift = limit});
}

POINTWISE(float, .any_dtype = true, .stops_gradient = true);

nn_tensor *nn_float(nn_tensor *x) {
    return x->dtype == CAIRN_F32 ? x : CAIRN_RECORD(float_op, .in = {x});
}

static const cairn_op fill_op = {.name = "fill", .attr_bytes = sizeof(cairn_pointwise_attrs), .cpu = &cairn_fill_cpu};

nn_tensor *nn_fill(cairn_graph *graph, cairn_shape shape, float value) {
    return CAIRN_RECORD(fill_op, .graph = graph, .shape = shape, .attrs = &(cairn_pointwise_attrs){.shift = value});
}
