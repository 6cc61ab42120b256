#include "kernels/pointwise.h"

#include "kernels/launch.h"
#include "kernels/vision.h"

static bool infer(nn_tensor *y) {
    y->shape = y->in[0]->shape;
    y->dtype = y->in[0]->dtype;
    for (int i = 1; y->in[i]; i++) {
        if (!cairn_shape_equal(y->shape, y->in[i]->shape))
            return cairn_reject(y, "operands differ in shape");
        if (y->in[i]->dtype != y->dtype)
            y->dtype = CAIRN_F32;
    }
    return true;
}

static cairn_pointwise_args args_of(const cairn_op_call *call) {
    cairn_pointwise_args args = {.out = cairn_out(call),
                                 .in = {cairn_in(call, 0), cairn_in(call, 1), cairn_in(call, 2)}};
    if (call->node->op->attr_bytes)
        args.attrs = *(const cairn_pointwise_attrs *)call->node->attrs;
    return args;
}

#define DEFINE_RUN(context, name, inputs, value)                                                                       \
    static void name##_run(const cairn_op_call *call) {                                                                \
        CAIRN_LAUNCH(call->backend, name, 1, nn_count(call->node), args_of(call));                                     \
    }
CAIRN_POINTWISE_KERNELS(DEFINE_RUN, )

#define POINTWISE(op, ...) CAIRN_OP(op, .infer = infer, .in_place = ~0U, .kernel.run = op##_run, __VA_ARGS__)

/* Activations. Their gradients need only the result, so a producer can absorb them and drop its own. */

POINTWISE(relu_grad, .grad = NULL);
POINTWISE(leaky_relu_grad, .grad = NULL);
POINTWISE(sigmoid_grad, .grad = NULL);
POINTWISE(tanh_grad, .grad = NULL);

nn_tensor *cairn_activation_grad(cairn_activation activation, nn_tensor *dy, nn_tensor *y) {
    static const cairn_op *const ops[] = {[CAIRN_RELU] = &relu_grad_op,
                                          [CAIRN_LEAKY_RELU] = &leaky_relu_grad_op,
                                          [CAIRN_SIGMOID] = &sigmoid_grad_op,
                                          [CAIRN_TANH] = &tanh_grad_op};
    return activation == CAIRN_LINEAR ? dy : CAIRN_RECORD(*ops[activation], .in = {dy, y});
}

nn_tensor *cairn_gate_of(const nn_tensor *dy, const nn_tensor *dx) {
    return dx->op == &relu_grad_op && dx->in[0] == dy && dx->in[1]->dtype == dy->dtype ? dx->in[1] : NULL;
}

static void activation_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = cairn_activation_grad(cairn_activation_of(y), dy, y);
}

POINTWISE(relu, .grad = activation_grad);
POINTWISE(leaky_relu, .grad = activation_grad);
POINTWISE(sigmoid, .grad = activation_grad);
POINTWISE(tanh, .grad = activation_grad);

cairn_activation cairn_activation_of(const nn_tensor *y) {
    if (y->op == &relu_op)
        return CAIRN_RELU;
    if (y->op == &leaky_relu_op)
        return CAIRN_LEAKY_RELU;
    if (y->op == &sigmoid_op)
        return CAIRN_SIGMOID;
    return y->op == &tanh_op ? CAIRN_TANH : CAIRN_LINEAR;
}

nn_tensor *nn_relu(nn_tensor *x) {
    return CAIRN_RECORD(relu_op, .in = {x});
}

nn_tensor *nn_leaky_relu(nn_tensor *x) {
    return CAIRN_RECORD(leaky_relu_op, .in = {x});
}

nn_tensor *nn_sigmoid(nn_tensor *x) {
    return CAIRN_RECORD(sigmoid_op, .in = {x});
}

nn_tensor *nn_tanh(nn_tensor *x) {
    return CAIRN_RECORD(tanh_op, .in = {x});
}

/* Activations whose gradients need the input. */

