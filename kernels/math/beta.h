/* Draws from the Beta distribution, and their gradient. The rows are the samples, and the columns a sample's draws. */
#pragma once

#include "core/random.h"
#include "kernels/math/pointwise.h"

/* All is float32. `shapes` has the two of each draw side by side, and so has the gradient. */
typedef struct {
    float *out;
    const float *shapes, *drawn, *dy;
    const uint64_t *keys;
    int64_t width;
} cairn_beta_args;

/* An attempt succeeds at least 19 times in 20. The series takes about 10 sqrt(a) + 40 terms. */
enum { CAIRN_GAMMA_ATTEMPTS = 16, CAIRN_BETA_TERMS = 1 << 14 };

/* One of the three uniform numbers in 64 random bits: an odd multiple of 2^-22. */
CAIRN_SHARED float cairn_uniform_third(uint64_t bits, int which) {
    return ((float)(int32_t)(bits >> (21 * which) & 0x1FFFFF) + 0.5F) * 0x1p-21F;
}

/* Marsaglia and Tsang's method (2000), for a shape of at least 1. The normal number is Box and Muller's. */
CAIRN_SHARED float cairn_gamma_draw(float shape, uint64_t key) {
    float d = shape - 1.0F / 3, c = 1 / sqrtf(9 * d);
    for (int attempt = 0; attempt < CAIRN_GAMMA_ATTEMPTS; attempt++) {
        uint64_t bits = cairn_fork_key(key, (uint64_t)attempt);
        float normal = sqrtf(-2 * cairn_ln(cairn_uniform_third(bits, 0))) * cairn_sine(cairn_uniform_third(bits, 1));
        float root = 1 + c * normal, v = root * root * root;
        if (root > 0 && cairn_ln(cairn_uniform_third(bits, 2)) < 0.5F * normal * normal + d * (1 - v + cairn_ln(v)))
            return d * v;
    }
    return d;
}

CAIRN_SHARED void cairn_beta_item(const cairn_beta_args *a, cairn_item item) {
    int64_t at = item.row * a->width + item.column;
    uint64_t key = cairn_fork_key(a->keys[item.row], (uint64_t)item.column);
    float x = cairn_gamma_draw(a->shapes[2 * at], cairn_fork_key(key, 0));
    float y = cairn_gamma_draw(a->shapes[2 * at + 1], cairn_fork_key(key, 1));
    a->out[at] = cairn_clamped(x / (x + y), 0x1p-24F, 1 - 0x1p-24F);
}

/* The asymptotic series, ten places further up. */
CAIRN_SHARED double cairn_digamma(double x) {
    double passed = 0;
    for (int k = 0; k < 10; k++)
        passed += 1 / (x + k);
    x += 10;
    double s = 1 / (x * x);
    return log(x) - 0.5 / x - s * (1.0 / 12 - s * (1.0 / 120 - s * (1.0 / 252 - s * (1.0 / 240 - s / 132)))) - passed;
}

typedef struct {
    double by_a, by_b;
} cairn_beta_slopes;

/* How x must move with a and b to keep its quantile: minus the CDF's derivative, over the density. The CDF is
 * density x (1 - x) / a times the sum over n of x^n (a + b)_n / (a + 1)_n, with rising factorials (DLMF 8.17.8). That
 * converges quickly for x up to a half. In the upper tail the result is a small difference, hence the doubles. */
CAIRN_SHARED cairn_beta_slopes cairn_quantile_slopes(double x, double a, double b) {
    double both = cairn_digamma(a + b), term = 1, sum = 0;
    cairn_beta_slopes of_log = {log(x) + both - cairn_digamma(a + 1), log1p(-x) + both - cairn_digamma(b)};
    cairn_beta_slopes total = {0, 0};
    for (int n = 0; n < CAIRN_BETA_TERMS && term > 1e-13 * sum; n++) {
        sum += term;
        total.by_a += term * of_log.by_a;
        total.by_b += term * of_log.by_b;
        double upper = a + b + n, lower = a + 1 + n, inverse = 1 / (upper * lower);
        term *= x * upper * upper * inverse;
        of_log.by_a += (lower - upper) * inverse;
        of_log.by_b += lower * inverse;
    }
    cairn_beta_slopes slopes = {-x * (1 - x) / a * total.by_a, -x * (1 - x) / a * total.by_b};
    return slopes;
}

/* 1 - x is a draw from Beta(b, a). */
CAIRN_SHARED void cairn_beta_grad_item(const cairn_beta_args *a, cairn_item item) {
    int64_t at = item.row * a->width + item.column;
    double x = a->drawn[at];
    int mirrored = x > 0.5;
    int64_t first = 2 * at + mirrored, second = 2 * at + 1 - mirrored;
    cairn_beta_slopes slopes = cairn_quantile_slopes(mirrored ? 1 - x : x, a->shapes[first], a->shapes[second]);
    float dy = mirrored ? -a->dy[at] : a->dy[at];
    a->out[first] = dy * (float)slopes.by_a;
    a->out[second] = dy * (float)slopes.by_b;
}
