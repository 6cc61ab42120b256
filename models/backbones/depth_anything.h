/* Depth Anything V2 (Yang et al., 2024), frozen: a DPT head on DINOv2. */
#pragma once

#include "models/backbones/dinov2.h"

enum { DEPTH_ANYTHING_TARGET_SIZE = 518 }; /* as published */

typedef struct {
    dinov2_size encoder;
    int target_size;       /* the long side of its input */
    const char *model_dir; /* the option depthany_model_dir; may be NULL */
} depth_anything_config;

typedef struct {
    nn_tensor *features; /* [N, rows, columns, half the head's width] */
    nn_tensor *depth;    /* [N, rows, columns, 1]; larger is nearer */
} depth_anything_maps;

/* `m` is the backbone's own scope, such as cnet.depth_anything, and the image is scaled to -1 ... 1. */
depth_anything_maps depth_anything(nn_scope m, depth_anything_config config, nn_tensor *image, int64_t rows,
                                   int64_t columns);
