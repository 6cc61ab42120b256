/* The arithmetic of the element-wise ops. It has no branches or library calls, so that loops over it vectorise. */
#pragma once

#include "kernels/math/pack.h"

/* e^x to within 2 units in the last place. It saturates where float32 would leave its normal range, and keeps NaN. */
CAIRN_SHARED float cairn_exp(float x) {
    const float rounder = 0x1.8p23F; /* adding it leaves the nearest integer in the low bits */
    x = x < -87.0F ? -87.0F : x;
    x = x > 88.0F ? 88.0F : x;
    float shifted = cairn_multiply_add(x, 1.44269504F, rounder), n = shifted - rounder;
    float r = cairn_multiply_add(n, 2.12194440e-4F, cairn_multiply_add(n, -0.693359375F, x)); /* x - n ln 2 */
    float series = cairn_multiply_add(r, cairn_multiply_add(r, 1.0F / 5040, 1.0F / 720), 1.0F / 120);
    series = cairn_multiply_add(r, cairn_multiply_add(r, series, 1.0F / 24), 1.0F / 6);
    series = cairn_multiply_add(r, cairn_multiply_add(r, cairn_multiply_add(r, series, 0.5F), 1), 1);
    return series * cairn_float_of((cairn_bits_of(shifted) + 127) << 23);
}

CAIRN_SHARED float cairn_expm1(float x) {
    float series = x * (1 + x * (0.5F + x * (1.0F / 6 + x * (1.0F / 24 + x * (1.0F / 120 + x * (1.0F / 720))))));
    return fabsf(x) < 0.25F ? series : cairn_exp(x) - 1; /* near zero the difference would cancel */
}

/* ln x for a positive x in float32's normal range, to within 3 units in the last place. It keeps NaN. */
CAIRN_SHARED float cairn_ln(float x) {
    const uint32_t root_half = 0x3f3504f3, shifted = cairn_bits_of(x) + (0x3f800000 - root_half);
    float m = cairn_float_of((shifted & 0x7fffff) + root_half), n = (float)((int)(shifted >> 23) - 127); /* m 2^n */
    float r = (m - 1) / (m + 1), square = r * r;
    float series = 2 + square * (2.0F / 3 + square * (2.0F / 5 + square * (2.0F / 7 + square * (2.0F / 9))));
    return r * series + n * 0.693147181F + x * 0;
}

/* sin(2 pi x), to within 3e-7 for |x| below 2^21. */
CAIRN_SHARED float cairn_sine(float x) {
    const float rounder = 0x1.8p23F;
    float turn = x - ((x + rounder) - rounder);
    float r = 6.28318531F * (fabsf(turn) > 0.25F ? copysignf(0.5F, turn) - turn : turn), square = r * r;
    float series = -1.0F / 5040 + square * (1.0F / 362880 + square * (-1.0F / 39916800.0F));
    return r * (1 + square * (-1.0F / 6 + square * (1.0F / 120 + square * series)));
}

CAIRN_SHARED float cairn_clamped(float x, float low, float high) {
    return x < low ? low : (x > high ? high : x);
}

/* As in PyTorch's binary cross-entropy, a probability of 0 costs 100. */
CAIRN_SHARED float cairn_surprise(float p) {
    return p < 0x1p-126F ? 100 : -cairn_ln(p);
}

typedef enum { CAIRN_LINEAR, CAIRN_RELU, CAIRN_LEAKY_RELU, CAIRN_SIGMOID, CAIRN_TANH } cairn_activation;

#define CAIRN_LEAKY_SLOPE 0.1F

CAIRN_SHARED float cairn_relu(float x) {
    return x < 0 ? 0 : x;
}

CAIRN_SHARED float cairn_leaky_relu(float x) {
    return x < 0 ? CAIRN_LEAKY_SLOPE * x : x;
}

CAIRN_SHARED float cairn_sigmoid(float x) {
    return 1 / (1 + cairn_exp(-x));
}

CAIRN_SHARED float cairn_silu(float x) {
    return x / (1 + cairn_exp(-x));
}

CAIRN_SHARED float cairn_silu_slope(float x) {
    float sigmoid = cairn_sigmoid(x);
    return sigmoid * (1 + x * (1 - sigmoid));
}

CAIRN_SHARED float cairn_tanh(float x) {
    float square = x * x; /* near zero the closed form would cancel */
    float series = x * (1 + square * (-1.0F / 3 + square * (2.0F / 15 + square * (-17.0F / 315))));
    return square < 0.04F ? series : 1 - 2 / (1 + cairn_exp(2 * x));
}

/* For a loop that has absorbed an activation. */
CAIRN_SHARED cairn_pack cairn_activated(cairn_activation activation, cairn_pack y) {
    if (activation == CAIRN_RELU)
        CAIRN_EACH_LANE(i)
            y.at[i] = cairn_relu(y.at[i]);
    if (activation == CAIRN_LEAKY_RELU)
        CAIRN_EACH_LANE(i)
            y.at[i] = cairn_leaky_relu(y.at[i]);
    if (activation == CAIRN_SIGMOID)
        CAIRN_EACH_LANE(i)
            y.at[i] = cairn_sigmoid(y.at[i]);
    if (activation == CAIRN_TANH)
        CAIRN_EACH_LANE(i)
            y.at[i] = cairn_tanh(y.at[i]);
    return y;
}

CAIRN_SHARED float cairn_normal_density(float x) {
    return 0.39894228F * cairn_exp(-0.5F * x * x);
}

