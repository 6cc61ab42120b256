/* Stereo: the left view's disparity, from a rectified pair. A sample's fields, in this order:
 *
 *   left, right  u8  [H,W,3]  RGB
 *   disparity    f32 [H,W]    in pixels, positive: left (x, y) shows what right (x - disparity, y) shows.
 *                             0 wherever it is not valid, never inf or NaN.
 *   valid        u8  [H,W]    0 or 1
 *
 * The last two are the ground truth. A model's output is `disparity`, f32 [N,H,W]. */
#pragma once

#include "tasks/task.h"

/* A sample's fields by name. Those that it lacks are NULL. */
typedef struct {
    int height, width;
    uint8_t *left, *right;
    float *disparity;
    uint8_t *valid;
} cairn_stereo;

/* Of a sample, or of a model's outputs for one sample. */
cairn_stereo cairn_stereo_view(const cairn_fields *sample);

/* The four fields of a sample of this size, with NULL data. */
cairn_fields cairn_stereo_shapes(int height, int width);

/* Makes `sample` a zeroed sample of this size. */
bool cairn_stereo_allocate(int height, int width, cairn_arena *arena, cairn_fields *sample, cairn_error *error);

/* Makes `sample` the two images. Unequal sizes are an error that names both files. */
bool cairn_stereo_read_images(const char *left, const char *right, cairn_arena *arena, cairn_fields *sample,
                              cairn_error *error);

/* What the files of a pair in a user's folders have in common: 01 for left_01.png, 01-Right.jpg and disp01.pfm. */
const char *cairn_stereo_pair_key(const char *path, cairn_arena *arena);
