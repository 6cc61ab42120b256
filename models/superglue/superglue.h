/* SuperGlue: Sarlin, DeTone, Malisiewicz and Rabinovich, CVPR 2020. */
#pragma once

#include "core/options.h"
#include "models/blocks/layers.h"

enum { SUPERGLUE_HEADS = 4 };

typedef enum { SUPERGLUE_INSTANCE_NORM, SUPERGLUE_BATCH_NORM } superglue_norm;

typedef struct {
    int descriptor_dim, sinkhorn_iterations;
    cairn_ints keypoint_encoder;
    cairn_strings GNN_layers; /* each "self" or "cross" */
    superglue_norm norm;
    double match_threshold;
} superglue_config;

/* One image's keypoints, of which the first `count` in each sample are real. */
typedef struct {
    nn_tensor *positions, *scores, *descriptors, *size, *count;
} superglue_keypoints;

/* How well each keypoint of the first image suits each of the second: float32 [B, M, N]. */
nn_tensor *superglue_similarity(nn_scope m, const superglue_config *config, const superglue_keypoints images[2]);
