/* Bicubic resizing. The rows are the result's pixels, and the columns its channels. */
#pragma once

#include "kernels/math/pack.h"

enum { CAIRN_CUBIC_TAPS = 4 };

typedef struct {
    int64_t ins, outs;
    double step; /* from one position of the result to the next, in those of the operand */
} cairn_cubic_axis;

typedef struct {
    cairn_values out, x;
    cairn_cubic_axis rows, columns;
    int64_t channels;
} cairn_bicubic_args;

/* Keys's kernel, with PyTorch's a. */
CAIRN_SHARED float cairn_cubic_weight(float distance) {
    const float a = -0.75F, d = fabsf(distance);
    return d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : a * (((d - 5) * d + 8) * d - 4);
}

typedef struct {
    int64_t at[CAIRN_CUBIC_TAPS];
    float weight[CAIRN_CUBIC_TAPS];
} cairn_cubic_taps;

/* A tap beyond the edge lies on it. */
CAIRN_SHARED cairn_cubic_taps cairn_cubic_taps_of(const cairn_cubic_axis *axis, int64_t to) {
    double place = ((double)to + 0.5) * axis->step - 0.5;
    int64_t first = (int64_t)(place + 1) - 2; /* the sum is positive, so the cast rounds down */
    cairn_cubic_taps taps;
    CAIRN_UNROLL_EVERYWHERE
    for (int i = 0; i < CAIRN_CUBIC_TAPS; i++) {
        taps.at[i] = cairn_min(cairn_max(first + i, 0), axis->ins - 1);
        taps.weight[i] = cairn_cubic_weight((float)(place - (double)(first + i)));
    }
    return taps;
}

CAIRN_SHARED void cairn_bicubic_item(const cairn_bicubic_args *a, cairn_item item) {
    int64_t line = item.row / a->columns.outs, first_line = line / a->rows.outs * a->rows.ins;
    cairn_cubic_taps ys = cairn_cubic_taps_of(&a->rows, line % a->rows.outs);
    cairn_cubic_taps xs = cairn_cubic_taps_of(&a->columns, item.row % a->columns.outs);
    cairn_pack sum = cairn_splat(0);
    CAIRN_UNROLL
    for (int y = 0; y < CAIRN_CUBIC_TAPS; y++) {
        CAIRN_UNROLL
        for (int x = 0; x < CAIRN_CUBIC_TAPS; x++) {
            int64_t pixel = (first_line + ys.at[y]) * a->columns.ins + xs.at[x];
            cairn_add_scaled(&sum, ys.weight[y] * xs.weight[x],
                             cairn_load(a->x, pixel * a->channels + item.column, item.count));
        }
    }
    cairn_store(a->out, item.row * a->channels + item.column, item.count, sum);
}
