#include "kernels/per_axis.h"

#include "kernels/cpu/parallel.h"

#include <string.h>
#include <sys/param.h>

static cairn_axis_split split_of(const cairn_call *call) {
    return cairn_split_at(call->node->in[0], *(const int *)call->node->attrs);
}

/* The axis is the last one: each item is a row across it. */
CAIRN_VECTORISED static void affine_rows(const void *context, int64_t begin, int64_t end) {
    const cairn_call *call = context;
    const float *gain = call->in[1], *shift = call->in[2];
    int64_t size = split_of(call).size;
    for (int64_t row = begin; row < end; row++) {
        const float *x = (const float *)call->in[0] + row * size;
        float *y = (float *)call->out + row * size;
#pragma omp simd
        for (int64_t i = 0; i < size; i++)
            y[i] = x[i] * gain[i] + (shift ? shift[i] : 0);
    }
}

/* Any other axis: each item is a run of values that share one gain. */
CAIRN_VECTORISED static void affine_runs(const void *context, int64_t begin, int64_t end) {
    const cairn_call *call = context;
    const float *x = call->in[0], *gains = call->in[1], *shifts = call->in[2];
    float *y = call->out;
    cairn_axis_split split = split_of(call);
    for (int64_t run = begin; run < end; run++) {
        float gain = gains[run % split.size], shift = shifts ? shifts[run % split.size] : 0;
#pragma omp simd
        for (int64_t i = run * split.inner; i < (run + 1) * split.inner; i++)
            y[i] = x[i] * gain + shift;
    }
}

static void affine_run(const cairn_call *call) {
    cairn_axis_split split = split_of(call);
    if (split.inner == 1)
        cairn_parallel_for(split.outer, split.size, affine_rows, call);
    else
        cairn_parallel_for(split.outer * split.size, split.inner, affine_runs, call);
}

const cairn_kernel cairn_axis_affine_cpu = {.run = affine_run};

/* Sums are taken in double, over blocks and lanes that depend on neither the threads nor the instruction set. The
 * scratch memory holds one row of sums for each block of the outer axes. */
enum { BLOCK_ROWS = 256, LANES = 16 };

static int64_t block_count(const cairn_call *call) {
    return howmany(split_of(call).outer, BLOCK_ROWS);
}

static bool dot_prepare(cairn_call *call, cairn_arena *arena) {
    (void)arena;
    call->scratch_bytes = (size_t)(block_count(call) * split_of(call).size) * sizeof(double);
    return true;
}

static inline void add_products(double *restrict sums, const float *a, const float *b, int64_t at, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        sums[i] += b ? (double)a[at + i] * b[at + i] : a[at + i];
}

/* The axis is the last one: each item is a block. */
CAIRN_VECTORISED static void dot_rows(const void *context, int64_t begin, int64_t end) {
    const cairn_call *call = context;
    cairn_axis_split split = split_of(call);
    for (int64_t block = begin; block < end; block++) {
        double *sums = memset((double *)call->scratch + block * split.size, 0, (size_t)split.size * sizeof(double));
        for (int64_t row = block * BLOCK_ROWS; row < MIN((block + 1) * BLOCK_ROWS, split.outer); row++)
            add_products(sums, call->in[0], call->in[1], row * split.size, split.size);
    }
}

/* Any other axis: each item is one sum of a block. */
CAIRN_VECTORISED static void dot_runs(const void *context, int64_t begin, int64_t end) {
    const cairn_call *call = context;
    cairn_axis_split split = split_of(call);
    for (int64_t item = begin; item < end; item++) {
        double lanes[LANES] = {0}, sum = 0;
        int64_t block = item / split.size, index = item % split.size;
        for (int64_t row = block * BLOCK_ROWS; row < MIN((block + 1) * BLOCK_ROWS, split.outer); row++) {
            int64_t at = (row * split.size + index) * split.inner, stop = at + split.inner;
            for (; at + LANES <= stop; at += LANES)
                add_products(lanes, call->in[0], call->in[1], at, LANES);
            add_products(lanes, call->in[0], call->in[1], at, stop - at);
        }
        for (int lane = 0; lane < LANES; lane++)
            sum += lanes[lane];
        ((double *)call->scratch)[item] = sum;
    }
}

static void dot_run(const cairn_call *call) {
    cairn_axis_split split = split_of(call);
    int64_t blocks = block_count(call), rows = MIN(split.outer, BLOCK_ROWS);
    if (split.inner == 1)
        cairn_parallel_for(blocks, rows * split.size, dot_rows, call);
    else
        cairn_parallel_for(blocks * split.size, rows * split.inner, dot_runs, call);

    double *sums = call->scratch;
    for (int64_t block = 1; block < blocks; block++)
        for (int64_t i = 0; i < split.size; i++)
            sums[i] += sums[block * split.size + i];
    for (int64_t i = 0; i < split.size; i++)
        ((float *)call->out)[i] = (float)sums[i];
}

const cairn_kernel cairn_axis_dot_cpu = {.prepare = dot_prepare, .run = dot_run};
