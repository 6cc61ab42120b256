/* The largest value of each window. The columns of both loops are channels. */
#pragma once

#include "kernels/math/resample.h"

typedef struct {
    cairn_values out, x, dy;
    cairn_axis_map rows, columns; /* as an average's */
    int64_t channels;
} cairn_max_pool_args;

CAIRN_SHARED cairn_pack cairn_pooled_pixel(const cairn_max_pool_args *a, int64_t sample, int64_t y, int64_t x,
                                           cairn_item item) {
    return cairn_load(a->x, ((sample * a->rows.ins + y) * a->columns.ins + x) * a->channels + item.column, item.count);
}

/* The rows are the result's pixels. NaN wins, as in PyTorch. */
CAIRN_SHARED void cairn_max_pool_item(const cairn_max_pool_args *a, cairn_item item) {
    int64_t line = item.row / a->columns.outs;
    cairn_range ys = cairn_sources(&a->rows, line % a->rows.outs);
    cairn_range xs = cairn_sources(&a->columns, item.row % a->columns.outs);
    cairn_pack best = cairn_splat(-INFINITY);
    for (int64_t y = ys.begin; y < ys.end; y++)
        for (int64_t x = xs.begin; x < xs.end; x++) {
            cairn_pack value = cairn_pooled_pixel(a, line / a->rows.outs, y, x, item);
            CAIRN_EACH_LANE(i)
                best.at[i] = value.at[i] > best.at[i] || isnan(value.at[i]) ? value.at[i] : best.at[i];
        }
    cairn_store(a->out, item.row * a->channels + item.column, item.count, best);
}

/* A window's gradient where the item's pixel is the first of its largest, and otherwise 0. */
CAIRN_SHARED cairn_pack cairn_gradient_won(const cairn_max_pool_args *a, int64_t sample, int64_t row, int64_t column,
                                           cairn_item item) {
    int64_t window = (sample * a->rows.outs + row) * a->columns.outs + column;
    cairn_pack won = cairn_load(a->dy, window * a->channels + item.column, item.count);
    cairn_pack own = cairn_load(a->x, item.row * a->channels + item.column, item.count);
    cairn_range ys = cairn_sources(&a->rows, row), xs = cairn_sources(&a->columns, column);
    for (int64_t y = ys.begin; y < ys.end; y++)
        for (int64_t x = xs.begin; x < xs.end; x++) {
            cairn_pack rival = cairn_pooled_pixel(a, sample, y, x, item);
            bool earlier = (sample * a->rows.ins + y) * a->columns.ins + x < item.row;
            CAIRN_EACH_LANE(i)
                won.at[i] = rival.at[i] > own.at[i] || (earlier && rival.at[i] == own.at[i]) ? 0 : won.at[i];
        }
    return won;
}

/* The rows are the input's pixels. */
CAIRN_SHARED void cairn_max_pool_grad_item(const cairn_max_pool_args *a, cairn_item item) {
    int64_t line = item.row / a->columns.ins;
    cairn_range rows = cairn_readers(&a->rows, line % a->rows.ins);
    cairn_range columns = cairn_readers(&a->columns, item.row % a->columns.ins);
    cairn_pack sum = cairn_splat(0);
    for (int64_t row = rows.begin; row < rows.end; row++)
        for (int64_t column = columns.begin; column < columns.end; column++)
            cairn_add_scaled(&sum, 1, cairn_gradient_won(a, line / a->rows.ins, row, column, item));
    cairn_store(a->out, item.row * a->channels + item.column, item.count, sum);
}
