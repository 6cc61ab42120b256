/* The steps that move tiles and weights to the points and back. */
#pragma once

#include "kernels/cpu/winograd/transforms.h"

/* The pixels of a square that lie within a map. */
typedef struct {
    int64_t first, row_step, channels; /* in floats */
    int top, bottom, left, right;
    bool whole;
} square_place;

INLINE square_place place_of(const cairn_map *map, cairn_corner corner, int side) {
    square_place s = {
        .first = ((corner.sample * map->height + corner.row) * map->width + corner.column) * map->channels,
        .row_step = map->width * map->channels,
        .channels = map->channels,
        .top = (int)cairn_max(-corner.row, 0),
        .bottom = (int)cairn_min(map->height - corner.row, side),
        .left = (int)cairn_max(-corner.column, 0),
        .right = (int)cairn_min(map->width - corner.column, side),
    };
    s.whole = s.bottom - s.top == side && s.right - s.left == side;
    return s;
}

INLINE bool is_inside(square_place s, int i, int j) {
    return i >= s.top && i < s.bottom && j >= s.left && j < s.right;
}

INLINE int64_t pixel_at(square_place s, int i, int j) {
    return s.first + i * s.row_step + j * s.channels;
}

INLINE cairn_lanes load_lanes(const float *from, int64_t at, int count) {
    return cairn_load(cairn_floats_at(from), at, count).at;
}

/* Each caller has a copy for whole packs of whole squares, in which no test is left. */

INLINE void read_pack(line_transform *transform, int side, cairn_planes to, const float *from, square_place s,
                      int64_t channel, int count, bool whole) {
    cairn_lanes square[CAIRN_POINTS];
    EACH(i, side)
        EACH(j, side)
            square[i * side + j] =
                whole || is_inside(s, i, j) ? load_lanes(from, pixel_at(s, i, j) + channel, count) : (cairn_lanes){0};
    store_points(transform, side, square, to.at + channel / CAIRN_LANES * to.pack, to.point);
}

INLINE void read_square(line_transform *transform, int side, cairn_planes to, const cairn_map *from,
                        cairn_corner corner) {
    square_place s = place_of(from, corner, side);
    int64_t channel = 0;
    for (; s.whole && channel + CAIRN_LANES <= s.channels; channel += CAIRN_LANES)
        read_pack(transform, side, to, from->at, s, channel, CAIRN_LANES, true);
    for (; channel + CAIRN_LANES <= s.channels; channel += CAIRN_LANES)
        read_pack(transform, side, to, from->at, s, channel, CAIRN_LANES, false);
    if (channel < s.channels)
        read_pack(transform, side, to, from->at, s, channel, (int)(s.channels - channel), false);
}

static void from_window(cairn_planes to, const cairn_map *from, cairn_corner corner) {
    read_square(window_to_points, CAIRN_WINDOW, to, from, corner);
}

static void from_tile(cairn_planes to, const cairn_map *from, cairn_corner corner) {
    read_square(tile_to_points, CAIRN_TILE, to, from, corner);
}

INLINE void finish_pixel(float *to, int64_t at, int count, cairn_pack y, cairn_finish finish) {
    if (finish.residual)
        y.at += load_lanes(finish.residual, at, count);
    y = cairn_activated(finish.activation, y);
    if (finish.gate) {
        cairn_lanes gate = load_lanes(finish.gate, at, count);
        CAIRN_EACH_LANE(i)
            y.at[i] = gate[i] > 0 ? y.at[i] : 0;
    }
    cairn_store(cairn_floats_at(to), at, count, y);
}

INLINE void write_pack(float *to, square_place s, cairn_planes from, cairn_finish finish, int64_t channel, int count) {
    cairn_lanes tile[CAIRN_TILE * CAIRN_TILE];
    cairn_lanes bias = cairn_load_or(cairn_floats_at(finish.bias), channel, count, 0).at;
    load_points(points_to_tile, CAIRN_TILE, tile, from.at + channel / CAIRN_LANES * from.pack, from.point);
    for (int i = 0; i < s.bottom; i++)
        for (int j = 0; j < s.right; j++)
            finish_pixel(to, pixel_at(s, i, j) + channel, count, (cairn_pack){tile[i * CAIRN_TILE + j] + bias}, finish);
}

static void to_tile(const cairn_map *to, cairn_corner corner, cairn_planes from, const cairn_finish *finish) {
    square_place s = place_of(to, corner, CAIRN_TILE);
    int64_t channel = 0;
    for (; channel + CAIRN_LANES <= s.channels; channel += CAIRN_LANES)
        write_pack(to->at, s, from, *finish, channel, CAIRN_LANES);
    if (channel < s.channels)
        write_pack(to->at, s, from, *finish, channel, (int)(s.channels - channel));
}

enum { SIDE = 3, TAPS = SIDE * SIDE };

static void from_taps(cairn_planes to, const cairn_filter *from, int64_t pack) {
    const cairn_filter w = *from;
    int count = cairn_lanes_in(w.columns - pack * CAIRN_LANES);
    cairn_lanes taps[TAPS] = {0};
    for (int64_t row = 0; row < w.rows; row++) {
        for (int lane = 0; lane < count; lane++)
            EACH(tap, TAPS)
                ((float *)&taps[tap])[lane] = w.at[row * w.row + (pack * CAIRN_LANES + lane) * w.column + tap * w.tap];
        store_points(taps_to_points, SIDE, taps, to.at + pack * to.pack + row * to.row, to.point);
    }
}

static void to_taps(const cairn_filter *to, cairn_planes from, int64_t pack) {
    const cairn_filter w = *to;
    int count = cairn_lanes_in(w.columns - pack * CAIRN_LANES);
    for (int64_t row = 0; row < w.rows; row++) {
        cairn_lanes taps[TAPS];
        load_points(points_to_taps, SIDE, taps, from.at + pack * from.pack + row * from.row, from.point);
        for (int lane = 0; lane < count; lane++)
            EACH(tap, TAPS)
                w.at[row * w.row + (pack * CAIRN_LANES + lane) * w.column + tap * w.tap] = taps[tap][lane];
    }
}