POINTWISE(gelu_grad, .grad = NULL);

static void gelu_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = CAIRN_RECORD(gelu_grad_op, .in = {dy, y->in[0]});
}

POINTWISE(gelu, .grad = gelu_grad);

bool cairn_is_gelu(const nn_tensor *y) {
    return y->op == &gelu_op;
}

nn_tensor *nn_gelu(nn_tensor *x) {
    return CAIRN_RECORD(gelu_op, .in = {x});
}

POINTWISE(silu_grad, .grad = NULL);

static void silu_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = CAIRN_RECORD(silu_grad_op, .in = {dy, y->in[0]});
}

POINTWISE(silu, .grad = silu_grad);

bool cairn_is_silu(const nn_tensor *y) {
    return y->op == &silu_op;
}

nn_tensor *nn_silu(nn_tensor *x) {
    return CAIRN_RECORD(silu_op, .in = {x});
}

POINTWISE(clamp_grad, .attr_bytes = sizeof(cairn_pointwise_attrs));

static void clamp_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = CAIRN_RECORD(clamp_grad_op, .in = {dy, y->in[0]}, .attrs = y->attrs);
}

POINTWISE(clamp, .attr_bytes = sizeof(cairn_pointwise_attrs), .grad = clamp_grad);

nn_tensor *nn_clamp(nn_tensor *x, float low, float high) {
    return CAIRN_RECORD(clamp_op, .in = {x}, .attrs = &(cairn_pointwise_attrs){.low = low, .high = high});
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

static nn_tensor *other_term(const nn_tensor *term, const nn_tensor *sum) {
    return sum->in[0]->dtype == sum->in[1]->dtype ? sum->in[sum->in[0] == term] : NULL;
}

nn_tensor *cairn_added_to(const nn_tensor *term, const nn_tensor *sum) {
    return sum->op == &add_op ? other_term(term, sum) : NULL;
}

nn_tensor *cairn_added_before_relu(const nn_tensor *term, const nn_tensor *sum) {
    return sum->op == &add_relu_op ? other_term(term, sum) : NULL;
}

nn_tensor *cairn_absorb_running_sum(const nn_tensor *y, const nn_tensor *consumer) {
    nn_tensor *sum = y->in[2] ? NULL : cairn_added_to(y, consumer);
    return sum ? CAIRN_RECORD(*y->op, .in = {y->in[0], y->in[1], sum}, .attrs = y->attrs, .shape = y->shape) : NULL;
}

void cairn_start_running_sum(const cairn_op_call *call) {
    if (!call->in[2])
        cairn_fill(call->backend, cairn_out(call), nn_count(call->node), 0);
    else if (call->in[2] != call->out)
        cairn_convert(call->backend, cairn_out(call), cairn_in(call, 2), nn_count(call->node));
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

static void divide_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = nn_divide(dy, y->in[1]);
    din[1] = nn_scale(nn_mul(din[0], y), -1);
}

POINTWISE(divide, .grad = divide_grad);

nn_tensor *nn_divide(nn_tensor *a, nn_tensor *b) {
    return CAIRN_RECORD(divide_op, .in = {a, b});
}

POINTWISE(lerp_start_grad, .grad = NULL);
POINTWISE(lerp_weight_grad, .grad = NULL);

static void lerp_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    nn_tensor *a = y->in[0], *b = y->in[1], *t = y->in[2];
    din[0] = CAIRN_RECORD(lerp_start_grad_op, .in = {dy, t});
    din[1] = nn_mul(dy, t);
    din[2] = CAIRN_RECORD(lerp_weight_grad_op, .in = {dy, a, b});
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
    return CAIRN_RECORD(scale_shift_op, .in = {x}, .attrs = &(cairn_pointwise_attrs){.factor = factor, .shift = shift});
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

static void sqrt_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = nn_divide(nn_scale(dy, 0.5F), y);
}

POINTWISE(sqrt, .grad = sqrt_grad);

