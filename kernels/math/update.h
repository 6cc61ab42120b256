/* One element's share of an optimizer step. It is plain arithmetic, so that every back end can compile it. */
#pragma once

#include <math.h>
#include <stdbool.h>

/* What is the same for all elements of a step, worked out beforehand in double. */
typedef struct {
    float gradient_scale;
    float l2;     /* Adam's weight decay, which joins the gradient */
    float shrink; /* AdamW's, which multiplies the weight */
    float one_minus_beta1, beta2, one_minus_beta2;
    float step_size;       /* lr / (1 - beta1^t) */
    float root_correction; /* 1 / sqrt(1 - beta2^t) */
    float eps;
} cairn_adam_factors;

/* Returns the new weight. `largest` is AMSGrad's running maximum of `square`, or NULL. */
static inline float cairn_adam_element(cairn_adam_factors k, float weight, float gradient, float *mean, float *square,
                                       float *largest) {
    float g = k.gradient_scale * gradient + k.l2 * weight;
    *mean += k.one_minus_beta1 * (g - *mean);
    float v = *square = k.beta2 * *square + k.one_minus_beta2 * g * g;
    if (largest)
        v = *largest = v > *largest ? v : *largest;
    return k.shrink * weight - k.step_size * *mean / (sqrtf(v) * k.root_correction + k.eps);
}

typedef struct {
    float gradient_scale, l2, lr, momentum;
    float intake; /* the gradient's weight in the velocity: 1 - dampening, but 1 in the first step */
    bool nesterov;
} cairn_sgd_factors;

/* Returns the new weight. `velocity` starts as 0, and is NULL without momentum. */
static inline float cairn_sgd_element(cairn_sgd_factors k, float weight, float gradient, float *velocity) {
    float g = k.gradient_scale * gradient + k.l2 * weight;
    if (velocity) {
        *velocity = k.momentum * *velocity + k.intake * g;
        g = k.nesterov ? g + k.momentum * *velocity : *velocity;
    }
    return weight - k.lr * g;
}
