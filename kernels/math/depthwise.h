/* Depthwise convolution. The columns are the channels, and the weight lies as [k, k, C]. An item keeps several sums
 * going at once, since each addition waits for the one before it. */
#pragma once

#include "kernels/math/sums.h"

enum { CAIRN_DEPTHWISE_PIXELS = 8, CAIRN_DEPTHWISE_KERNEL = 7 }; /* of one item; at most */

typedef struct {
    int height, width;
} cairn_map_size;

typedef struct {
    cairn_values out, x, dy;
    const float *weight;
    double *sums;                       /* [blocks, k, k, C] */
    cairn_map_size in, to;              /* of the convolution's input, and of its result */
    int kernel, stride, pad;            /* the padding in front */
    int runs;                           /* the items of one row of the loop's result */
    int64_t channels, rows, block_rows; /* the result's rows in the batch, and in a block of the weight's gradient */
} cairn_depthwise_args;

/* Values along a row, of which those outside it are zero. */
typedef struct {
    cairn_values values;
    int64_t start, channels;
    int width, count;
} cairn_pixel_row;

CAIRN_SHARED cairn_pixel_row cairn_row_of(const cairn_depthwise_args *a, cairn_values values, int64_t row, int width,
                                          cairn_item item) {
    cairn_pixel_row pixels = {values, row * width * a->channels + item.column, a->channels, width, item.count};
    return pixels;
}

/* sums[j] += factor row[first + j step], for j < terms. */
CAIRN_SHARED void cairn_add_pixels(cairn_pack *sums, int terms, cairn_pack factor, cairn_pixel_row row, int first,
                                   int step) {
    CAIRN_UNROLL_EVERYWHERE
    for (int j = 0; j < CAIRN_DEPTHWISE_PIXELS; j++)
        if (j < terms && (unsigned)(first + j * step) < (unsigned)row.width)
            cairn_add_product(&sums[j], factor,
                              cairn_load(row.values, row.start + (first + j * step) * row.channels, row.count));
}

CAIRN_SHARED void cairn_clear_pixels(cairn_pack *sums) {
    CAIRN_UNROLL_EVERYWHERE
    for (int j = 0; j < CAIRN_DEPTHWISE_PIXELS; j++)
        sums[j] = cairn_splat(0);
}

CAIRN_SHARED void cairn_store_pixels(const cairn_pack *sums, cairn_pixel_row row, int first, int step) {
    CAIRN_UNROLL_EVERYWHERE
    for (int j = 0; j < CAIRN_DEPTHWISE_PIXELS; j++)
        if (first + j * step < row.width)
            cairn_store(row.values, row.start + (first + j * step) * row.channels, row.count, sums[j]);
}

CAIRN_SHARED cairn_pack cairn_tap(const cairn_depthwise_args *a, int ky, int kx, cairn_item item) {
    return cairn_load(cairn_floats_at(a->weight), (ky * a->kernel + kx) * a->channels + item.column, item.count);
}

/* A row of the loop is a run of neighbouring pixels. */
CAIRN_SHARED void cairn_depthwise_forward(const cairn_depthwise_args *a, cairn_values x, cairn_item item) {
    int64_t row = item.row / a->runs, sample = row / a->to.height;
    int first = (int)(item.row % a->runs) * CAIRN_DEPTHWISE_PIXELS,
        top = (int)(row % a->to.height) * a->stride - a->pad;
    cairn_pack sums[CAIRN_DEPTHWISE_PIXELS];
    cairn_clear_pixels(sums);
    for (int ky = top < 0 ? -top : 0; ky < a->kernel && top + ky < a->in.height; ky++) {
        cairn_pixel_row from = cairn_row_of(a, x, sample * a->in.height + top + ky, a->in.width, item);
        for (int kx = 0; kx < a->kernel; kx++)
            cairn_add_pixels(sums, CAIRN_DEPTHWISE_PIXELS, cairn_tap(a, ky, kx, item), from,
                             first * a->stride + kx - a->pad, a->stride);
    }
    cairn_store_pixels(sums, cairn_row_of(a, a->out, row, a->to.width, item), first, 1);
}

/* Here a run's pixels lie a stride apart, so that the same taps reach them all. */
CAIRN_SHARED void cairn_depthwise_backward(const cairn_depthwise_args *a, cairn_values dy, cairn_item item) {
    int64_t row = item.row / a->runs, sample = row / a->in.height;
    int run = (int)(item.row % a->runs), padded_y = (int)(row % a->in.height) + a->pad;
    int first = run / a->stride * a->stride * CAIRN_DEPTHWISE_PIXELS + run % a->stride, padded_x = first + a->pad;
    cairn_pack sums[CAIRN_DEPTHWISE_PIXELS];
    cairn_clear_pixels(sums);
    for (int ky = padded_y % a->stride, y = padded_y / a->stride; ky < a->kernel && y >= 0; ky += a->stride, y--) {
        cairn_pixel_row from = cairn_row_of(a, dy, sample * a->to.height + y, a->to.width, item);
        for (int kx = padded_x % a->stride, x = padded_x / a->stride; kx < a->kernel && y < a->to.height;
             kx += a->stride, x--)
            cairn_add_pixels(sums, CAIRN_DEPTHWISE_PIXELS, cairn_tap(a, ky, kx, item), from, x, 1);
    }
    cairn_store_pixels(sums, cairn_row_of(a, a->out, row, a->in.width, item), first, a->stride);
}

/* A row of the loop is one row of taps, over a block of the result's rows. */
CAIRN_SHARED void cairn_depthwise_correlate(const cairn_depthwise_args *a, cairn_values x, cairn_item item) {
    cairn_values dy = {a->dy.data, x.dtype};
    int64_t begin = item.row / a->kernel * a->block_rows, end = cairn_min(begin + a->block_rows, a->rows);
    cairn_pack sums[CAIRN_DEPTHWISE_PIXELS];
    cairn_clear_pixels(sums);
    for (int64_t row = begin; row < end; row++) {
        int64_t y = row % a->to.height * a->stride + item.row % a->kernel - a->pad;
        cairn_pixel_row from = cairn_row_of(a, x, row / a->to.height * a->in.height + y, a->in.width, item);
        for (int to = 0; to < a->to.width && y >= 0 && y < a->in.height; to++)
            cairn_add_pixels(sums, a->kernel,
                             cairn_load(dy, (row * a->to.width + to) * a->channels + item.column, item.count), from,
                             to * a->stride - a->pad, 1);
    }
    CAIRN_UNROLL_EVERYWHERE
    for (int kx = 0; kx < CAIRN_DEPTHWISE_KERNEL; kx++)
        if (kx < a->kernel) {
            cairn_sums wide = cairn_no_sums();
            cairn_add_products(&wide, sums[kx], cairn_splat(1));
            cairn_store_sums(a->sums + (item.row * a->kernel + kx) * a->channels + item.column, item.count, wide);
        }
}

CAIRN_SHARED void cairn_depthwise_item(const cairn_depthwise_args *a, cairn_item item) {
    CAIRN_WITH_PLAIN_CASE(cairn_depthwise_forward, a, a->x, item);
}

CAIRN_SHARED void cairn_depthwise_input_grad_item(const cairn_depthwise_args *a, cairn_item item) {
    CAIRN_WITH_PLAIN_CASE(cairn_depthwise_backward, a, a->dy, item);
}

CAIRN_SHARED void cairn_depthwise_weight_grad_item(const cairn_depthwise_args *a, cairn_item item) {
    CAIRN_WITH_PLAIN_CASE(cairn_depthwise_correlate, a, a->x, item);
}
