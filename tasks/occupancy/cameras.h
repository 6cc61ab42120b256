/* From two images and their calibration to a sample's inputs. */
#pragma once

#include "tasks/occupancy/occupancy.h"
#include "tasks/rig.h"

/* Left and right, for the images as they are stored. */
typedef struct {
    cairn_pinhole camera[2];
    cairn_extrinsics pose[2];
} cairn_cameras;

/* How ODTFormer reads a data set whose calibration has KITTI's form. The texts end the keys of the two cameras. */
typedef struct {
    const char *rectified[2]; /* of P_rect_ and R_rect_ */
    const char *placed[2];    /* of R_ and T_ */
    int window[2];            /* the height and width that it keeps of an image */
} cairn_camera_keys;

extern const cairn_camera_keys cairn_kitti_keys, cairn_drivingstereo_keys;

bool cairn_cameras_of_file(const cairn_calibration *file, const cairn_camera_keys *keys, cairn_cameras *cameras,
                           cairn_error *error);

/* The world is the left camera's frame. */
cairn_cameras cairn_cameras_of_rig(const cairn_rig *rig);

/* Whether an image is within a tenth of the window's height and width, as a data set's own images are. */
bool cairn_window_suits(const cairn_array *image, const int window[2]);

/* The first row (axis 0) or column (axis 1) of the window, which keeps the bottom right of a larger image. */
int cairn_window_start(const cairn_array *image, const int window[2], int axis);

/* Fills the images, cameras and poses of an allocated sample from `pair`, whose first fields are the two images. It
 * resizes what lies in `window`, a height and a width. A smaller image is extended with black, below and to the right.
 */
bool cairn_occupancy_frame(const cairn_fields *pair, const cairn_cameras *cameras, const int window[2],
                           const cairn_fields *sample, cairn_error *error);

/* The row of a `resize_shape` option. */
#define CAIRN_RESIZE_SHAPE_OPTION(owner)                                                                               \
    CAIRN_INTS(owner, resize_shape, (400, 880), 1, CAIRN_MAX_OCCUPANCY_SIDE,                                           \
               "height and width at which the model sees the images")
