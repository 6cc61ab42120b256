/* Looking up stereo correlation. A pixel reads only its own row of the other view. */
#pragma once

#include "kernels/math/pack.h"

/* Where one pixel reads one level of the pyramid. All 2 radius + 1 taps share one fraction, so together they touch a
 * run of 2 radius + 2 cells. Tap t mixes cells t and t + 1 of the run. */
typedef struct {
    int64_t start;  /* the place of cell 0 in the pyramid; it may lie outside the level */
    int begin, end; /* the cells that lie inside it */
    float fraction;
} cairn_lookup_run;

CAIRN_SHARED int64_t cairn_pyramid_width(int64_t width, int levels) {
    int64_t total = 0;
    for (int level = 0; level < levels; level++)
        total += width >> level;
    return total;
}

CAIRN_SHARED cairn_lookup_run cairn_lookup_run_at(float column, int64_t width, int level, int radius) {
    float position = column / (float)(1 << level), whole = floorf(position);
    int64_t cells = 2 * radius + 2, level_width = width >> level;
    cairn_lookup_run run = {0, 0, 0, position - whole};
    if (!(whole > (float)-cells && whole < (float)(level_width + cells))) /* far outside, or not a number */
        return run;
    int64_t first = (int64_t)whole - radius;
    run.start = cairn_pyramid_width(width, level) + first;
    run.begin = first < 0 ? (int)-first : 0;
    run.end = (int)(level_width - first < cells ? level_width - first : cells);
    return run;
}

/* All is float32. `left` and `right` are the views' features, which stand in for a volume that is not stored. */
typedef struct {
    float *out;
    const float *shift, *volume, *left, *right, *dy;
    int64_t width, pyramid, channels;
    int levels, radius;
} cairn_lookup_args;

CAIRN_SHARED int cairn_lookup_taps(const cairn_lookup_args *a) {
    return 2 * a->radius + 1;
}

CAIRN_SHARED cairn_lookup_run cairn_pixel_run(const cairn_lookup_args *a, int64_t pixel, int level) {
    return cairn_lookup_run_at((float)(pixel % a->width) + a->shift[pixel], a->width, level, a->radius);
}

/* Where a cell's features start, among all rows of the right view's pyramid. */
CAIRN_SHARED int64_t cairn_right_features(const cairn_lookup_args *a, int64_t pixel, cairn_lookup_run run, int cell) {
    return (pixel / a->width * a->pyramid + run.start + cell) * a->channels;
}

CAIRN_SHARED float cairn_dot_product(const float *a, const float *b, int64_t length) {
    cairn_pack sum = cairn_splat(0);
    for (int64_t at = 0; at < length; at += CAIRN_LANES) {
        int count = cairn_lanes_in(length - at);
        cairn_add_product(&sum, cairn_load(cairn_floats_at(a), at, count), cairn_load(cairn_floats_at(b), at, count));
    }
    return cairn_sum_lanes(sum);
}

CAIRN_SHARED float cairn_lookup_cell(const cairn_lookup_args *a, int64_t pixel, cairn_lookup_run run, int cell) {
    if (cell < run.begin || cell >= run.end)
        return 0;
    if (a->volume)
        return a->volume[pixel * a->pyramid + run.start + cell];
    return cairn_dot_product(a->left + pixel * a->channels, a->right + cairn_right_features(a, pixel, run, cell),
                             a->channels);
}

CAIRN_SHARED float cairn_cell_grad(const cairn_lookup_args *a, int64_t pixel, int level, cairn_lookup_run run,
                                   int cell) {
    int taps = cairn_lookup_taps(a);
    const float *dy = a->dy + (pixel * a->levels + level) * taps;
    return (cell < taps ? dy[cell] * (1 - run.fraction) : 0) + (cell > 0 ? dy[cell - 1] * run.fraction : 0);
}

/* In these two, the rows are the pixels and the columns the levels. The gradient adds to `out`. */
CAIRN_SHARED void cairn_lookup_item(const cairn_lookup_args *a, cairn_item item) {
    cairn_lookup_run run = cairn_pixel_run(a, item.row, (int)item.column);
    float *out = a->out + (item.row * a->levels + item.column) * cairn_lookup_taps(a), before = 0;
    for (int cell = 0; cell <= cairn_lookup_taps(a); cell++) {
        float value = cairn_lookup_cell(a, item.row, run, cell);
        if (cell)
            out[cell - 1] = before * (1 - run.fraction) + value * run.fraction;
        before = value;
    }
}

CAIRN_SHARED void cairn_lookup_grad_item(const cairn_lookup_args *a, cairn_item item) {
    cairn_lookup_run run = cairn_pixel_run(a, item.row, (int)item.column);
    for (int cell = run.begin; cell < run.end; cell++)
        a->out[item.row * a->pyramid + run.start + cell] += cairn_cell_grad(a, item.row, (int)item.column, run, cell);
}

/* One row, whose columns are the pixels. A tap rises with the shift by the difference of its two cells. */
CAIRN_SHARED void cairn_lookup_shift_grad_item(const cairn_lookup_args *a, cairn_item item) {
    int taps = cairn_lookup_taps(a);
    float sum = 0;
    for (int level = 0; level < a->levels; level++) {
        cairn_lookup_run run = cairn_pixel_run(a, item.column, level);
        const float *dy = a->dy + (item.column * a->levels + level) * taps;
        for (int cell = run.begin; cell < run.end; cell++) {
            float weight = (cell > 0 ? dy[cell - 1] : 0) - (cell < taps ? dy[cell] : 0);
            sum += weight * cairn_lookup_cell(a, item.column, run, cell) / (float)(1 << level);
        }
    }
    a->out[item.column] = sum;
}

/* The gradient of one view's features is the other view's, weighted by the gradient of each cell. The columns are the
 * channels. Here the rows are the pixels. */
CAIRN_SHARED void cairn_lookup_left_grad_item(const cairn_lookup_args *a, cairn_item item) {
    cairn_pack sum = cairn_splat(0);
    for (int level = 0; level < a->levels; level++) {
        cairn_lookup_run run = cairn_pixel_run(a, item.row, level);
        for (int cell = run.begin; cell < run.end; cell++) {
            int64_t at = cairn_right_features(a, item.row, run, cell) + item.column;
            cairn_add_scaled(&sum, cairn_cell_grad(a, item.row, level, run, cell),
                             cairn_load(cairn_floats_at(a->right), at, item.count));
        }
    }
    cairn_store(cairn_floats_at(a->out), item.row * a->channels + item.column, item.count, sum);
}

/* It adds to `out`. A row is one level of one image row, so that no two items add to one place. */
CAIRN_SHARED void cairn_lookup_right_grad_item(const cairn_lookup_args *a, cairn_item item) {
    int level = (int)(item.row % a->levels);
    int64_t first = item.row / a->levels * a->width;
    for (int64_t pixel = first; pixel < first + a->width; pixel++) {
        cairn_lookup_run run = cairn_pixel_run(a, pixel, level);
        cairn_pack left = cairn_load(cairn_floats_at(a->left), pixel * a->channels + item.column, item.count);
        for (int cell = run.begin; cell < run.end; cell++) {
            int64_t at = cairn_right_features(a, pixel, run, cell) + item.column;
            cairn_pack sum = cairn_load(cairn_floats_at(a->out), at, item.count);
            cairn_add_scaled(&sum, cairn_cell_grad(a, pixel, level, run, cell), left);
            cairn_store(cairn_floats_at(a->out), at, item.count, sum);
        }
    }
}
