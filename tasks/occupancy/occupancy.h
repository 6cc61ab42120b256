/* Occupancy: which voxels of a region ahead of a calibrated stereo pair hold an obstacle. The world is in metres: x to
 * the right, y down and z ahead. Names that end in 101 are the left camera's, and those in 103 the right one's.
 *
 *   left, right                       u8  [H,W,3]
 *   cam_101, cam_103                  f32 [6]      W, H, fx, fy, cx and cy of the images as given
 *   T_world_cam_101, T_world_cam_103  f32 [12]     R by rows, then t: R p + t takes the world to the camera
 *   voxel_grid_0 to voxel_grid_3      u8  [X,Y,Z]  the ground truth, 0 or 1; each level halves the voxels' edge
 *
 * A dataset may add `roi_scale`, f32 [6]: the region's low and high x, y and z. Predictions lie there, and a
 * model may refuse it. A model's outputs are the probabilities `occupancy_0` to `occupancy_3`, f32 [N,X,Y,Z]. */
#pragma once

#include "tasks/task.h"

enum { CAIRN_VOXEL_LEVELS = 4, CAIRN_FINEST_LEVEL = CAIRN_VOXEL_LEVELS - 1 };
enum { CAIRN_MAX_OCCUPANCY_SIDE = 4096 };

/* By level: of the ground truth, and of a model's outputs. */
extern const char *const cairn_voxel_grid_names[CAIRN_VOXEL_LEVELS], *const cairn_occupancy_names[CAIRN_VOXEL_LEVELS];

/* Along axis 0, 1 or 2. */
static inline int cairn_voxels_along(int level, int axis) {
    return (const int[]){6, 2, 10}[axis] << level;
}

static inline int cairn_voxel_count(int level) {
    return cairn_voxels_along(level, 0) * cairn_voxels_along(level, 1) * cairn_voxels_along(level, 2);
}

static inline double cairn_voxel_edge(int level) {
    return 3.0 / (1 << level);
}

static inline int cairn_voxel_index(int level, int x, int y, int z) {
    return (x * cairn_voxels_along(level, 1) + y) * cairn_voxels_along(level, 2) + z;
}

/* The row of a `roi_scale` option, for a region that starts at this x. */
#define CAIRN_ROI_OPTION(owner, left)                                                                                  \
    CAIRN_FLOATS(owner, roi_scale, ((left), (left) + 18, -3, 3, 0, 30), -1e4, 1e4,                                     \
                 "the region's low and high x, y and z, in metres")

/* Refuses a region that the grids do not fill exactly. `key` is the option's, in full. */
bool cairn_check_roi(const char *key, const double roi[6], cairn_error *error);

typedef struct {
    float width, height, fx, fy, cx, cy;
} cairn_pinhole;

typedef struct {
    float rotation[3][3], translation[3];
} cairn_extrinsics;

/* A sample and its outputs by name. What they lack is NULL. */
typedef struct {
    int height, width;
    uint8_t *image[2];
    cairn_pinhole *camera[2];
    cairn_extrinsics *pose[2];
    float *roi;
    uint8_t *truth[CAIRN_VOXEL_LEVELS];
    const float *predicted[CAIRN_VOXEL_LEVELS];
} cairn_occupancy;

/* `outputs` may be NULL. */
cairn_occupancy cairn_occupancy_view(const cairn_fields *sample, const cairn_fields *outputs);

/* The fields of a sample with images of this size, `roi_scale` among them, with NULL data. */
cairn_fields cairn_occupancy_shapes(int height, int width, bool with_truth);

/* Gives those fields zeroed data, and fills in the region. */
bool cairn_occupancy_allocate(const int size[2], const double roi[6], bool with_truth, cairn_arena *arena,
                              cairn_fields *sample, cairn_error *error);