/* The normal distribution's share below x, by Abramowitz and Stegun's formula 26.2.17, which is within 7.5e-8. */
CAIRN_SHARED float cairn_normal_below(float x) {
    float t = 1 / (1 + 0.2316419F * fabsf(x));
    float series = t * (0.31938153F + t * (-0.35656378F + t * (1.7814779F + t * (-1.821256F + t * 1.3302744F))));
    float tail = cairn_normal_density(x) * series;
    return x < 0 ? tail : 1 - tail;
}

/* Each op that a back end runs as one loop: its name, its number of inputs a, b, c, and its value. k holds the op's
 * attributes. The gradient ops take dy as a. `context` is passed on. */
#define CAIRN_POINTWISE_KERNELS(X, context)                                                                            \
    X(context, cast, 1, a)                                                                                             \
    X(context, add, 2, a + b)                                                                                          \
    X(context, add_relu, 2, cairn_relu(a + b))                                                                         \
    X(context, sub, 2, a - b)                                                                                          \
    X(context, mul, 2, (a * b))                                                                                        \
    X(context, divide, 2, a / b)                                                                                       \
    X(context, lerp, 3, a + c * (b - a))                                                                               \
    X(context, lerp_start_grad, 2, a - a * b)                                                                          \
    X(context, lerp_weight_grad, 3, (c - b) * a)                                                                       \
    X(context, scale_shift, 1, (a * k.factor) + k.shift)                                                               \
    X(context, abs, 1, fabsf(a))                                                                                       \
    X(context, abs_grad, 2, b > 0 ? a : (b < 0 ? -a : 0))                                                              \
    X(context, rsqrt, 1, 1 / sqrtf(a))                                                                                 \
    X(context, sqrt, 1, sqrtf(a))                                                                                      \
    X(context, log, 1, cairn_ln(a < 0x1p-126F ? 0x1p-126F : a))                                                        \
    X(context, equal, 2, a == b ? 1.0F : 0.0F)                                                                         \
    X(context, relu, 1, cairn_relu(a))                                                                                 \
    X(context, relu_grad, 2, b > 0 ? a : 0)                                                                            \
    X(context, leaky_relu, 1, cairn_leaky_relu(a))                                                                     \
    X(context, leaky_relu_grad, 2, b > 0 ? a : CAIRN_LEAKY_SLOPE * a)                                                  \
    X(context, sigmoid, 1, cairn_sigmoid(a))                                                                           \
    X(context, sigmoid_grad, 2, (a * b) * (1 - b))                                                                     \
    X(context, tanh, 1, cairn_tanh(a))                                                                                 \
    X(context, tanh_grad, 2, (1 - b * b) * a)                                                                          \
    X(context, gelu, 1, (a * cairn_normal_below(a)))                                                                   \
    X(context, gelu_grad, 2, (a * (cairn_normal_below(b) + b * cairn_normal_density(b))))                              \
    X(context, silu, 1, cairn_silu(a))                                                                                 \
    X(context, silu_grad, 2, (a * cairn_silu_slope(b)))                                                                \
    X(context, clamp, 1, cairn_clamped(a, k.low, k.high))                                                              \
    X(context, clamp_grad, 2, b < k.low ? 0 : (b > k.high ? 0 : a))                                                    \
    X(context, exp, 1, cairn_exp(a))                                                                                   \
    X(context, expm1, 1, cairn_expm1(a))                                                                               \
    X(context, softplus, 1, cairn_relu(a) + cairn_ln(1 + cairn_exp(-fabsf(a))))                                        \
    X(context, bce, 2, (b * cairn_surprise(a) + (1 - b) * cairn_surprise(1 - a)))                                      \
    X(context, bce_grad, 3, (a * (b - c) / cairn_clamped(b * (1 - b), 1e-12F, 1)))                                     \
    X(context, sine, 1, cairn_sine(a))                                                                                 \
    X(context, logit, 1, cairn_ln(cairn_clamped(a, k.low, 1) / cairn_clamped(1 - a, k.low, 1)))                        \
    X(context, below, 1, a < k.high ? 1.0F : 0.0F)                                                                     \
    X(context, fill, 0, k.shift)

typedef struct {
    float factor, shift, low, high;
} cairn_pointwise_attrs;

/* The loops have one row. The result may be one of the inputs. */
typedef struct {
    cairn_values out, in[3];
    cairn_pointwise_attrs attrs;
} cairn_pointwise_args;

CAIRN_SHARED cairn_pack cairn_operand(const cairn_pointwise_args *args, int index, int inputs, cairn_item item) {
    return index < inputs ? cairn_load(args->in[index], item.column, item.count) : cairn_splat(0);
}

#define CAIRN_POINTWISE_ITEM(context, name, inputs, value)                                                             \
    CAIRN_SHARED void cairn_##name##_item(const cairn_pointwise_args *args, cairn_item item) {                         \
        __attribute__((unused)) const cairn_pointwise_attrs k = args->attrs;                                           \
        cairn_pack as = cairn_operand(args, 0, inputs, item), bs = cairn_operand(args, 1, inputs, item);               \
        cairn_pack cs = cairn_operand(args, 2, inputs, item), y;                                                       \
        CAIRN_EACH_LANE(i) {                                                                                           \
            __attribute__((unused)) float a = as.at[i], b = bs.at[i], c = cs.at[i];                                    \
            y.at[i] = (value);                                                                                         \
        }                                                                                                              \
        cairn_store(args->out, item.column, item.count, y);                                                            \
    }
CAIRN_POINTWISE_KERNELS(CAIRN_POINTWISE_ITEM, )
