/* Scaling along one axis, and summing onto one. */
#pragma once

#include "kernels/math/sums.h"

/* The rows are the runs of `width` values behind the axis, or, for the last axis, along it. */
typedef struct {
    cairn_values out, x, gain, shift;
    int64_t width, size;
    bool last_axis;
} cairn_affine_args;

CAIRN_SHARED cairn_pack cairn_along_axis(const cairn_affine_args *a, cairn_values vector, cairn_item item) {
    if (a->last_axis)
        return cairn_load_or(vector, item.column, item.count, 0);
    return cairn_splat(vector.data ? cairn_get(vector, item.row % a->size) : 0);
}

CAIRN_SHARED void cairn_axis_affine_item(const cairn_affine_args *a, cairn_item item) {
    int64_t at = item.row * a->width + item.column;
    cairn_pack y = cairn_load(a->x, at, item.count);
    cairn_pack gain = cairn_along_axis(a, a->gain, item), shift = cairn_along_axis(a, a->shift, item);
    CAIRN_EACH_LANE(i)
        y.at[i] = y.at[i] * gain.at[i] + shift.at[i];
    cairn_store(a->out, at, item.count, y);
}

/* The operands are [outer, size, length]. Each run of `length` is cut into rows of `width`, and those into `blocks`.
 * The loop's rows are the rows of the sums: [size, outer, blocks]. */
typedef struct {
    double *sums;
    cairn_values a, b;
    int64_t outer, size, length, width, blocks;
} cairn_products_args;

CAIRN_SHARED void cairn_sum_products_item(const cairn_products_args *a, cairn_item item) {
    int64_t run = item.row / a->blocks, block = CAIRN_SUM_ROWS * a->width;
    int64_t start = (run % a->outer * a->size + run / a->outer) * a->length;
    int64_t begin = start + item.row % a->blocks * block, end = cairn_min(begin + block, start + a->length);
    cairn_store_sums(a->sums + item.row * a->width + item.column, item.count,
                     cairn_sum_rows(a->a, a->b, begin, end, a->width, item));
}
