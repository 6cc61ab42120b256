/* Winograd's transforms, on a pack of channels at a time. They evaluate polynomials at 0, ±NEAR, ±FAR and infinity,
 * which has less than half the rounding error of the usual ±1 and ±2. */
#pragma once

#include "kernels/cpu/tiled/steps.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define EACH(i, count) _Pragma("GCC unroll 9") for (int i = 0; i < (count); i++)

#define NEAR 0.625F
#define FAR 1.5F
#define NEAR2 (NEAR * NEAR)
#define FAR2 (FAR * FAR)

/* Along one axis. In the paper's names they are B', A', A, G and G'. */

INLINE void window_to_points(const cairn_lanes *d, cairn_lanes *p) {
    cairn_lanes near_even = d[4] - FAR2 * d[2], near_odd = d[3] - FAR2 * d[1];
    cairn_lanes far_even = d[4] - NEAR2 * d[2], far_odd = d[3] - NEAR2 * d[1];
    p[0] = d[4] - (NEAR2 + FAR2) * d[2] + NEAR2 * FAR2 * d[0];
    p[1] = near_even + NEAR * near_odd;
    p[2] = near_even - NEAR * near_odd;
    p[3] = far_even + FAR * far_odd;
    p[4] = far_even - FAR * far_odd;
    p[5] = d[5] - (NEAR2 + FAR2) * d[3] + NEAR2 * FAR2 * d[1];
}

INLINE void points_to_tile(const cairn_lanes *p, cairn_lanes *y) {
    cairn_lanes near_even = p[1] + p[2], near_odd = p[1] - p[2], far_even = p[3] + p[4], far_odd = p[3] - p[4];
    y[0] = p[0] + near_even + far_even;
    y[1] = NEAR * near_odd + FAR * far_odd;
    y[2] = NEAR2 * near_even + FAR2 * far_even;
    y[3] = p[5] + NEAR2 * NEAR * near_odd + FAR2 * FAR * far_odd;
}

INLINE void tile_to_points(const cairn_lanes *y, cairn_lanes *p) {
    cairn_lanes near_even = y[0] + NEAR2 * y[2], near_odd = y[1] + NEAR2 * y[3];
    cairn_lanes far_even = y[0] + FAR2 * y[2], far_odd = y[1] + FAR2 * y[3];
    p[0] = y[0];
    p[1] = near_even + NEAR * near_odd;
    p[2] = near_even - NEAR * near_odd;
    p[3] = far_even + FAR * far_odd;
    p[4] = far_even - FAR * far_odd;
    p[5] = y[3];
}

/* One over the product of a point's distances to the others. */
#define ZERO_SCALE (1 / (NEAR2 * FAR2))
#define NEAR_SCALE (1 / (2 * NEAR2 * (NEAR2 - FAR2)))
#define FAR_SCALE (1 / (2 * FAR2 * (FAR2 - NEAR2)))

INLINE void taps_to_points(const cairn_lanes *g, cairn_lanes *p) {
    cairn_lanes near_even = g[0] + NEAR2 * g[2], far_even = g[0] + FAR2 * g[2];
    p[0] = ZERO_SCALE * g[0];
    p[1] = NEAR_SCALE * (near_even + NEAR * g[1]);
    p[2] = NEAR_SCALE * (near_even - NEAR * g[1]);
    p[3] = FAR_SCALE * (far_even + FAR * g[1]);
    p[4] = FAR_SCALE * (far_even - FAR * g[1]);
    p[5] = g[2];
}

INLINE void points_to_taps(const cairn_lanes *p, cairn_lanes *g) {
    cairn_lanes near_even = NEAR_SCALE * (p[1] + p[2]), far_even = FAR_SCALE * (p[3] + p[4]);
    g[0] = near_even + far_even + ZERO_SCALE * p[0];
    g[1] = NEAR_SCALE * NEAR * (p[1] - p[2]) + FAR_SCALE * FAR * (p[3] - p[4]);
    g[2] = p[5] + NEAR2 * near_even + FAR2 * far_even;
}

typedef void line_transform(const cairn_lanes *from, cairn_lanes *to);

/* Along both axes, between the points and a square of `side` packs a side, which is row-major. */

INLINE void store_points(line_transform *transform, int side, const cairn_lanes *square, float *to, int64_t apart) {
    cairn_lanes half[CAIRN_WINDOW][CAIRN_WINDOW], line[CAIRN_WINDOW];
    EACH(i, side) {
        transform(square + (int64_t)i * side, line);
        EACH(j, CAIRN_WINDOW)
            half[j][i] = line[j];
    }
    EACH(j, CAIRN_WINDOW) {
        transform(half[j], line);
        EACH(i, CAIRN_WINDOW) {
            memcpy(to, &line[i], sizeof line[i]);
            to += apart;
        }
    }
}

INLINE void load_points(line_transform *transform, int side, cairn_lanes *square, const float *from, int64_t apart) {
    cairn_lanes half[CAIRN_WINDOW][CAIRN_WINDOW], line[CAIRN_WINDOW], result[CAIRN_WINDOW];
    EACH(j, CAIRN_WINDOW) {
        EACH(i, CAIRN_WINDOW) {
            line[i] = ((const cairn_wide_vector *)from)->pack.at;
            from += apart;
        }
        transform(line, result);
        EACH(i, side)
            half[i][j] = result[i];
    }
    EACH(i, side)
        transform(half[i], square + (int64_t)i * side);
}
