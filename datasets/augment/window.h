/* Scaling, flipping and cropping in one pass, which computes the crop's pixels alone. Scaling is bilinear between pixel
 * centres, as OpenCV's resize is. */
#pragma once

#include "core/array.h"

/* `whole` pixels are scaled to `scaled` and perhaps flipped; `size` of those are kept, from `start`. */
typedef struct {
    double scale;
    bool flipped;
    int64_t whole, scaled, start, size;
} cairn_window_axis;

typedef struct {
    cairn_window_axis x, y;
} cairn_window;

/* From `first` up to, but not including, `end`. */
typedef struct {
    int64_t first, end;
} cairn_span;

/* The pixels of the whole axis that the window reads. */
cairn_span cairn_window_span(const cairn_window_axis *axis);

/* Both are u8 [H,W,3]. */
void cairn_window_image(const cairn_window *window, const cairn_array *whole, const cairn_array *crop);

/* Each argument is two arrays: the truth, with one or two parts a pixel (x, then y), and its mask. The crop's start
 * zeroed. The parts are scaled with their axes. A flip negates them. */
typedef void cairn_window_truth(const cairn_window *window, const cairn_array whole[2], const cairn_array crop[2]);

/* The first interpolates, where all the pixels that it draws on are known. The second moves each known value. */
cairn_window_truth cairn_window_dense_truth, cairn_window_sparse_truth;
