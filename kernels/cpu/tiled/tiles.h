/* The steps that move pixels and weights into the matrices and back. */
#pragma once

#include "kernels/cpu/tiled/transforms.h"

/* The first `count` lanes. With AVX2, cairn_load and cairn_store take them one by one, which is many times slower. */
#if CAIRN_REGISTER_FLOATS == 8
#include <immintrin.h>
#define FIRST_LANES(count) _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7))
#define LOAD_PART(from, count) _mm256_maskload_ps(from, FIRST_LANES(count))
#define STORE_PART(to, count, lanes) _mm256_maskstore_ps(to, FIRST_LANES(count), lanes)
#else
#define LOAD_PART(from, count) cairn_load(cairn_floats_at(from), 0, count).at
#define STORE_PART(to, count, lanes) cairn_store(cairn_floats_at(to), 0, count, (cairn_pack){lanes})
#endif

INLINE cairn_lanes load_lanes(const float *from, int count) {
    return count == CAIRN_LANES ? ((const cairn_wide_vector *)from)->pack.at : (cairn_lanes)LOAD_PART(from, count);
}

INLINE void store_lanes(float *to, int count, cairn_lanes lanes) {
    if (count == CAIRN_LANES)
        ((cairn_wide_vector *)to)->pack.at = lanes;
    else
        STORE_PART(to, count, lanes);
}

INLINE int64_t pixel_at(const cairn_map *map, cairn_corner corner, int i, int j) {
    return ((corner.sample * map->height + corner.row + i) * map->width + corner.column + j) * map->channels;
}

INLINE void read_pack(line_transform *transform, int side, cairn_planes to, const float *const *pixels, int64_t channel,
                      int count) {
    cairn_lanes square[CAIRN_POINTS];
    EACH(i, side)
        EACH(j, side)
            square[i * side + j] = load_lanes(pixels[i * side + j] + channel, count);
    store_points(transform, side, square, to.at + channel / CAIRN_LANES * to.pack, to.point);
}

INLINE void read_square(line_transform *transform, int side, cairn_planes to, cairn_map from, cairn_corner corner) {
    static float padding[CAIRN_WINOGRAD_CHANNELS];
    const float *pixels[CAIRN_POINTS];
    for (int i = 0; i < side; i++)
        for (int j = 0; j < side; j++) {
            bool inside = (uint64_t)(corner.row + i) < (uint64_t)from.height &&
                          (uint64_t)(corner.column + j) < (uint64_t)from.width;
            pixels[i * side + j] = inside ? from.at + pixel_at(&from, corner, i, j) : padding;
        }
    int64_t channel = 0;
    for (; channel + CAIRN_LANES <= from.channels; channel += CAIRN_LANES)
        read_pack(transform, side, to, pixels, channel, CAIRN_LANES);
    if (channel < from.channels)
        read_pack(transform, side, to, pixels, channel, (int)(from.channels % CAIRN_LANES));
}

static void from_window(cairn_planes to, const cairn_map *from, cairn_corner corner) {
    read_square(window_to_points, CAIRN_WINDOW, to, *from, corner);
}

static void from_tile(cairn_planes to, const cairn_map *from, cairn_corner corner) {
    read_square(tile_to_points, CAIRN_TILE, to, *from, corner);
}

INLINE void finish_pixel(float *to, int64_t at, int count, cairn_pack y, cairn_finish finish) {
    if (finish.residual)
        y.at += load_lanes(finish.residual + at, count);
    y = cairn_activated(finish.activation, y);
    if (finish.gate) {
        cairn_lanes gate = load_lanes(finish.gate + at, count);
        CAIRN_EACH_LANE(i)
            y.at[i] = gate[i] > 0 ? y.at[i] : 0;
    }
    store_lanes(to + at, count, y.at);
}

INLINE void write_pack(cairn_map to, cairn_corner corner, cairn_planes from, cairn_finish finish, int64_t channel,
                       int count) {
    cairn_lanes tile[CAIRN_TILE * CAIRN_TILE];
    cairn_lanes bias = finish.bias ? load_lanes(finish.bias + channel, count) : (cairn_lanes){0};
    load_points(points_to_tile, CAIRN_TILE, tile, from.at + channel / CAIRN_LANES * from.pack, from.point);
    for (int i = 0; i < cairn_min(CAIRN_TILE, to.height - corner.row); i++)
        for (int j = 0; j < cairn_min(CAIRN_TILE, to.width - corner.column); j++)
            finish_pixel(to.at, pixel_at(&to, corner, i, j) + channel, count,
                         (cairn_pack){tile[i * CAIRN_TILE + j] + bias}, finish);
}

static void to_tile(const cairn_map *to, cairn_corner corner, cairn_planes from, const cairn_finish *finish) {
    int64_t channel = 0;
    for (; channel + CAIRN_LANES <= to->channels; channel += CAIRN_LANES)
        write_pack(*to, corner, from, *finish, channel, CAIRN_LANES);
    if (channel < to->channels)
        write_pack(*to, corner, from, *finish, channel, (int)(to->channels % CAIRN_LANES));
}

/* The last pack of a run of values may run over, as in a window. */
static void from_patch(float *to, const cairn_map *from, cairn_corner corner, int side) {
    int64_t run = side * from->channels;
    int64_t begin = cairn_max(-corner.column, 0) * from->channels;
    int64_t end = cairn_min(from->width - corner.column, side) * from->channels;
    for (int i = 0; i < side; i++, to += run) {
        bool inside = (uint64_t)(corner.row + i) < (uint64_t)from->height;
        for (int64_t at = 0; at < run && !(inside && end - begin == run); at += CAIRN_LANES)
            store_lanes(to + at, CAIRN_LANES, (cairn_lanes){0});
        int64_t first = pixel_at(from, corner, i, 0);
        for (int64_t at = begin; inside && at < end; at += CAIRN_LANES)
            store_lanes(to + at, CAIRN_LANES, load_lanes(from->at + (first + at), cairn_lanes_in(end - at)));
    }
}

static void from_pixel(cairn_planes to, const float *from, int64_t channels) {
    for (int64_t at = 0; at < channels; at += CAIRN_LANES, to.at += to.pack)
        store_lanes(to.at, CAIRN_LANES, load_lanes(from + at, cairn_lanes_in(channels - at)));
}

static void to_pixel(float *to, int64_t at, int64_t channels, cairn_planes from, const cairn_finish *finish) {
    const cairn_finish rest = *finish;
    for (int64_t channel = 0; channel < channels; channel += CAIRN_LANES, from.at += from.pack) {
        int count = cairn_lanes_in(channels - channel);
        cairn_lanes bias = rest.bias ? load_lanes(rest.bias + channel, count) : (cairn_lanes){0};
        finish_pixel(to, at + channel, count, (cairn_pack){load_lanes(from.at, CAIRN_LANES) + bias}, rest);
    }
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
