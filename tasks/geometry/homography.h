/* Homographies, which take the pixels of one image to those of another. A pixel's centre has whole coordinates. */
#pragma once

#include "tasks/geometry/ransac.h"

#include <stdbool.h>

/* The direct linear transform: least squares over all matches. False if they do not fix a homography. */
bool cairn_homography_fit(const cairn_point_pair *matches, int count, cairn_mat3 *homography);

/* RANSAC, and then least squares over its inliers. It reorders the matches. */
bool cairn_homography_fit_robustly(cairn_point_pair *matches, int count, double pixels, cairn_mat3 *homography);

/* The squared distance between where it takes `from`, and `to`. */
double cairn_homography_distance2(const cairn_mat3 *homography, cairn_point_pair match);

/* Corners 0 to 3 of an image, clockwise from the top left. */
cairn_point cairn_image_corner(int width, int height, int corner);

/* The mean distance between the first image's corners as the two map them. */
double cairn_homography_error(cairn_mat3 fitted, cairn_mat3 truth, int width, int height);
