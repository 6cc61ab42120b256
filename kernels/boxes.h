/* Ops on boxes, [N, L, 4] as x1, y1, x2, y2, all of which give float32 constants. A box's width is x2 - x1. For indices
 * and masks, see kernels/select.h. */
#pragma once

#include "kernels/select.h"

/* Boxes of one size on each pixel of a map, whose first is centred on (0, 0). */
typedef struct {
    float half_width, half_height;
} nn_anchor_shape;

enum { NN_MOST_ANCHOR_SHAPES = 36 };

typedef struct {
    int stride_x, stride_y, count;
    nn_anchor_shape shapes[NN_MOST_ANCHOR_SHAPES];
} nn_anchor_grid;

/* By row, column and shape. It reads only the map's size. */
nn_tensor *nn_anchors(const nn_tensor *map, const nn_anchor_grid *grid);

/* A box's deltas are the shift of its centre in units of a reference's size, and the logarithm of their sizes' ratio,
 * each times a weight. They are zero along an axis on which either is empty. */
typedef struct {
    float centre, size;
} nn_delta_weights;
nn_tensor *nn_encode_boxes(nn_tensor *boxes, nn_tensor *references, nn_delta_weights weights);

/* The inverse, clipped to an image. A box grows at most 62.5-fold. `deltas` may be [N, L, C, 4], with several for each
 * reference. */
typedef struct {
    float width, height;
} nn_extent;
nn_tensor *nn_decode_boxes(nn_tensor *deltas, nn_tensor *references, nn_delta_weights weights, nn_extent image);

/* The mask of the boxes that have no side below `least`. */
nn_tensor *nn_boxes_at_least(nn_tensor *boxes, float least);

/* Each candidate takes the true box of the highest IoU, the first on a tie. `counts` [N] says how many of those are
 * real. */
typedef struct {
    float positive, negative; /* the IoU from which it is the one, and below which it is the other */
    int best_too;             /* whether it is positive also if no candidate overlaps some true box more */
} nn_match_opts;
typedef struct {
    nn_tensor *instance; /* the true box's index for a positive; any other's is below 0 */
    nn_tensor *positive, *negative;
} nn_box_matches;
nn_box_matches nn_match_boxes(nn_tensor *candidates, nn_tensor *truth, nn_tensor *counts, nn_match_opts opts);

/* Non-maximum suppression of each sample's boxes, which come best first: the mask of those that are eligible and whose
 * IoU with no earlier survivor exceeds the threshold. */
nn_tensor *nn_suppress(nn_tensor *boxes, nn_tensor *eligible, float threshold);
