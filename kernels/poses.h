/* Ops on rigid poses, all of which give float32 constants. A pose is [N, 4, 4] and takes an object's points, [N, P, 3]
 * in metres, to the camera. A camera is [N, 3, 3], and a box [N, 4]: x1, y1, x2, y2. */
#pragma once

#include "kernels/nn.h"

/* A box about the object's origin that holds its points with a margin, and the camera of its crop to a given size. */
typedef struct {
    float aspect; /* of the box: its width over its height */
    float height, width;
} nn_frame_opts;
typedef struct {
    nn_tensor *box, *camera;
} nn_frame;
nn_frame nn_frame_object(nn_tensor *pose, nn_tensor *points, nn_tensor *camera, nn_frame_opts opts);

/* A pose on the ray through the box's centre: unturned at 1 m, or upright and at the depth at which it fills the box.
 */
nn_tensor *nn_place_object(nn_tensor *box, nn_tensor *points, nn_tensor *camera, bool upright);

/* Adds normal noise: turns about the object's axes, and shifts along the camera's. Outside training, a sample's noise
 * is a function of `truth`, another pose. */
typedef struct {
    float degrees, lateral, depth; /* standard deviations */
} nn_pose_noise;
nn_tensor *nn_disturb_pose(nn_tensor *pose, nn_tensor *truth, nn_pose_noise noise);

/* A random `count` of each sample's points, without replacement; all, if there are no more. */
nn_tensor *nn_pick_points(nn_tensor *points, int64_t count);

/* `truth` times the one of `symmetries`, [N, S, 4, 4], that brings the points nearest to the estimate's, in L1. */
nn_tensor *nn_nearest_symmetry(nn_tensor *estimate, nn_tensor *truth, nn_tensor *symmetries, nn_tensor *points);
