/* Pooling, resizing and padding are one op: a sparse linear map of the rows, times one of the columns. Its gradient is
 * the same op with both maps transposed, so no item scatters. */
#pragma once

#include "kernels/math/pack.h"

typedef enum { CAIRN_AVERAGE, CAIRN_BILINEAR, CAIRN_NEAREST, CAIRN_REPEAT_EDGE } cairn_resample_kind;

/* The forward map along one axis, from `ins` positions to `outs`. */
typedef struct {
    cairn_resample_kind kind;
    int64_t ins, outs;
    int64_t size, stride, pad;    /* of an average's window. Repeating the edge uses only `pad`, the margin in front */
    int64_t slope, offset, steps; /* in a bilinear map, position `to` lies at (slope to + offset) / steps */
} cairn_axis_map;

typedef struct {
    int64_t begin, end;
} cairn_range;

CAIRN_SHARED cairn_range cairn_range_within(int64_t begin, int64_t end, int64_t size) {
    cairn_range range = {cairn_max(begin, 0), cairn_min(end, size)};
    return range;
}

CAIRN_SHARED int64_t cairn_divide_up(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

/* In steps. A position beyond the first or the last source lies on it. */
CAIRN_SHARED int64_t cairn_bilinear_place(const cairn_axis_map *map, int64_t to) {
    return cairn_min(cairn_max(map->slope * to + map->offset, 0), (map->ins - 1) * map->steps);
}

/* The positions that `to` reads. */
CAIRN_SHARED cairn_range cairn_sources(const cairn_axis_map *map, int64_t to) {
    if (map->kind == CAIRN_AVERAGE)
        return cairn_range_within(to * map->stride - map->pad, to * map->stride - map->pad + map->size, map->ins);
    if (map->kind == CAIRN_REPEAT_EDGE)
        return cairn_range_within(cairn_min(to - map->pad, map->ins - 1), cairn_max(to - map->pad, 0) + 1, map->ins);
    if (map->kind == CAIRN_NEAREST)
        return cairn_range_within(to * map->ins / map->outs, to * map->ins / map->outs + 1, map->ins);
    int64_t place = cairn_bilinear_place(map, to);
    return cairn_range_within(place / map->steps, cairn_divide_up(place, map->steps) + 1, map->ins);
}

/* The positions that read `from`. */
CAIRN_SHARED cairn_range cairn_readers(const cairn_axis_map *map, int64_t from) {
    int64_t padded = from + map->pad, last = map->ins - 1;
    if (map->kind == CAIRN_AVERAGE)
        return cairn_range_within(padded < map->size ? 0 : (padded - map->size) / map->stride + 1,
                                  padded / map->stride + 1, map->outs);
    if (map->kind == CAIRN_REPEAT_EDGE)
        return cairn_range_within(from ? padded : 0, from < last ? padded + 1 : map->outs, map->outs);
    if (map->kind == CAIRN_NEAREST)
        return cairn_range_within(cairn_divide_up(from * map->outs, map->ins),
                                  cairn_divide_up((from + 1) * map->outs, map->ins), map->outs);
    int64_t place = from * map->steps - map->offset;
    return cairn_range_within(from ? cairn_divide_up(place - map->steps + 1, map->slope) : 0,
                              from < last ? cairn_divide_up(place + map->steps, map->slope) : map->outs, map->outs);
}

/* For a pair of positions that the map joins. */
CAIRN_SHARED float cairn_map_weight(const cairn_axis_map *map, int64_t to, int64_t from) {
    if (map->kind != CAIRN_BILINEAR)
        return map->kind == CAIRN_AVERAGE ? 1 / (float)map->size : 1;
    int64_t distance = cairn_bilinear_place(map, to) - from * map->steps;
    return (float)(map->steps - cairn_max(distance, -distance)) / (float)map->steps;
}

/* The rows are the result's pixels, and the columns its channels. */
typedef struct {
    cairn_values out, x;
    cairn_axis_map rows, columns;
    int64_t channels;
    bool transposed;
} cairn_resample_args;

CAIRN_SHARED int64_t cairn_result_size(const cairn_axis_map *map, bool transposed) {
    return transposed ? map->ins : map->outs;
}

CAIRN_SHARED cairn_range cairn_taps(const cairn_axis_map *map, bool transposed, int64_t position) {
    return transposed ? cairn_readers(map, position) : cairn_sources(map, position);
}

CAIRN_SHARED float cairn_tap_weight(const cairn_axis_map *map, bool transposed, int64_t position, int64_t tap) {
    return transposed ? cairn_map_weight(map, tap, position) : cairn_map_weight(map, position, tap);
}

/* On the CPU, finding the taps costs more than a pack's arithmetic, so an item takes several packs. */
#ifdef __CUDACC__
enum { CAIRN_RESAMPLE_PACKS = 1 };
#else
enum { CAIRN_RESAMPLE_PACKS = 8 };
#endif

CAIRN_SHARED void cairn_resample_item(const cairn_resample_args *a, cairn_item item) {
    bool back = a->transposed;
    int64_t height = cairn_result_size(&a->rows, back), width = cairn_result_size(&a->columns, back);
    int64_t line = item.row / width, column = item.row % width, row = line % height;
    int64_t first_line = line / height * cairn_result_size(&a->rows, !back);
    cairn_range ys = cairn_taps(&a->rows, back, row), xs = cairn_taps(&a->columns, back, column);
    cairn_pack sums[CAIRN_RESAMPLE_PACKS];
    for (int k = 0; k < CAIRN_RESAMPLE_PACKS; k++)
        sums[k] = cairn_splat(0);
    for (int64_t y = ys.begin; y < ys.end; y++) {
        float row_weight = cairn_tap_weight(&a->rows, back, row, y);
        for (int64_t x = xs.begin; x < xs.end; x++) {
            float weight = row_weight * cairn_tap_weight(&a->columns, back, column, x);
            int64_t pixel = (first_line + y) * cairn_result_size(&a->columns, !back) + x;
            for (int k = 0, at = 0; k < CAIRN_RESAMPLE_PACKS && at < item.count; k++, at += CAIRN_LANES)
                cairn_add_scaled(
                    &sums[k], weight,
                    cairn_load(a->x, pixel * a->channels + item.column + at, cairn_lanes_in(item.count - at)));
        }
    }
    for (int k = 0, at = 0; k < CAIRN_RESAMPLE_PACKS && at < item.count; k++, at += CAIRN_LANES)
        cairn_store(a->out, item.row * a->channels + item.column + at, cairn_lanes_in(item.count - at), sums[k]);
}
