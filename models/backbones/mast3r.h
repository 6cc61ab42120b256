/* MASt3R (Leroy, Cabon and Revaud, 2024), frozen: two views attend to each other, and each pixel of both gets a point
 * in space and a descriptor. */
#pragma once

#include "models/blocks/layers.h"

enum { MAST3R_TARGET_SIZE = 512 }; /* as published */

typedef struct {
    int width, depth, heads; /* a head's width is a multiple of 4 */
} mast3r_stack;

typedef struct {
    mast3r_stack encoder, decoder; /* the decoder has at least 2 layers */
    int target_size;               /* the long side of its input */
    const char *model_path;        /* the option mast3r_model_path; may be NULL */
} mast3r_config;

/* For each view, [N, rows, columns, 32]: the image (3), the point (3) and its confidence, the descriptor (24) and its
 * confidence. */
typedef struct {
    nn_tensor *views[2];
} mast3r_maps;

/* `m` is the backbone's own scope, and the images are scaled to -1 ... 1. */
mast3r_maps mast3r(nn_scope m, mast3r_config config, nn_tensor *left, nn_tensor *right, int64_t rows, int64_t columns);
