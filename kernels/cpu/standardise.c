#include "kernels/standardise.h"

#include "kernels/cpu/parallel.h"
#include "kernels/math/pointwise.h"

#include <sys/param.h>

/* Each sample's pixels are cut into blocks, which are the items of every pass. A reduction leaves two rows of sums in
 * double for each block, in the scratch memory, so its result does not depend on the threads. */
enum { BLOCK_PIXELS = 256 };

typedef struct {
    int64_t samples, pixels, channels, blocks; /* pixels and blocks of one sample */
} extent;

static extent extent_of(const cairn_call *call) {
    const nn_tensor *x = call->node->in[0];
    extent e = {.samples = nn_dim(x, 0), .channels = nn_dim(x, -1)};
    e.pixels = nn_count(x) / (e.samples * e.channels);
    e.blocks = howmany(e.pixels, BLOCK_PIXELS);
    return e;
}

typedef struct {
    int64_t begin, end, channels; /* offsets in x */
    int64_t pair;                 /* the sample's offset in a reduction's result */
    bool relu;
} block;

static block block_at(const cairn_call *call, int64_t item) {
    extent e = extent_of(call);
    int64_t sample = item / e.blocks, first = item % e.blocks * BLOCK_PIXELS,
            last = MIN(first + BLOCK_PIXELS, e.pixels);
    return (block){.begin = (sample * e.pixels + first) * e.channels,
                   .end = (sample * e.pixels + last) * e.channels,
                   .channels = e.channels,
                   .pair = sample * 2 * e.channels,
                   .relu = ((const cairn_standardise_attrs *)call->node->attrs)->relu};
}

static void for_each_block(const cairn_call *call, cairn_range_task *task) {
    extent e = extent_of(call);
    cairn_parallel_for(e.samples * e.blocks, MIN(e.pixels, BLOCK_PIXELS) * e.channels, task, call);
}

static bool reduction_prepare(cairn_call *call, cairn_arena *arena) {
    (void)arena;
    call->scratch_bytes = (size_t)(nn_count(call->node) * extent_of(call).blocks) * sizeof(double);
    return true;
}

static double *cleared_sums(const cairn_call *call, int64_t item, int64_t channels) {
    return memset((double *)call->scratch + item * 2 * channels, 0, (size_t)channels * 2 * sizeof(double));
}

/* Runs `task`, then turns the sums of each sample and group into their means, which `finish` may change. */
static void reduce(const cairn_call *call, cairn_range_task *task, void (*finish)(double means[2], float eps)) {
    for_each_block(call, task);
    const cairn_standardise_attrs *attrs = call->node->attrs;
    extent e = extent_of(call);
    int64_t width = e.channels / attrs->groups;
    for (int64_t sample = 0; sample < e.samples; sample++) {
        double *sums = (double *)call->scratch + sample * e.blocks * 2 * e.channels;
        for (int64_t b = 1; b < e.blocks; b++)
            for (int64_t i = 0; i < 2 * e.channels; i++)
                sums[i] += sums[b * 2 * e.channels + i];
        float *out = (float *)call->out + sample * 2 * e.channels;
        for (int64_t first = 0; first < e.channels; first += width) {
            double means[2] = {0};
            for (int64_t c = first; c < first + width; c++) {
                means[0] += sums[c] / (double)(e.pixels * width);
                means[1] += sums[e.channels + c] / (double)(e.pixels * width);
            }
            if (finish)
                finish(means, attrs->eps);
            for (int64_t c = first; c < first + width; c++) {
                out[c] = (float)means[0];
                out[e.channels + c] = (float)means[1];
            }
        }
    }
}

