/* Masks in a photograph's pixels. A whole one is u8 [H,W], with 0 or 1. */
#pragma once

#include "tasks/detection/detection.h"

/* The pixels from (left, top) up to, but not including, (right, bottom). All zeros if there are none. */
typedef struct {
    int left, top, right, bottom;
} cairn_extent;

static inline void cairn_box_of_extent(cairn_extent extent, float box[4]) {
    box[0] = (float)extent.left;
    box[1] = (float)extent.top;
    box[2] = (float)extent.right;
    box[3] = (float)extent.bottom;
}

/* A mask that is zero outside its region. `pixels` is the region's top left, and rows are `stride` apart. */
typedef struct {
    cairn_extent region;
    const uint8_t *pixels;
    int64_t stride, area;
} cairn_patch;

static inline bool cairn_patch_covers(const cairn_patch *patch, int x, int y) {
    cairn_extent r = patch->region;
    return x >= r.left && x < r.right && y >= r.top && y < r.bottom &&
           patch->pixels[(y - r.top) * patch->stride + x - r.left];
}

/* A view of a whole mask, whose region is the smallest that holds it. */
cairn_patch cairn_patch_of(const uint8_t *mask, int height, int width);

int64_t cairn_patch_overlap(const cairn_patch *a, const cairn_patch *b);

/* A detection's probabilities, resized to its box, over the `region` of the photograph that they reach. */
float *cairn_paste_probabilities(const cairn_detection *detection, int height, int width, cairn_arena *arena,
                                 cairn_extent *region);

/* The pixels where those exceed the threshold. */
cairn_patch cairn_paste_mask(const cairn_detection *detection, int height, int width, float threshold,
                             cairn_arena *arena);
