#include "kernels/conv.h"

#include "kernels/launch.h"
#include "kernels/nn.h"
#include "kernels/per_axis.h"
#include "kernels/rearrange.h"

#include <limits.h>

static const cairn_conv *conv_of(const nn_tensor *y) {
    return y->attrs;
}

static double conv_flops(const nn_tensor *y) {
    const cairn_conv *c = conv_of(y);
    double pixels = (double)c->batch * cairn_conv_out_size(c, c->height) * cairn_conv_out_size(c, c->width);
    return 2 * pixels * c->in * c->out * c->kernel * c->kernel;
}

/* Without the activation, so that convolutions that differ only in it share one packed weight. */
static cairn_conv for_pass(cairn_conv conv, cairn_conv_pass pass) {
    conv.pass = pass;
    conv.activation = CAIRN_LINEAR;
    return conv;
}

#define CONV_OP(op, ...) CAIRN_OP(op, .attr_bytes = sizeof(cairn_conv), __VA_ARGS__)

/* Records `node` with these attributes, if a special kernel takes it so. */
static nn_tensor *record_special(nn_tensor node, cairn_conv conv) {
    conv.lowered = true;
    node.attrs = &conv;
    return cairn_special_kernel(&node) ? cairn_record(node) : NULL;
}

/* A concatenation of channels is read where its parts lie. */
static nn_tensor *lower_reading_parts(nn_tensor node) {
    const nn_tensor *x = node.in[CAIRN_CONV_X];
    bool joined = cairn_joins_channels(x) && !x->in[CAIRN_CONV_PARTS];
    nn_tensor parted = node;
    for (int part = 0; joined && part < CAIRN_CONV_PARTS; part++) {
        parted.in[cairn_conv_part(part)] = x->in[part];
        joined = !x->in[part] || x->in[part]->dtype == x->dtype;
    }
    nn_tensor *lowered = joined ? record_special(parted, *conv_of(&node)) : NULL;
    return lowered ? lowered : record_special(node, *conv_of(&node));
}

/* [out, in, k, k] to [in, out, k, k], with the taps reversed. */
static void mirror_run(const cairn_op_call *call) {
    int64_t ins = nn_dim(call->node, 0), outs = nn_dim(call->node, 1), taps = nn_count(call->node) / (ins * outs);
    cairn_weight_layout to = {cairn_out(call), .row = outs * taps, .column = taps, .tap = 1};
    cairn_weight_layout from = {cairn_in(call, 0), .first = taps - 1, .row = taps, .column = ins * taps, .tap = -1};
    CAIRN_LAUNCH(call->backend, move_taps, ins, outs, {to, from, taps});
}

CAIRN_OP(conv_mirror, .kernel.run = mirror_run);

static nn_tensor *pack_lower(const nn_tensor *y) {
    if (y->in[0]->op != &conv_mirror_op)
        return NULL;
    nn_tensor node = *y;
    cairn_conv conv = *conv_of(y);
    node.in[0] = y->in[0]->in[0];
    conv.mirrored = true;
    return record_special(node, conv);
}

CONV_OP(conv_pack, .opaque = true, .stops_gradient = true, .lower = pack_lower);

static nn_tensor *pack(nn_tensor *weight, cairn_conv conv, cairn_conv_pass pass) {
    conv = for_pass(conv, pass);
    return CAIRN_RECORD(conv_pack_op, .in = {weight}, .attrs = &conv, .shape = weight->shape,
                        .dtype = weight->graph->precision);
}

/* The gradient of the weight. */

/* A packed tensor is a flat array, which may be longer than its shape says. */
static int64_t packed_count(const cairn_op_call *call) {
    return (int64_t)(call->in_bytes[0] / cairn_dtype_bytes(call->node->in[0]->dtype));
}

static bool add_packed_prepare(cairn_op_call *call, cairn_arena *arena) {
    (void)arena;
    call->out_bytes = (size_t)packed_count(call) * sizeof(float);
    return true;
}

static void add_packed_run(const cairn_op_call *call) {
    CAIRN_LAUNCH(call->backend, add, 1, packed_count(call),
                 {.out = cairn_out(call), .in = {cairn_in(call, 0), cairn_in(call, 1)}});
}

/* The sum is float32 in every precision. */
CONV_OP(conv_add_packed, .opaque = true, .in_place = 3,
        .kernel = {.prepare = add_packed_prepare, .run = add_packed_run});

static nn_tensor *weight_grad_lower(const nn_tensor *y) {
    return lower_reading_parts(*y);
}

static nn_tensor *weight_grad_absorb(const nn_tensor *y, const nn_tensor *consumer) {
    if (!conv_of(y)->lowered || y->in[CAIRN_CONV_SUM] || consumer->op != &conv_add_packed_op)
        return NULL;
    nn_tensor node = *y;
    node.in[CAIRN_CONV_SUM] = consumer->in[consumer->in[0] == y];
    return cairn_record(node);
}

CONV_OP(conv_weight_grad, .opaque = true, .flops = conv_flops, .lower = weight_grad_lower, .absorb = weight_grad_absorb,
        .in_place = 1U << CAIRN_CONV_SUM);

