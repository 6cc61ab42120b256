/* Softmax as an op of its own, in float32. An item is a row. */
#pragma once

#include "kernels/math/padding.h"

typedef struct {
    cairn_values out;
    const float *x, *dy; /* for the gradient, x is the softmax's result */
} cairn_row_softmax_args;

CAIRN_SHARED cairn_pack cairn_row_weights(const float *row, int64_t at, int64_t length, float top) {
    cairn_pack weights = cairn_load_real(row, at, length, -INFINITY);
    CAIRN_EACH_LANE(i)
        weights.at[i] = cairn_weight(weights.at[i] - top, 1);
    return weights;
}

CAIRN_SHARED float cairn_sum_row_weights(const float *row, int64_t length, float top) {
    cairn_pack sums = cairn_splat(0);
    for (int64_t at = 0; at < length; at += CAIRN_LANES)
        cairn_add_scaled(&sums, 1, cairn_row_weights(row, at, length, top));
    return cairn_sum_lanes(sums);
}

CAIRN_SHARED void cairn_row_softmax_item(const cairn_row_softmax_args *a, cairn_item item) {
    int64_t length = item.count, start = item.row * length;
    float top = cairn_largest_in_row(a->x + start, length);
    float factor = 1 / cairn_sum_row_weights(a->x + start, length, top);
    for (int64_t at = 0; at < length; at += CAIRN_LANES) {
        cairn_pack weights = cairn_splat(0);
        cairn_add_scaled(&weights, factor, cairn_row_weights(a->x + start, at, length, top));
        cairn_store(a->out, start + at, cairn_lanes_in(length - at), weights);
    }
}

/* y (dy - y . dy) */
CAIRN_SHARED void cairn_row_softmax_grad_item(const cairn_row_softmax_args *a, cairn_item item) {
    int64_t length = item.count, start = item.row * length;
    const float *y = a->x + start, *dy = a->dy + start;
    cairn_pack products = cairn_splat(0);
    for (int64_t at = 0; at < length; at += CAIRN_LANES)
        cairn_add_product(&products, cairn_load_real(y, at, length, 0), cairn_load_real(dy, at, length, 0));
    float mean = cairn_sum_lanes(products);
    for (int64_t at = 0; at < length; at += CAIRN_LANES) {
        cairn_pack dx = cairn_load_real(dy, at, length, 0), weights = cairn_load_real(y, at, length, 0);
        CAIRN_EACH_LANE(i)
            dx.at[i] = weights.at[i] * (dx.at[i] - mean);
        cairn_store(a->out, start + at, cairn_lanes_in(length - at), dx);
    }
}
