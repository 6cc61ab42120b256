/* A panel of a linear layer. Its weights are packed just before they are used, into memory that stays in the cache. */
#pragma once

#include "kernels/cpu/tiled/strips.h"

enum { LINE_FLOATS = CAIRN_CACHE_LINE / sizeof(float) };

/* Meanwhile it fetches the next group's rows, and `later`, a row of the weights that will be packed next. */
static UNCHECKED void multiply_rows(strip *sums, bool first, row_group x, int64_t pitch, const strip *weights,
                                    int64_t depth, const float *later) {
    strip held[GROUP_ROWS];
    EACH(i, GROUP_ROWS)
        EACH(j, MOST_PACKS)
            held[i].at[j] = first ? (cairn_lanes){0} : sums[i].at[j];
    for (int64_t k = 0; k < depth; k += LINE_FLOATS) {
        __builtin_prefetch(later + k, 0, 2);
        EACH(i, GROUP_ROWS)
            __builtin_prefetch(x.at[i] + GROUP_ROWS * pitch + k, 0, 2);
        add_products(held, x, 1, weights, k, k + LINE_FLOATS);
    }
    EACH(i, GROUP_ROWS)
        EACH(j, MOST_PACKS)
            sums[i].at[j] = held[i].at[j];
}

static void fetch_results(const cairn_dense_panel *d, int64_t first, int64_t end) {
    for (int64_t row = first; row < end; row++)
        for (int64_t at = row * d->out; at < row * d->out + d->columns; at += LINE_FLOATS)
            __builtin_prefetch((d->finish.residual ? d->finish.residual : d->y) + at, 0, 2);
}

static void finish_rows(cairn_dense_panel d, const strip *sums, int64_t first, int64_t end) {
    for (int64_t column = 0; column < d.columns; column += CAIRN_LANES) {
        int count = cairn_lanes_in(d.columns - column);
        cairn_lanes gain = d.gain ? load_lanes(d.gain + column, count) : cairn_splat(1).at;
        cairn_lanes bias = d.finish.bias ? load_lanes(d.finish.bias + column, count) : (cairn_lanes){0};
        for (int64_t row = first; row < end; row++) {
            cairn_pack y = {sums[row - first].at[column / CAIRN_LANES] * gain + bias};
            if (d.gelu)
                CAIRN_EACH_LANE(i)
                    y.at[i] *= cairn_normal_below(y.at[i]);
            finish_pixel(d.y, row * d.out + column, count, y, d.finish);
        }
    }
}

static void dense(const cairn_dense_panel *d) {
    strip *weights = (strip *)d->scratch, *partial_sums = weights + CAIRN_DENSE_DEPTH;
    for (int64_t k = 0; k < d->in; k += CAIRN_DENSE_DEPTH) {
        int64_t depth = cairn_min(d->in - k, CAIRN_DENSE_DEPTH);
        bool last = k + depth == d->in;
        const float *later = d->weight + (last ? STRIP_COLUMNS * d->in : k + depth);
        rows_to_strips(weights, d->weight + k, d->in, d->columns, depth);
        for (int64_t row = 0; row < d->rows; row += GROUP_ROWS) {
            int64_t end = cairn_min(row + GROUP_ROWS, d->rows);
            strip *sums = partial_sums + (depth == d->in ? 0 : row);
            if (last)
                fetch_results(d, row, end);
            multiply_rows(sums, !k, group_at(d->x + row * d->in + k, d->in, d->rows - row), d->in, weights, depth,
                          later + cairn_min(row / GROUP_ROWS, STRIP_COLUMNS - 1) * d->in);
            if (last)
                finish_rows(*d, sums, row, end);
        }
    }
}
