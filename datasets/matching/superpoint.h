/* SuperPoint (DeTone et al., arXiv:1712.07629), frozen. It is part of reading a sample, so it runs on the CPU, on the
 * calling thread alone. */
#pragma once

#include "datasets/matching/keypoints.h"

enum { CAIRN_SUPERPOINT_DIM = 256, CAIRN_SUPERPOINT_CELL = 8 };

typedef struct cairn_superpoint cairn_superpoint;

/* From a file of weights under the published names. It lives in the arena, but must be freed. */
cairn_superpoint *cairn_superpoint_load(const char *path, cairn_arena *arena, cairn_error *error);
void cairn_superpoint_free(cairn_superpoint *network); /* takes NULL too */

typedef struct {
    int rows, columns;  /* of whole cells in the image */
    float *scores;      /* for each pixel of those cells */
    float *descriptors; /* for each cell, of unit length */
} cairn_superpoint_maps;

/* Several threads may call it at once. */
bool cairn_superpoint_run(cairn_superpoint *network, const cairn_grey *image, cairn_arena *arena,
                          cairn_superpoint_maps *maps, cairn_error *error);

typedef struct {
    int max_keypoints, nms_radius, remove_borders;
    float keypoint_threshold;
} cairn_superpoint_options;

cairn_keypoints cairn_superpoint_pick(const cairn_superpoint_maps *maps, cairn_superpoint_options options,
                                      cairn_arena *arena);

/* Scales a descriptor to unit length. */
void cairn_superpoint_normalise(float *descriptor);
