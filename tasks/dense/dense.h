/* What stereo and flow share: two images, and a map of where each pixel of the first lies in the second. Such a task's
 * inputs are the two images, and its truth is the map and its mask. A model's output has the map's name. */
#pragma once

#include "tasks/task.h"

/* A sample and its outputs. What they lack is NULL. */
typedef struct {
    int height, width;
    int channels; /* of the map: 1 for a disparity, which points to the left, and 2 for a flow's x and y */
    uint8_t *first, *second;
    float *truth;
    uint8_t *valid;
    const float *predicted;
} cairn_dense;

/* `outputs` may be NULL. */
cairn_dense cairn_dense_view(const cairn_task *task, const cairn_fields *sample, const cairn_fields *outputs);

static inline int64_t cairn_dense_pixels(const cairn_dense *pair) {
    return (int64_t)pair->height * pair->width;
}

/* At pixel `i`: the length of a map's vector, and the distance between the predicted one and the true one. */
double cairn_dense_length(const cairn_dense *pair, const float *map, int64_t i);
double cairn_dense_error(const cairn_dense *pair, int64_t i);

/* The four fields of a sample of this size, with NULL data. */
cairn_fields cairn_dense_shapes(const cairn_task *task, int height, int width);

/* Makes `sample` the two images. Unequal sizes are an error that names both files. */
bool cairn_dense_read_images(const cairn_task *task, const char *first, const char *second, cairn_arena *arena,
                             cairn_fields *sample, cairn_error *error);

/* Gives a sample with a map its mask, if it has none. A vector that is not shorter than `limit` becomes invalid, and
 * every invalid one 0. */
bool cairn_dense_complete(const cairn_task *task, double limit, cairn_fields *sample, cairn_arena *arena,
                          cairn_error *error);