nn_tensor *nn_sqrt(nn_tensor *x) {
    return CAIRN_RECORD(sqrt_op, .in = {x});
}

static void log_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = nn_divide(dy, y->in[0]);
}

POINTWISE(log, .grad = log_grad);

nn_tensor *nn_log(nn_tensor *x) {
    return CAIRN_RECORD(log_op, .in = {x});
}

/* Formats. */

static void cast_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    (void)y;
    din[0] = dy;
}

CAIRN_OP(cast, .any_dtype = true, .grad = cast_grad, .kernel.run = cast_run);

nn_tensor *nn_cast(nn_tensor *x, cairn_dtype dtype) {
    if (dtype == CAIRN_U8)
        return cairn_graph_fail(x->graph, "cast: the result must be floating-point or i32");
    if (x->dtype == dtype)
        return x;
    nn_tensor *source = dtype == CAIRN_I32 && x->learns ? nn_detach(x) : x;
    return CAIRN_RECORD(cast_op, .in = {source}, .shape = x->shape, .dtype = dtype);
}

nn_tensor *nn_float(nn_tensor *x) {
    return nn_cast(x, CAIRN_F32);
}

void nn_differentiate(cairn_program *program, nn_tensor *y, nn_tensor *dy) {
    cairn_differentiate(program, y, dy, (cairn_gradient_ops){nn_add, nn_cast});
}

static void exp_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = nn_mul(dy, y);
}

POINTWISE(exp, .grad = exp_grad);

nn_tensor *nn_exp(nn_tensor *x) {
    return CAIRN_RECORD(exp_op, .in = {x});
}

static void expm1_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = nn_mul(dy, nn_exp(y->in[0]));
}

POINTWISE(expm1, .grad = expm1_grad);

nn_tensor *nn_expm1(nn_tensor *x) {
    return CAIRN_RECORD(expm1_op, .in = {x});
}

static void softplus_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = nn_mul(dy, nn_sigmoid(y->in[0]));
}

POINTWISE(softplus, .grad = softplus_grad);

nn_tensor *nn_softplus(nn_tensor *x) {
    return CAIRN_RECORD(softplus_op, .in = {x});
}

POINTWISE(bce_grad, .grad = NULL);

static void bce_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = CAIRN_RECORD(bce_grad_op, .in = {dy, y->in[0], y->in[1]});
}

POINTWISE(bce, .grad = bce_grad);

nn_tensor *nn_binary_cross_entropy(nn_tensor *probability, nn_tensor *truth) {
    return CAIRN_RECORD(bce_op, .in = {probability, nn_detach(truth)});
}

/* Constants. */

POINTWISE(sine, .stops_gradient = true);

nn_tensor *nn_sine(nn_tensor *turns) {
    return CAIRN_RECORD(sine_op, .in = {turns});
}

POINTWISE(logit, .attr_bytes = sizeof(cairn_pointwise_attrs), .stops_gradient = true);

nn_tensor *nn_logit(nn_tensor *x, float least) {
    return CAIRN_RECORD(logit_op, .in = {x}, .attrs = &(cairn_pointwise_attrs){.low = least});
}

POINTWISE(below, .attr_bytes = sizeof(cairn_pointwise_attrs), .stops_gradient = true);

nn_tensor *nn_below(nn_tensor *x, float limit) {
    return CAIRN_RECORD(below_op, .in = {x}, .attrs = &(cairn_pointwise_attrs){.high = limit});
}

POINTWISE(equal, .stops_gradient = true);

nn_tensor *nn_equal(nn_tensor *a, nn_tensor *b) {
    return CAIRN_RECORD(equal_op, .in = {a, b});
}

CAIRN_OP(fill, .attr_bytes = sizeof(cairn_pointwise_attrs), .kernel.run = fill_run);

nn_tensor *nn_fill(cairn_graph *graph, cairn_shape shape, float value) {
    return CAIRN_RECORD(fill_op, .graph = graph, .shape = shape, .attrs = &(cairn_pointwise_attrs){.shift = value});
}
