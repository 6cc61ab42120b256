/* The motion between two cameras. All points are normalised: taken through the inverse of their camera's intrinsics. */
#pragma once

#include "tasks/geometry/ransac.h"

#include <stdbool.h>

/* A point at p in the first camera's frame lies at rotation p + translation in the second's. */
typedef struct {
    cairn_mat3 rotation;
    cairn_vec3 translation;
} cairn_pose;

/* From and to the first three rows of a 4x4 matrix. */
cairn_pose cairn_pose_load(const float *values);
void cairn_pose_store(cairn_pose pose, float *values);

/* The sum of a match's two squared distances to its epipolar lines. */
double cairn_epipolar_distance2(cairn_pose pose, cairn_point_pair match);

/* Five-point RANSAC. Of the four poses that its essential matrix allows, it gives the one with most inliers in front
 * of both cameras. The translation has length 1. It reorders the matches. */
bool cairn_pose_fit(cairn_point_pair *matches, int count, double threshold, cairn_pose *pose);

/* In degrees: the larger of the angles between the rotations, and between the lines along the translations. */
double cairn_pose_error(cairn_pose fitted, cairn_pose truth);
