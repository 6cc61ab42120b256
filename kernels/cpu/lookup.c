#include "kernels/lookup.h"

#include "kernels/cpu/parallel.h"

#include <string.h>

/* The items of every kernel are image rows, since a pixel reads only its own row of the other view. */

enum { MAX_CELLS = 2 * CAIRN_MAX_LOOKUP_RADIUS + 2, LANES = 16 };

typedef struct {
    const float *shift;
    int64_t width, pyramid;
    int levels, radius, taps;
} geometry;

static geometry geometry_of(const cairn_call *call) {
    const nn_lookup_opts *opts = call->node->attrs;
    int64_t width = nn_dim(call->node->in[0], NN_COLUMNS);
    return (geometry){call->in[0],  width,        cairn_pyramid_width(width, opts->levels),
                      opts->levels, opts->radius, 2 * opts->radius + 1};
}

static inline cairn_lookup_run run_at(const geometry *g, int64_t pixel, int level) {
    return cairn_lookup_run_at((float)(pixel % g->width) + g->shift[pixel], g->width, level, g->radius);
}

static inline int64_t taps_at(const geometry *g, int64_t pixel, int level) {
    return (pixel * g->levels + level) * g->taps;
}

/* The place of a cell among all rows of the right view's pyramid. */
static inline int64_t right_pixel(const geometry *g, int64_t pixel, cairn_lookup_run run, int cell) {
    return pixel / g->width * g->pyramid + run.start + cell;
}

static void for_each_row(const cairn_call *call, cairn_range_task *task) {
    geometry g = geometry_of(call);
    cairn_parallel_for(nn_count(call->node->in[0]) / g.width, g.width * g.levels * g.taps, task, call);
}

/* Starts these rows of the result from `sum`, or from zero. */
static float *start_rows(const cairn_call *call, const float *sum, int64_t begin, int64_t end) {
    int64_t row = nn_dim(call->node, NN_COLUMNS) * nn_dim(call->node, NN_CHANNELS);
    size_t bytes = (size_t)((end - begin) * row) * sizeof(float);
    float *out = call->out;
    if (!sum)
        memset(out + begin * row, 0, bytes);
    else if (sum != out)
        memcpy(out + begin * row, sum + begin * row, bytes);
    return out;
}

static inline void write_taps(const geometry *g, cairn_lookup_run run, const float *cells, float *out) {
    for (int tap = 0; tap < g->taps; tap++)
        out[tap] = cairn_lookup_tap(run, cells, tap);
}

CAIRN_VECTORISED static void lookup_rows(const void *context, int64_t begin, int64_t end) {
    const cairn_call *call = context;
    const geometry g = geometry_of(call);
    const float *volume = call->in[1];
    for (int64_t pixel = begin * g.width; pixel < end * g.width; pixel++)
        for (int level = 0; level < g.levels; level++) {
            cairn_lookup_run run = run_at(&g, pixel, level);
            float cells[MAX_CELLS] = {0};
            for (int cell = run.begin; cell < run.end; cell++)
                cells[cell] = volume[pixel * g.pyramid + run.start + cell];
            write_taps(&g, run, cells, (float *)call->out + taps_at(&g, pixel, level));
        }
}

CAIRN_VECTORISED static void volume_grad_rows(const void *context, int64_t begin, int64_t end) {
    const cairn_call *call = context;
    const geometry g = geometry_of(call);
    float *sum = start_rows(call, call->in[2], begin, end);
    for (int64_t pixel = begin * g.width; pixel < end * g.width; pixel++)
        for (int level = 0; level < g.levels; level++) {
            cairn_lookup_run run = run_at(&g, pixel, level);
            const float *dy = (const float *)call->in[1] + taps_at(&g, pixel, level);
            for (int cell = run.begin; cell < run.end; cell++)
                sum[pixel * g.pyramid + run.start + cell] += cairn_lookup_cell_grad(run, dy, g.taps, cell);
        }
}

static inline float dot(const float *a, const float *b, int64_t count) {
    float sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(LANES)
    for (int64_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

CAIRN_VECTORISED static void products_rows(const void *context, int64_t begin, int64_t end) {
    const cairn_call *call = context;
    const geometry g = geometry_of(call);
    const float *left = call->in[1], *right = call->in[2];
    int64_t channels = nn_dim(call->node->in[1], NN_CHANNELS);
    for (int64_t pixel = begin * g.width; pixel < end * g.width; pixel++)
        for (int level = 0; level < g.levels; level++) {
            cairn_lookup_run run = run_at(&g, pixel, level);
            float cells[MAX_CELLS] = {0};
            for (int cell = run.begin; cell < run.end; cell++)
                cells[cell] =
                    dot(left + pixel * channels, right + right_pixel(&g, pixel, run, cell) * channels, channels);
            write_taps(&g, run, cells, (float *)call->out + taps_at(&g, pixel, level));
        }
}

static inline void add_scaled(float *restrict sum, const float *restrict term, float scale, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        sum[i] += scale * term[i];
}

/* The gradient of one view's features is the other view's, weighted by the gradient of each cell. */
CAIRN_VECTORISED static void features_grad_rows(const cairn_call *call, bool of_left, int64_t begin, int64_t end) {
    const geometry g = geometry_of(call);
    const float *other = call->in[2];
    float *sum = start_rows(call, NULL, begin, end);
    int64_t channels = nn_dim(call->node, NN_CHANNELS);
    for (int64_t pixel = begin * g.width; pixel < end * g.width; pixel++)
        for (int level = 0; level < g.levels; level++) {
            cairn_lookup_run run = run_at(&g, pixel, level);
            const float *dy = (const float *)call->in[1] + taps_at(&g, pixel, level);
            for (int cell = run.begin; cell < run.end; cell++) {
                int64_t left = pixel * channels, right = right_pixel(&g, pixel, run, cell) * channels;
                add_scaled(sum + (of_left ? left : right), other + (of_left ? right : left),
                           cairn_lookup_cell_grad(run, dy, g.taps, cell), channels);
            }
        }
}

static void left_grad_rows(const void *call, int64_t begin, int64_t end) {
    features_grad_rows(call, true, begin, end);
}

static void right_grad_rows(const void *call, int64_t begin, int64_t end) {
    features_grad_rows(call, false, begin, end);
}

#define DEFINE_KERNEL(name, rows)                                                                                      \
    static void name##_run(const cairn_call *call) {                                                                   \
        for_each_row(call, rows);                                                                                      \
    }                                                                                                                  \
    const cairn_kernel cairn_##name##_cpu = {.run = name##_run}

DEFINE_KERNEL(lookup, lookup_rows);
DEFINE_KERNEL(lookup_grad, volume_grad_rows);
DEFINE_KERNEL(lookup_products, products_rows);
DEFINE_KERNEL(lookup_left_grad, left_grad_rows);
DEFINE_KERNEL(lookup_right_grad, right_grad_rows);
