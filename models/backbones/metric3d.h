/* Metric3D v2 (Hu et al., 2024), frozen: DINOv2 with registers, and a decoder whose GRUs refine depth and normals. */
#pragma once

#include "models/backbones/dinov2.h"

enum { METRIC3D_LEVELS = 3, METRIC3D_SIDE_MULTIPLE = 2 * DINOV2_PATCH };

typedef struct {
    dinov2_size encoder;    /* only the large one has published weights */
    int height, width;      /* of the frame that the image is fitted into; multiples of METRIC3D_SIDE_MULTIPLE */
    bool neutral_border;    /* the rest of the frame has ImageNet's mean colour, and is cut from the states */
    const char *model_path; /* the option metric3d_model_path; may be NULL */
} metric3d_config;

/* The levels are those of the GRUs, finest first, on grids of their own. */
typedef struct {
    nn_tensor *depth;
    nn_tensor *states[METRIC3D_LEVELS];
    nn_tensor *gates[METRIC3D_LEVELS]; /* the biases of z, r and q, joined */
} metric3d_maps;

/* Its keys are `encoder` and `decoder` below `m`, and the image is scaled to -1 ... 1. The depth has the image's size,
 * and is in metres for a focal length of 1000 of its pixels. */
metric3d_maps metric3d(nn_scope m, metric3d_config config, nn_tensor *image);

/* The decoder alone. The depth is four times as fine as the finest level. */
metric3d_maps metric3d_decode(nn_scope m, dinov2_tokens tokens);