static nn_tensor *unpack_absorb(const nn_tensor *y, const nn_tensor *consumer) {
    const nn_tensor *other = cairn_added_to(y, consumer);
    if (!other || other->op != y->op || memcmp(other->attrs, y->attrs, sizeof(cairn_conv)))
        return NULL;
    nn_tensor *sum =
        CAIRN_RECORD(conv_add_packed_op, .in = {other->in[0], y->in[0]}, .attrs = y->attrs, .shape = y->shape);
    return CAIRN_RECORD(*y->op, .in = {sum}, .attrs = y->attrs, .shape = y->shape);
}

CONV_OP(conv_unpack, .absorb = unpack_absorb);

static nn_tensor *weight_gradient(const nn_tensor *y, nn_tensor *dy) {
    cairn_conv conv = for_pass(*conv_of(y), CAIRN_CONV_WEIGHT_GRAD);
    cairn_shape shape = y->in[CAIRN_CONV_WEIGHT]->shape;
    nn_tensor *packed = CAIRN_RECORD(conv_weight_grad_op, .in = {y->in[CAIRN_CONV_X], dy}, .attrs = &conv,
                                     .shape = shape, .dtype = dy->dtype);
    return CAIRN_RECORD(conv_unpack_op, .in = {packed}, .attrs = &conv, .shape = shape);
}

/* The gradient of the input. */

CONV_OP(conv_input_grad, .flops = conv_flops);

/* At stride 1 it is itself a convolution. Recording it as one gives it the faster forward kernels, and lets it absorb
 * the sum with the input's other gradients. */
static nn_tensor *input_gradient(const nn_tensor *y, nn_tensor *dy) {
    cairn_conv conv = for_pass(*conv_of(y), CAIRN_CONV_INPUT_GRAD);
    nn_tensor *weight = y->in[CAIRN_CONV_WEIGHT];
    if (conv.stride > 1)
        return CAIRN_RECORD(conv_input_grad_op, .in = {dy, pack(weight, conv, conv.pass)}, .attrs = &conv,
                            .shape = y->in[CAIRN_CONV_X]->shape, .dtype = dy->dtype);
    nn_tensor *mirrored =
        CAIRN_RECORD(conv_mirror_op, .in = {weight}, .shape = CAIRN_SHAPE(conv.in, conv.out, conv.kernel, conv.kernel));
    return nn_convolve(dy, mirrored, NULL, 1, conv.kernel - 1 - conv.pad);
}

/* The forward op. */

/* oneDNN counts within a sample in 32 bits, and crashes where that wraps around. */
static bool sample_is_countable(const nn_tensor *x) {
    return (double)nn_dim(x, NN_ROWS) * (double)nn_dim(x, NN_COLUMNS) * (double)nn_dim(x, NN_CHANNELS) <= INT_MAX;
}

static bool conv_infer(nn_tensor *y) {
    const cairn_conv *c = conv_of(y);
    const nn_tensor *x = y->in[CAIRN_CONV_X], *bias = y->in[CAIRN_CONV_BIAS];
    if (c->lowered)
        return true;
    if (!cairn_shape_equal(x->shape, CAIRN_SHAPE(c->batch, c->height, c->width, c->in)) || c->height > INT_MAX / 2 ||
        c->width > INT_MAX / 2)
        return cairn_reject(y, "the input must be [batch, height, width, channels], each below 2^30");
    if (!cairn_shape_equal(y->in[CAIRN_CONV_WEIGHT]->shape, CAIRN_SHAPE(c->out, c->in, c->kernel, c->kernel)))
        return cairn_reject(y, "the weight must be [out, in, k, k], with the input's channels as in");
    if (bias && !cairn_shape_equal(bias->shape, CAIRN_SHAPE(c->out)))
        return cairn_reject(y, "the bias must have one value for each output channel");
    if (c->stride < 1 || c->pad < 0 || c->pad >= c->kernel)
        return cairn_reject(y, "the stride must be positive, and the padding less than the kernel");
    if (c->height + 2 * c->pad < c->kernel || c->width + 2 * c->pad < c->kernel)
        return cairn_reject(y, "the kernel is larger than the padded input");
    y->shape = CAIRN_SHAPE(c->batch, cairn_conv_out_size(c, c->height), cairn_conv_out_size(c, c->width), c->out);
    return (sample_is_countable(x) && sample_is_countable(y)) ||
           cairn_reject(y, "one sample's input and result must each have fewer than 2^31 values");
}

static void conv_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    dy = cairn_activation_grad(conv_of(y)->activation, dy, y);
    din[CAIRN_CONV_X] = input_gradient(y, dy);
    din[CAIRN_CONV_WEIGHT] = weight_gradient(y, dy);
    din[CAIRN_CONV_BIAS] = nn_axis_dot(dy, NULL, NN_CHANNELS);
    din[CAIRN_CONV_RESIDUAL] = dy;
}

