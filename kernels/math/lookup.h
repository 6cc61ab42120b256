/* Where one pixel reads one level of a correlation pyramid. */
#pragma once

#include <math.h>
#include <stdint.h>

enum { CAIRN_MAX_LOOKUP_RADIUS = 31 };

/* All 2 radius + 1 taps share one fraction, so together they touch a run of 2 radius + 2 cells. Tap t mixes cells t and
 * t + 1 of the run. */
typedef struct {
    int64_t start;  /* the place of cell 0 in the pyramid; it may lie outside the level */
    int begin, end; /* the cells that lie inside it */
    float fraction;
} cairn_lookup_run;

static inline int64_t cairn_pyramid_width(int64_t width, int levels) {
    int64_t total = 0;
    for (int level = 0; level < levels; level++)
        total += width >> level;
    return total;
}

static inline cairn_lookup_run cairn_lookup_run_at(float column, int64_t width, int level, int radius) {
    float position = column / (float)(1 << level), whole = floorf(position);
    int64_t cells = 2 * radius + 2, level_width = width >> level;
    cairn_lookup_run run = {.fraction = position - whole};
    if (!(whole > (float)-cells && whole < (float)(level_width + cells))) /* far outside, or not a number */
        return run;
    int64_t first = (int64_t)whole - radius;
    run.start = cairn_pyramid_width(width, level) + first;
    run.begin = first < 0 ? (int)-first : 0;
    run.end = (int)(level_width - first < cells ? level_width - first : cells);
    return run;
}

static inline float cairn_lookup_tap(cairn_lookup_run run, const float *cells, int tap) {
    return cells[tap] * (1 - run.fraction) + cells[tap + 1] * run.fraction;
}

static inline float cairn_lookup_cell_grad(cairn_lookup_run run, const float *dy, int taps, int cell) {
    return (cell < taps ? dy[cell] * (1 - run.fraction) : 0) + (cell > 0 ? dy[cell - 1] * run.fraction : 0);
}
