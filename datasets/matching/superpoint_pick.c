/* From SuperPoint's maps to keypoints. */
#include "datasets/matching/superpoint.h"

#include <math.h>
#include <sys/param.h>

enum { CELL = CAIRN_SUPERPOINT_CELL, DIM = CAIRN_SUPERPOINT_DIM };

typedef struct {
    int width, height, radius;
    float *along_rows, *largest;
} windows;

static void largest_along(const float *values, float *largest, int count, int64_t stride, int radius) {
    for (int i = 0; i < count; i++) {
        float best = values[i * stride];
        for (int k = MAX(i - radius, 0); k <= MIN(i + radius, count - 1); k++)
            best = MAX(best, values[k * stride]);
        largest[i * stride] = best;
    }
}

/* The largest value in each pixel's window. It is valid until the next call. */
static const float *largest_around(const windows *w, const float *values) {
    for (int64_t y = 0; y < w->height; y++)
        largest_along(values + y * w->width, w->along_rows + y * w->width, w->width, 1, w->radius);
    for (int x = 0; x < w->width; x++)
        largest_along(w->along_rows + x, w->largest + x, w->height, w->width, w->radius);
    return w->largest;
}

/* 1 for each pixel that is kept. A round keeps the local maxima of what no kept pixel is near. */
static const float *suppress(const float *scores, int width, int height, int radius, cairn_arena *arena) {
    enum { ROUNDS = 3 };
    int count = width * height;
    windows w = {width, height, radius, CAIRN_NEW(arena, float, count), CAIRN_NEW(arena, float, count)};
    float *kept = CAIRN_NEW(arena, float, count), *open = CAIRN_NEW(arena, float, count);
    for (int round = 0; round < ROUNDS; round++) {
        const float *near_kept = largest_around(&w, kept);
        for (int i = 0; i < count; i++)
            open[i] = near_kept[i] ? 0 : scores[i];
        const float *largest = largest_around(&w, open);
        for (int i = 0; i < count; i++)
            if (open[i] > 0 && open[i] == largest[i])
                kept[i] = 1;
    }
    return kept;
}

void cairn_superpoint_normalise(float *descriptor) {
    double squares = 0;
    for (int c = 0; c < DIM; c++)
        squares += (double)descriptor[c] * descriptor[c];
    float scale = (float)(1 / fmax(sqrt(squares), 1e-12));
    for (int c = 0; c < DIM; c++)
        descriptor[c] *= scale;
}

/* As published, it is not quite the place among the cells' centres. */
static double place_among_cells(double pixel, int cells) {
    return (pixel - 3.5) * (cells - 1) / (CELL * cells - 4.5);
}

static const float *describe(const cairn_superpoint_maps *maps, const cairn_keypoint *point, cairn_arena *arena) {
    double x = place_among_cells(point->x, maps->columns), y = place_among_cells(point->y, maps->rows);
    float *descriptor = CAIRN_NEW(arena, float, DIM);
    for (int row = MAX((int)floor(y), 0); row < MIN((int)floor(y) + 2, maps->rows); row++)
        for (int column = MAX((int)floor(x), 0); column < MIN((int)floor(x) + 2, maps->columns); column++) {
            const float *cell = maps->descriptors + ((int64_t)row * maps->columns + column) * DIM;
            float weight = (float)((1 - fabs(x - column)) * (1 - fabs(y - row)));
            for (int c = 0; c < DIM; c++)
                descriptor[c] += weight * cell[c];
        }
    cairn_superpoint_normalise(descriptor);
    return descriptor;
}

cairn_keypoints cairn_superpoint_pick(const cairn_superpoint_maps *maps, cairn_superpoint_options options,
                                      cairn_arena *arena) {
    int width = CELL * maps->columns, height = CELL * maps->rows, border = options.remove_borders;
    const float *kept = suppress(maps->scores, width, height, options.nms_radius, arena);
    cairn_keypoints found = {0};
    for (int y = border; y < height - border; y++)
        for (int x = border; x < width - border; x++) {
            int i = y * width + x;
            if (kept[i] && maps->scores[i] > options.keypoint_threshold)
                CAIRN_PUSH(arena, &found, (cairn_keypoint){(float)x, (float)y, maps->scores[i], i, NULL});
        }
    cairn_keep_strongest(&found, options.max_keypoints);
    for (int i = 0; i < found.count; i++)
        found.at[i].descriptor = describe(maps, &found.at[i], arena);
    return found;
}
