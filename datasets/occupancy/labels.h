/* Voxel labels from a depth map. */
#pragma once

#include "tasks/occupancy/cameras.h"

/* What the left camera sees, in the images as they are stored. */
typedef struct {
    cairn_array depth; /* f32 [H,W], in metres; not positive or not finite where unknown */
    const float *flow; /* [H,W,2], or NULL: where the point of each pixel has moved to */
} cairn_depth_map;

typedef struct {
    const double *roi; /* low and high x, y and z */
    double ground;     /* points whose y is above it are left out */
    const int *gates;  /* by level: the points that it takes to occupy a voxel */
    const int *window; /* the height and width of the part of the map that is used */
} cairn_label_rules;

/* Fills the grids, and gives the number of points in the region. A voxel is occupied if its parent is and if it holds
 * enough points; one on a face counts for both sides. */
int64_t cairn_label_voxels(const cairn_depth_map *map, const cairn_cameras *cameras, const cairn_label_rules *rules,
                           uint8_t *const grids[CAIRN_VOXEL_LEVELS]);
