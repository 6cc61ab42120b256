/* Bilinear reads of a map, [N, height, width, groups x depth], at points [N, queries, groups, points]. */
#pragma once

#include "kernels/math/pack.h"

typedef struct {
    cairn_values out, map, dy;
    const float *columns, *rows;
    int64_t height, width, groups, depth, queries, points;
    int64_t count, bands; /* of all points; and of the map's rows, for its gradient */
} cairn_read_args;

/* The four pixels around a point, as taps 0 to 3, by rows. */
typedef struct {
    int64_t left, top, first; /* the last is where tap 0 would lie in the map */
    float across, down;       /* the point's place among them, from 0 to 1 */
} cairn_cell;

#ifdef __CUDACC__
#define CAIRN_EACH_CORNER(tap) CAIRN_UNROLL for (int tap = 0; tap < 4; tap++)
#else
#define CAIRN_EACH_CORNER(tap) _Pragma("GCC unroll 4") for (int tap = 0; tap < 4; tap++)
#endif

/* Where a group's channels start in a sample's first pixel. */
CAIRN_SHARED int64_t cairn_group_start(const cairn_read_args *a, int64_t sample, int64_t group) {
    return (sample * a->height * a->width * a->groups + group) * a->depth;
}

/* A run is the points of one query and group. */
CAIRN_SHARED int64_t cairn_start_for_run(const cairn_read_args *a, int64_t run) {
    return cairn_group_start(a, run / (a->groups * a->queries), run % a->groups);
}

/* Any place that has no tap inside the map, NaN too, becomes one that an integer holds. */
CAIRN_SHARED float cairn_near_map(float place, int64_t size) {
    return place >= -1 && place < (float)size ? place : -2;
}

CAIRN_SHARED cairn_cell cairn_cell_of(const cairn_read_args *a, int64_t point, int64_t start) {
    float u = cairn_near_map(a->columns[point], a->width), v = cairn_near_map(a->rows[point], a->height);
    int64_t left = (int64_t)floorf(u), top = (int64_t)floorf(v);
    cairn_cell cell = {left, top, start + (top * a->width + left) * a->groups * a->depth, u - (float)left,
                       v - (float)top};
    return cell;
}

CAIRN_SHARED bool cairn_corner_within(const cairn_read_args *a, cairn_cell cell, int tap, int64_t top, int64_t bottom) {
    int64_t column = cell.left + tap % 2, row = cell.top + tap / 2;
    return column >= 0 && column < a->width && row >= top && row < bottom;
}

CAIRN_SHARED int64_t cairn_corner_at(const cairn_read_args *a, cairn_cell cell, int tap) {
    return cell.first + (tap / 2 * a->width + tap % 2) * a->groups * a->depth;
}

CAIRN_SHARED float cairn_share(float place, int side) {
    return side ? place : 1 - place;
}

CAIRN_SHARED float cairn_corner_weight(cairn_cell cell, int tap) {
    return cairn_share(cell.across, tap % 2) * cairn_share(cell.down, tap / 2);
}

/* The loop's rows are the runs, and its columns a group's channels. */
CAIRN_SHARED void cairn_read_item(const cairn_read_args *a, cairn_item item) {
    int64_t start = cairn_start_for_run(a, item.row) + item.column;
    for (int64_t point = item.row * a->points; point < (item.row + 1) * a->points; point++) {
        cairn_cell cell = cairn_cell_of(a, point, start);
        cairn_pack sum = cairn_splat(0);
        CAIRN_EACH_CORNER(tap)
            if (cairn_corner_within(a, cell, tap, 0, a->height))
                cairn_add_scaled(&sum, cairn_corner_weight(cell, tap),
                                 cairn_load(a->map, cairn_corner_at(a, cell, tap), item.count));
        cairn_store(a->out, point * a->depth + item.column, item.count, sum);
    }
}

/* The result is all columns' gradients, and then all rows'. */
CAIRN_SHARED void cairn_place_grad(const cairn_read_args *a, int64_t point, cairn_cell cell) {
    cairn_pack across = cairn_splat(0), down = cairn_splat(0);
    for (int64_t channel = 0; channel < a->depth; channel += CAIRN_LANES) {
        int count = cairn_lanes_in(a->depth - channel);
        cairn_pack dy = cairn_load(a->dy, point * a->depth + channel, count);
        CAIRN_EACH_CORNER(tap) {
            cairn_pack products = cairn_splat(0);
            if (cairn_corner_within(a, cell, tap, 0, a->height))
                cairn_add_product(&products, dy, cairn_load(a->map, cairn_corner_at(a, cell, tap) + channel, count));
            cairn_add_scaled(&across, (tap % 2 ? 1.0F : -1.0F) * cairn_share(cell.down, tap / 2), products);
            cairn_add_scaled(&down, (tap / 2 ? 1.0F : -1.0F) * cairn_share(cell.across, tap % 2), products);
        }
    }
    cairn_set(a->out, point, cairn_sum_lanes(across));
    cairn_set(a->out, a->count + point, cairn_sum_lanes(down));
}

/* An item is a run. */
CAIRN_SHARED void cairn_read_place_grad_item(const cairn_read_args *a, cairn_item item) {
    int64_t start = cairn_start_for_run(a, item.row);
    for (int64_t point = item.row * a->points; point < (item.row + 1) * a->points; point++) {
        cairn_cell cell = cairn_cell_of(a, point, start);
        if (cell.left >= -1 && cell.top >= -1) {
            cairn_place_grad(a, point, cell);
        } else {
            cairn_set(a->out, point, 0);
            cairn_set(a->out, a->count + point, 0);
        }
    }
}

CAIRN_SHARED void cairn_return_point(const cairn_read_args *a, int64_t point, cairn_cell cell, int64_t top,
                                     int64_t bottom) {
    for (int64_t channel = 0; channel < a->depth; channel += CAIRN_LANES) {
        int count = cairn_lanes_in(a->depth - channel);
        cairn_pack dy = cairn_load(a->dy, point * a->depth + channel, count);
        CAIRN_EACH_CORNER(tap)
            if (cairn_corner_within(a, cell, tap, top, bottom)) {
                cairn_pack sum = cairn_load(a->out, cairn_corner_at(a, cell, tap) + channel, count);
                cairn_add_scaled(&sum, cairn_corner_weight(cell, tap), dy);
                cairn_store(a->out, cairn_corner_at(a, cell, tap) + channel, count, sum);
            }
    }
}

/* Adds to a map of zeros. An item owns one group's channels in one band of a sample's rows, and goes through all of
 * that group's points in order, so the sums do not depend on the bands. */
CAIRN_SHARED void cairn_read_map_grad_item(const cairn_read_args *a, cairn_item item) {
    int64_t band = item.row % a->bands, group = item.row / a->bands % a->groups;
    int64_t sample = item.row / (a->bands * a->groups), start = cairn_group_start(a, sample, group);
    int64_t top = a->height * band / a->bands, bottom = a->height * (band + 1) / a->bands;
    for (int64_t query = 0; query < a->queries; query++) {
        int64_t first = ((sample * a->queries + query) * a->groups + group) * a->points;
        for (int64_t point = first; point < first + a->points; point++)
            if (a->rows[point] > (float)(top - 1) && a->rows[point] < (float)bottom)
                cairn_return_point(a, point, cairn_cell_of(a, point, start), top, bottom);
    }
}
