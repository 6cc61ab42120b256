/* The work around a convolution that a library leaves undone. */
#pragma once

#include "kernels/math/pointwise.h"

/* out = activation(x + bias + residual), with a row for each pixel and a column for each channel. Bias and residual may
 * be absent, and `out` may be x or the residual. */
typedef struct {
    cairn_values out, x, bias, residual;
    int64_t channels;
    cairn_activation activation;
} cairn_conv_finish_args;

CAIRN_SHARED void cairn_conv_finish_item(const cairn_conv_finish_args *a, cairn_item item) {
    int64_t at = item.row * a->channels + item.column;
    cairn_pack y = cairn_load(a->x, at, item.count), bias = cairn_load_or(a->bias, item.column, item.count, 0);
    cairn_pack residual = cairn_load_or(a->residual, at, item.count, 0);
    CAIRN_EACH_LANE(i)
        y.at[i] += bias.at[i] + residual.at[i];
    cairn_store(a->out, at, item.count, cairn_activated(a->activation, y));
}

/* Where a weight's element (row, column, tap) lies. A negative `tap` runs backwards from `first`. */
typedef struct {
    cairn_values values;
    int64_t first, row, column, tap;
} cairn_weight_layout;

/* Copies a weight to another layout. Rows and columns are its output and input channels, in either order. */
typedef struct {
    cairn_weight_layout to, from;
    int64_t taps;
} cairn_move_taps_args;

CAIRN_SHARED int64_t cairn_tap_at(const cairn_weight_layout *layout, cairn_item item, int64_t tap) {
    return layout->first + item.row * layout->row + item.column * layout->column + tap * layout->tap;
}

CAIRN_SHARED void cairn_move_taps_item(const cairn_move_taps_args *a, cairn_item item) {
    for (int64_t tap = 0; tap < a->taps; tap++)
        cairn_set(a->to.values, cairn_tap_at(&a->to, item, tap),
                  cairn_get(a->from.values, cairn_tap_at(&a->from, item, tap)));
}
