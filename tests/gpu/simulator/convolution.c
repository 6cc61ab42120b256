/* Each pass is a matrix product with the input's patches, for a chunk of the output's pixels at a time. */
#include "tests/gpu/simulator/convolution.h"

#include <stdlib.h>

enum { CHUNK_PIXELS = 512 };

static int64_t count_of(sim_extent extent) {
    return (int64_t)extent.n * extent.c * extent.h * extent.w;
}

static sim_range range_of(const sim_convolution *job, sim_tensor tensor) {
    static const char *const names[] = {[SIM_Y] = "y or dy", [SIM_X] = "x or dx", [SIM_W] = "w or dw"};
    return (sim_range){names[tensor], job->data[tensor],
                       (size_t)count_of(job->extent[tensor]) * sim_value_bytes(job->dtype)};
}

/* The algorithms that use tensor cores want every address at a multiple of 16 bytes. */
static void check_memory(const sim_convolution *job) {
    for (sim_tensor tensor = 0; tensor < SIM_TENSORS; tensor++) {
        sim_require_device(job->call, range_of(job, tensor), 16);
        sim_require_apart(job->call, range_of(job, tensor), job->workspace);
        if (tensor != job->result)
            sim_require_apart(job->call, range_of(job, job->result), range_of(job, tensor));
    }
    if (job->workspace.bytes)
        sim_require_device(job->call, job->workspace, 16);
}

/* Where in x an output pixel's tap lies; negative in the padding. */
static int64_t tap_place(const sim_convolution *job, int64_t pixel, int tap) {
    sim_extent x = job->extent[SIM_X], y = job->extent[SIM_Y], w = job->extent[SIM_W];
    if (job->flipped)
        tap = w.h * w.w - 1 - tap;
    int64_t row = pixel / y.w % y.h * job->stride[0] - job->pad[0] + (int64_t)(tap / w.w) * job->dilation[0];
    int64_t column = pixel % y.w * job->stride[1] - job->pad[1] + (int64_t)(tap % w.w) * job->dilation[1];
    if (row < 0 || row >= x.h || column < 0 || column >= x.w)
        return -1;
    return ((pixel / y.w / y.h * x.h + row) * x.w + column) * x.c;
}

/* Fills the patches from x, or adds them to it if x is the result. */
static void exchange(const sim_convolution *job, float *x, float *patches, int64_t first, int64_t pixels) {
    sim_extent w = job->extent[SIM_W];
    for (int64_t pixel = first; pixel < first + pixels; pixel++) {
        for (int tap = 0; tap < w.h * w.w; tap++, patches += w.c) {
            int64_t at = tap_place(job, pixel, tap);
            if (at < 0)
                memset(patches, 0, (size_t)w.c * sizeof *patches);
            else if (job->result != SIM_X)
                memcpy(patches, x + at, (size_t)w.c * sizeof *patches);
            else
                for (int channel = 0; channel < w.c; channel++)
                    x[at + channel] += patches[channel];
        }
    }
}

static void multiply(const sim_convolution *job, float *const dense[SIM_TENSORS]) {
    int64_t filters = job->extent[SIM_W].n, patch = count_of(job->extent[SIM_W]) / filters;
    int64_t all_pixels = count_of(job->extent[SIM_Y]) / filters;
    float *patches = sim_zeroed((size_t)(cairn_min(CHUNK_PIXELS, all_pixels) * patch) * sizeof *patches);
    for (int64_t first = 0; first < all_pixels; first += CHUNK_PIXELS) {
        int64_t pixels = cairn_min(CHUNK_PIXELS, all_pixels - first);
        float *y = dense[SIM_Y] + first * filters;
        if (job->result == SIM_X)
            sim_multiply("NN", pixels, patch, filters, y, dense[SIM_W], 0, patches);
        exchange(job, dense[SIM_X], patches, first, pixels);
        if (job->result == SIM_Y)
            sim_multiply("NT", pixels, filters, patch, patches, dense[SIM_W], 0, y);
        if (job->result == SIM_W)
            sim_multiply("TN", filters, patch, pixels, y, patches, 1, dense[SIM_W]);
    }
    free(patches);
}

/* The result's starts as zeros. */
static float *widen(const sim_convolution *job, sim_tensor tensor) {
    int64_t count = count_of(job->extent[tensor]);
    cairn_values values = {(void *)job->data[tensor], job->dtype};
    float *dense = sim_zeroed((size_t)count * sizeof *dense);
    for (int64_t i = 0; tensor != job->result && i < count; i++)
        dense[i] = sim_operand(values, i, job->rounding);
    return dense;
}

void sim_convolve(const void *convolution) {
    const sim_convolution *job = convolution;
    check_memory(job);
    sim_spoil(job->workspace);
    float *dense[] = {widen(job, SIM_Y), widen(job, SIM_X), widen(job, SIM_W)};
    multiply(job, dense);
    cairn_values result = {(void *)job->data[job->result], job->dtype};
    for (int64_t i = 0, count = count_of(job->extent[job->result]); i < count; i++) {
        float atomics = job->deterministic || sim_random() % 2 ? 1 : 1 + 0x1p-23F; /* they add in any order */
        sim_blend(result, i, job->alpha, dense[job->result][i] * atomics, job->beta);
    }
    for (sim_tensor tensor = 0; tensor < SIM_TENSORS; tensor++)
        free(dense[tensor]);
}
