/* Optical flow: where each pixel of one frame lies in the next. A sample's fields, in this order:
 *
 *   image1, image2  u8  [H,W,3]  RGB
 *   flow            f32 [H,W,2]  in pixels: image1 (x, y) shows what image2 (x + flow[0], y + flow[1]) shows.
 *                                0 wherever it is not valid, never inf or NaN.
 *   valid           u8  [H,W]    0 or 1
 *
 * The last two are the ground truth. A model's output is `flow`, f32 [N,H,W,2]. In training it may add `valid`,
 * [N,H,W], the pixels that its loss counts; the training line's epe is then taken over those. */
#pragma once

#include "tasks/task.h"

/* A sample's fields by name. Those that it lacks are NULL. */
typedef struct {
    int height, width;
    uint8_t *image1, *image2;
    float *flow;
    uint8_t *valid;
} cairn_flow;

/* Of a sample, or of a model's outputs for one sample. */
cairn_flow cairn_flow_view(const cairn_fields *sample);

/* The four fields of a sample of this size, with NULL data. */
cairn_fields cairn_flow_shapes(int height, int width);

/* Makes `sample` a zeroed sample of this size. */
bool cairn_flow_allocate(int height, int width, cairn_arena *arena, cairn_fields *sample, cairn_error *error);

/* A model pads a frame evenly on all sides, but KITTI's is scored with all its vertical padding below. A validation
 * sample asks for that by having this one more field, whose value nothing reads. */
#define CAIRN_FLOW_PAD_BELOW "pad_below"
bool cairn_flow_pad_below(cairn_fields *sample, cairn_arena *arena, cairn_error *error);

/* Makes `sample` the two images. Unequal sizes are an error that names both files. */
bool cairn_flow_read_images(const char *first, const char *second, cairn_arena *arena, cairn_fields *sample,
                            cairn_error *error);
