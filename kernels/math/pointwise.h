/* The arithmetic of the element-wise ops. It has no branches or library calls, so that loops over it vectorise. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

/* e^x to within 2 units in the last place. It saturates where float32 would leave its normal range, and keeps NaN. */
static inline float cairn_exp(float x) {
    const float rounder = 0x1.8p23F; /* adding it leaves the nearest integer in the low bits */
    x = x < -87.0F ? -87.0F : x;
    x = x > 88.0F ? 88.0F : x;
    float shifted = x * 1.44269504F + rounder, n = shifted - rounder;
    float r = x - n * 0.693359375F + n * 2.12194440e-4F; /* x - n ln 2, with ln 2 in two parts */
    float series = 1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720 + r * (1.0F / 5040)));
    series = 1 + r * (1 + r * (0.5F + r * (1.0F / 6 + r * series)));
    uint32_t bits;
    memcpy(&bits, &shifted, sizeof bits);
    bits = (bits + 127) << 23;
    float power_of_two;
    memcpy(&power_of_two, &bits, sizeof bits);
    return series * power_of_two;
}

static inline float cairn_relu(float x) {
    return x < 0 ? 0 : x;
}

static inline float cairn_sigmoid(float x) {
    return 1 / (1 + cairn_exp(-x));
}

static inline float cairn_tanh(float x) {
    float square = x * x; /* near zero the closed form would cancel */
    float series = x * (1 + square * (-1.0F / 3 + square * (2.0F / 15 + square * (-17.0F / 315))));
    return square < 0.04F ? series : 1 - 2 / (1 + cairn_exp(2 * x));
}

/* Each op that a back end runs as one loop: its name, its number of inputs a, b, c, and its value. k holds the op's
 * attributes. The gradient ops take dy as a, and the forward op's result (for abs, its input) as b. */
#define CAIRN_POINTWISE_KERNELS(X)                                                                                     \
    X(add, 2, a + b)                                                                                                   \
    X(add_relu, 2, cairn_relu(a + b))                                                                                  \
    X(sub, 2, a - b)                                                                                                   \
    X(mul, 2, (a * b))                                                                                                 \
    X(lerp, 3, a + c * (b - a))                                                                                        \
    X(scale_shift, 1, (a * k.factor) + k.shift)                                                                        \
    X(abs, 1, fabsf(a))                                                                                                \
    X(abs_grad, 2, b > 0 ? a : (b < 0 ? -a : 0))                                                                       \
    X(rsqrt, 1, 1 / sqrtf(a))                                                                                          \
    X(relu, 1, cairn_relu(a))                                                                                          \
    X(relu_grad, 2, b > 0 ? a : 0)                                                                                     \
    X(sigmoid, 1, cairn_sigmoid(a))                                                                                    \
    X(sigmoid_grad, 2, (a * b) * (1 - b))                                                                              \
    X(tanh, 1, cairn_tanh(a))                                                                                          \
    X(tanh_grad, 2, (1 - b * b) * a)                                                                                   \
    X(below, 1, a < k.shift ? 1.0F : 0.0F)                                                                             \
    X(fill, 0, k.shift)

typedef struct {
    float factor, shift;
} cairn_pointwise_attrs;
