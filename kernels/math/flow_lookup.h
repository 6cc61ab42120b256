/* Looking up flow correlation, in two stages. All taps of a pixel's window share one fraction, so together they touch a
 * square of 2 radius + 2 cells a side. The first stage fetches that square, row by row, and the second blends each tap
 * from four of its cells. The rows of every loop are the pixels. */
#pragma once

#include "kernels/math/lookup.h"

/* All is float32. `first` and `second` are the frames' features, which stand in for a volume that is not stored. */
typedef struct {
    float *out;
    const float *flow, *volume, *first, *second, *square, *dy;
    int64_t height, width, channels;
    int radius, taps, side; /* the last two along one axis, of the window and of the square */
} cairn_flow_lookup_args;

/* The columns are x and y. */
CAIRN_SHARED void cairn_coordinates_item(const cairn_flow_lookup_args *a, cairn_item item) {
    a->out[2 * item.row + item.column] = (float)(item.column ? item.row / a->width % a->height : item.row % a->width);
}

/* The row of the square that an item stands for, as a run among all cells of the second frame. */
CAIRN_SHARED cairn_lookup_run cairn_square_row(const cairn_flow_lookup_args *a, cairn_item item) {
    float x = (float)(item.row % a->width) + floorf(a->flow[2 * item.row]);
    float y = (float)(item.row / a->width % a->height) + floorf(a->flow[2 * item.row + 1]);
    cairn_lookup_run across = cairn_lookup_run_at(x, a->width, 0, a->radius);
    cairn_lookup_run down = cairn_lookup_run_at(y, a->height, 0, a->radius);
    across.start += (down.start + item.column) * a->width;
    if (item.column < down.begin || item.column >= down.end)
        across.end = 0;
    return across;
}

CAIRN_SHARED float cairn_correlation_at(const cairn_flow_lookup_args *a, int64_t pixel, int64_t cell) {
    int64_t cells = a->height * a->width;
    if (a->volume)
        return a->volume[pixel * cells + cell];
    return cairn_dot_product(a->first + pixel * a->channels, a->second + (pixel / cells * cells + cell) * a->channels,
                             a->channels);
}

/* In these three, the columns are the square's rows. */
CAIRN_SHARED void cairn_fetch_square_item(const cairn_flow_lookup_args *a, cairn_item item) {
    cairn_lookup_run run = cairn_square_row(a, item);
    float *out = a->out + (item.row * a->side + item.column) * a->side;
    for (int x = 0; x < a->side; x++)
        out[x] = x >= run.begin && x < run.end ? cairn_correlation_at(a, item.row, run.start + x) : 0;
}

/* It adds to `out`. */
CAIRN_SHARED void cairn_return_square_item(const cairn_flow_lookup_args *a, cairn_item item) {
    cairn_lookup_run run = cairn_square_row(a, item);
    const float *dy = a->dy + (item.row * a->side + item.column) * a->side;
    for (int x = run.begin; x < run.end; x++)
        a->out[item.row * a->height * a->width + run.start + x] += dy[x];
}

CAIRN_SHARED float cairn_flow_fraction(const cairn_flow_lookup_args *a, int64_t pixel, int64_t component) {
    float flow = a->flow[2 * pixel + component];
    return flow - floorf(flow);
}

CAIRN_SHARED float cairn_between(float from, float to, float fraction) {
    return from * (1 - fraction) + to * fraction;
}

CAIRN_SHARED float cairn_tap_grad(const cairn_flow_lookup_args *a, int64_t pixel, int64_t x, int64_t y) {
    return x >= 0 && x < a->taps && y >= 0 && y < a->taps ? a->dy[(pixel * a->taps + x) * a->taps + y] : 0;
}

CAIRN_SHARED void cairn_blend_square_grad_item(const cairn_flow_lookup_args *a, cairn_item item) {
    float right = cairn_flow_fraction(a, item.row, 0), lower = cairn_flow_fraction(a, item.row, 1), before = 0;
    for (int x = 0; x < a->side; x++) {
        float here = cairn_between(cairn_tap_grad(a, item.row, x, item.column),
                                   cairn_tap_grad(a, item.row, x, item.column - 1), lower);
        a->out[(item.row * a->side + item.column) * a->side + x] = cairn_between(here, before, right);
        before = here;
    }
}

/* The columns are the window's. */
CAIRN_SHARED void cairn_blend_item(const cairn_flow_lookup_args *a, cairn_item item) {
    float right = cairn_flow_fraction(a, item.row, 0), lower = cairn_flow_fraction(a, item.row, 1);
    const float *cell = a->square + item.row * a->side * a->side + item.column;
    float above = cairn_between(cell[0], cell[1], right);
    for (int y = 0; y < a->taps; y++) {
        cell += a->side;
        float below = cairn_between(cell[0], cell[1], right);
        a->out[(item.row * a->taps + item.column) * a->taps + y] = cairn_between(above, below, lower);
        above = below;
    }
}

/* The columns are x and y. A tap's slope along one is the difference of its cells, blended along the other. */
CAIRN_SHARED void cairn_blend_flow_grad_item(const cairn_flow_lookup_args *a, cairn_item item) {
    int along = item.column ? a->side : 1, other = item.column ? 1 : a->side;
    float fraction = cairn_flow_fraction(a, item.row, 1 - item.column), sum = 0;
    for (int x = 0; x < a->taps; x++)
        for (int y = 0; y < a->taps; y++) {
            const float *cell = a->square + (item.row * a->side + y) * a->side + x;
            float slope = cairn_between(cell[along] - cell[0], cell[along + other] - cell[other], fraction);
            sum += slope * cairn_tap_grad(a, item.row, x, y);
        }
    a->out[2 * item.row + item.column] = sum;
}