CAIRN_VECTORISED static void sum_powers(const void *context, int64_t begin, int64_t end) {
    const cairn_call *call = context;
    const float *x = call->in[0];
    for (int64_t item = begin; item < end; item++) {
        block b = block_at(call, item);
        double *sums = cleared_sums(call, item, b.channels), *squares = sums + b.channels;
        for (int64_t at = b.begin; at < b.end; at += b.channels)
#pragma omp simd
            for (int64_t c = 0; c < b.channels; c++) {
                sums[c] += x[at + c];
                squares[c] += (double)x[at + c] * x[at + c];
            }
    }
}

static void to_inverse_deviation(double means[2], float eps) {
    means[1] = 1 / sqrt(fmax(means[1] - means[0] * means[0], 0) + eps);
}

static void moments_run(const cairn_call *call) {
    reduce(call, sum_powers, to_inverse_deviation);
}

CAIRN_VECTORISED static void standardise_blocks(const void *context, int64_t begin, int64_t end) {
    const cairn_call *call = context;
    const float *x = call->in[0];
    float *y = call->out;
    for (int64_t item = begin; item < end; item++) {
        block b = block_at(call, item);
        const float *mean = (const float *)call->in[1] + b.pair, *scale = mean + b.channels;
        float lowest = b.relu ? 0 : -INFINITY;
        for (int64_t at = b.begin; at < b.end; at += b.channels)
#pragma omp simd
            for (int64_t c = 0; c < b.channels; c++) {
                float value = (x[at + c] - mean[c]) * scale[c];
                y[at + c] = value < lowest ? lowest : value;
            }
    }
}

static void standardise_run(const cairn_call *call) {
    for_each_block(call, standardise_blocks);
}

static inline float before_relu(float dy, float value, bool relu) {
    return value <= (relu ? 0 : -INFINITY) ? 0 : dy;
}

CAIRN_VECTORISED static void sum_gradients(const void *context, int64_t begin, int64_t end) {
    const cairn_call *call = context;
    const float *x = call->in[0], *dy = call->in[2];
    for (int64_t item = begin; item < end; item++) {
        block b = block_at(call, item);
        const float *mean = (const float *)call->in[1] + b.pair, *scale = mean + b.channels;
        double *sums = cleared_sums(call, item, b.channels), *products = sums + b.channels;
        for (int64_t at = b.begin; at < b.end; at += b.channels)
#pragma omp simd
            for (int64_t c = 0; c < b.channels; c++) {
                float value = (x[at + c] - mean[c]) * scale[c], gradient = before_relu(dy[at + c], value, b.relu);
                sums[c] += gradient;
                products[c] += gradient * value;
            }
    }
}

static void grad_moments_run(const cairn_call *call) {
    reduce(call, sum_gradients, NULL);
}

CAIRN_VECTORISED static void gradient_blocks(const void *context, int64_t begin, int64_t end) {
    const cairn_call *call = context;
    const float *x = call->in[0], *dy = call->in[2];
    float *dx = call->out;
    for (int64_t item = begin; item < end; item++) {
        block b = block_at(call, item);
        const float *mean = (const float *)call->in[1] + b.pair, *scale = mean + b.channels;
        const float *mean_gradient = (const float *)call->in[3] + b.pair, *mean_product = mean_gradient + b.channels;
        for (int64_t at = b.begin; at < b.end; at += b.channels)
#pragma omp simd
            for (int64_t c = 0; c < b.channels; c++) {
                float value = (x[at + c] - mean[c]) * scale[c], gradient = before_relu(dy[at + c], value, b.relu);
                dx[at + c] = scale[c] * (gradient - mean_gradient[c] - value * mean_product[c]);
            }
    }
}

static void standardise_grad_run(const cairn_call *call) {
    for_each_block(call, gradient_blocks);
}

const cairn_kernel cairn_moments_cpu = {.prepare = reduction_prepare, .run = moments_run};
const cairn_kernel cairn_standardise_cpu = {.run = standardise_run};
const cairn_kernel cairn_grad_moments_cpu = {.prepare = reduction_prepare, .run = grad_moments_run};
const cairn_kernel cairn_standardise_grad_cpu = {.run = standardise_grad_run};
