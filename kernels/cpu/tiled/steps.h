/* The steps of the tiled kernels, which are compiled once for each instruction set.
 *
 * In Winograd's F(4x4, 3x3), a tile is 4x4 pixels of a result, and depends on 6x6 of the input. Both become 36 points,
 * at each of which the convolution is one matrix product over the channels: 36 multiplications where a direct one takes
 * 144. */
#pragma once

#include "kernels/math/pointwise.h"

enum { CAIRN_TILE = 4, CAIRN_WINDOW = 6, CAIRN_POINTS = CAIRN_WINDOW * CAIRN_WINDOW };

enum { CAIRN_WINOGRAD_CHANNELS = 8192 }; /* at most, in a map */

/* One matrix for each point. The distances are in floats; a pack is `lanes` neighbouring columns. */
typedef struct {
    float *at;
    int64_t point, row, pack;
} cairn_planes;

/* An NHWC tensor. */
typedef struct {
    float *at;
    int64_t height, width, channels;
} cairn_map;

/* The top left pixel of a tile, window or patch, which may lie in the padding. */
typedef struct {
    int64_t sample, row, column;
} cairn_corner;

/* result = activation(convolution + bias + residual), or zero where `gate` is not positive. All three are optional. */
typedef struct {
    const float *bias, *residual, *gate;
    cairn_activation activation;
} cairn_finish;

/* A 3x3 weight seen as a matrix of taps. Distances are in floats, and `tap` is -1 for a mirrored one. */
typedef struct {
    float *at;
    int64_t rows, columns, row, column, tap;
} cairn_filter;

/* Memory that will be needed soon. */
typedef struct {
    const char *at;
    int64_t bytes;
} cairn_fetch;

enum { CAIRN_FETCHES = 2, CAIRN_CACHE_LINE = 64, CAIRN_ROW_GROUP = 2 };

/* c = a b + addend, for a few packs of columns. Element (i, k) of `a` is at i a_row + k a_step, one of which is 1. The
 * others lie pack by pack, with a pack's rows one after the other. It writes whole groups of rows, and whole packs. */
typedef struct {
    const float *a, *b;
    float *c;
    const float *addend; /* optional; it may be c */
    int64_t rows, depth, packs;
    int64_t a_row, a_step, b_pack, c_pack;
    cairn_fetch ahead[CAIRN_FETCHES]; /* is brought into the cache meanwhile, at an even pace */
} cairn_panel;

enum { CAIRN_SPARE_ROWS = 8 }; /* of scratch memory, for a last group of rows that runs over */

/* A linear layer's result for a panel's columns, with every pointer at the first of those: finish(gelu(gain x weight' +
 * bias)), where GELU and the gain are optional. `in` is whole cache lines. For each column of a whole panel, the
 * scratch memory has CAIRN_DENSE_DEPTH + rows + CAIRN_SPARE_ROWS floats. */
enum { CAIRN_DENSE_DEPTH = 1024 };
typedef struct {
    const float *x, *weight, *gain;
    float *y, *scratch;
    int64_t rows, columns, in, out;
    bool gelu;
    cairn_finish finish;
} cairn_dense_panel;

/* One head's attention for as many queries as a panel has columns, or fewer. The width is whole packs. For each column,
 * the scratch memory has 2 width + CAIRN_ATTENDED_KEYS + CAIRN_SPARE_ROWS floats. */
enum { CAIRN_ATTENDED_KEYS = 48 };
typedef struct {
    const float *q, *k, *v;
    float *y, *scratch;
    int64_t queries, keys, width;
} cairn_attention_panel;

/* The first six fill or read row 0 of the planes; the next two, one pack of their columns. */
typedef struct {
    int lanes, panel_packs;
    void (*from_window)(cairn_planes to, const cairn_map *from, cairn_corner corner);
    void (*from_tile)(cairn_planes to, const cairn_map *from, cairn_corner corner);
    void (*to_tile)(const cairn_map *to, cairn_corner corner, cairn_planes from, const cairn_finish *finish);
    void (*from_patch)(float *to, const cairn_map *from, cairn_corner corner, int side);
    void (*from_pixel)(cairn_planes to, const float *from, int64_t channels);
    void (*to_pixel)(float *to, int64_t at, int64_t channels, cairn_planes from, const cairn_finish *finish);
    void (*from_taps)(cairn_planes to, const cairn_filter *from, int64_t pack);
    void (*to_taps)(const cairn_filter *to, cairn_planes from, int64_t pack);
    void (*multiply)(const cairn_panel *product);
    void (*dense)(const cairn_dense_panel *panel);
    void (*attend)(const cairn_attention_panel *panel);
} cairn_tiled_steps;

extern const cairn_tiled_steps cairn_avx512_steps, cairn_avx2_steps;
