/* The geometry of a rectified stereo pair. Points are in metres from the left camera: x to the right, y down and z
 * ahead. Pixel (0, 0) is the centre of the top left one. */
#pragma once

#include "core/files.h"
#include "formats/calibration.h"
#include "formats/ply.h"

typedef struct {
    double fx, fy, cx, cy; /* of the left camera, in pixels */
    double doffs;          /* the right camera's cx minus the left one's */
    double baseline;       /* in metres */
    double width, height;  /* of the images that it is for; 0 if unknown */
} cairn_rig;

/* Whether predict.calib, which may be NULL, asks for each pair's own file. */
bool cairn_calibration_is_auto(const char *calib);

/* The path of that file, for a pair with these images, the left one first. NULL, with a refusal, if there is none. */
const char *cairn_calibration_beside(cairn_names images, cairn_arena *arena, cairn_error *error);

/* From Middlebury's or ETH3D's cam0, cam1, doffs and baseline, or from two of KITTI's 3x4 projections. `cameras` are
 * the keys of those two; NULL takes KITTI's colour cameras, else its grey ones. */
bool cairn_rig_of(const cairn_calibration *file, const char *const cameras[2], cairn_rig *rig, cairn_error *error);

/* Scales the rig to images that are resized copies of its own. False if this size cannot be such a copy. */
bool cairn_rig_resize(cairn_rig *rig, int width, int height);

/* Infinite where the two rays do not meet ahead of the cameras. */
double cairn_rig_depth(const cairn_rig *rig, double disparity);

cairn_ply_point cairn_rig_point(const cairn_rig *rig, double column, double row, double depth);