/* It takes back a scale that was absorbed into the weight, which would be a copy of all of it on every step. */
static nn_tensor *lower_reading_weight(nn_tensor node) {
    nn_tensor *weight = node.in[CAIRN_CONV_WEIGHT];
    node.in[CAIRN_CONV_GAIN] = cairn_first_axis_gain(weight);
    node.in[CAIRN_CONV_WEIGHT] = node.in[CAIRN_CONV_GAIN] ? weight->in[0] : weight;
    return record_special(node, *conv_of(&node));
}

static nn_tensor *conv_lower(const nn_tensor *y) {
    bool fixed_linear = conv_of(y)->kernel == 1 && !y->in[CAIRN_CONV_WEIGHT]->learns;
    nn_tensor *lowered = fixed_linear ? lower_reading_weight(*y) : NULL;
    if (lowered)
        return lowered;
    nn_tensor node = *y;
    node.in[CAIRN_CONV_WEIGHT] = NULL;
    return lower_reading_parts(node);
}

static nn_tensor *conv_absorb(const nn_tensor *y, const nn_tensor *consumer);

CONV_OP(conv, .infer = conv_infer, .grad = conv_grad, .absorb = conv_absorb, .lower = conv_lower,
        .in_place = 1U << CAIRN_CONV_RESIDUAL, .flops = conv_flops);

static nn_tensor *record_conv(cairn_conv conv, nn_tensor *x, nn_tensor *weight, nn_tensor *bias, nn_tensor *residual) {
    x = nn_cast(x, x->graph->precision);
    weight = nn_float(weight);
    bias = bias ? nn_float(bias) : NULL;
    return CAIRN_RECORD(conv_op, .in = {x, weight, bias, residual, pack(weight, conv, CAIRN_CONV_FORWARD)},
                        .attrs = &conv, .dtype = x->dtype);
}

/* The gradient of a ReLU. */
static nn_tensor *absorb_gate(const nn_tensor *y, const nn_tensor *consumer) {
    nn_tensor node = *y;
    node.in[CAIRN_CONV_GATE] = y->in[CAIRN_CONV_GATE] ? NULL : cairn_gate_of(y, consumer);
    return node.in[CAIRN_CONV_GATE] ? cairn_record(node) : NULL;
}

static nn_tensor *absorb_gelu(const nn_tensor *y) {
    nn_tensor node = *y;
    cairn_conv conv = *conv_of(y);
    if (!y->in[CAIRN_CONV_WEIGHT] || y->in[CAIRN_CONV_RESIDUAL] || y->in[CAIRN_CONV_GATE] || conv.activation ||
        conv.gelu)
        return NULL;
    conv.gelu = true;
    return record_special(node, conv);
}

/* Takes in, in this order: a scale and shift of the channels (frozen batch norm), a sum, an activation. */
static nn_tensor *conv_absorb(const nn_tensor *y, const nn_tensor *consumer) {
    cairn_conv conv = *conv_of(y);
    nn_tensor *x = y->in[CAIRN_CONV_X], *weight = y->in[CAIRN_CONV_WEIGHT], *bias = y->in[CAIRN_CONV_BIAS],
              *residual = y->in[CAIRN_CONV_RESIDUAL];
    if (conv.lowered)
        return cairn_is_gelu(consumer) ? absorb_gelu(y) : absorb_gate(y, consumer);
    if (conv.activation != CAIRN_LINEAR)
        return NULL;
    if (!residual && cairn_is_channel_affine(consumer, y)) {
        nn_tensor *gain = consumer->in[1], *shift = consumer->in[2];
        bias = bias ? nn_axis_affine(bias, 0, gain, shift) : shift;
        return record_conv(conv, x, nn_axis_affine(weight, 0, gain, NULL), bias, NULL);
    }
    if (!residual && cairn_added_to(y, consumer))
        return record_conv(conv, x, weight, bias, cairn_added_to(y, consumer));
    conv.activation = cairn_activation_of(consumer);
    return conv.activation == CAIRN_LINEAR ? NULL : record_conv(conv, x, weight, bias, residual);
}

/* For a strided 1x1 convolution with fewer channels than a vector holds, oneDNN writes past its scratch memory and
 * gives a wrong gradient: https://github.com/uxlfoundation/oneDNN/issues/6035 */
static bool must_subsample_first(const nn_tensor *x, const nn_tensor *weight, int stride, int pad) {
    return nn_dim(weight, -1) == 1 && stride > 1 && !pad && nn_dim(x, NN_CHANNELS) < 16;
}

nn_tensor *nn_convolve(nn_tensor *x, nn_tensor *weight, nn_tensor *bias, int stride, int pad) {
    if (must_subsample_first(x, weight, stride, pad)) {
        nn_window every = {.size = 1, .stride = stride};
        return nn_convolve(nn_avg_pool(x, every, every), weight, bias, 1, 0);
    }
    cairn_conv conv = {
        .batch = (int)nn_dim(x, NN_BATCH),
        .height = (int)nn_dim(x, NN_ROWS),
        .width = (int)nn_dim(x, NN_COLUMNS),
        .in = (int)nn_dim(x, NN_CHANNELS),
        .out = (int)nn_dim(weight, 0),
        .kernel = (int)nn_dim(weight, -1),
        .stride = stride,
        .pad = pad,
    };
    return record_conv(conv, x, weight, bias, NULL);
}
