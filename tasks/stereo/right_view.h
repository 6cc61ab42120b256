/* The right view's disparity, and where the two views agree. */
#pragma once

#include "tasks/stereo/stereo.h"

/* f32 [H,W], positive: right (x, y) shows what left (x + disparity, y) shows. It runs the model once more. */
float *cairn_stereo_right_disparity(cairn_prediction *prediction, cairn_error *error);

/* Sets `mask` to 255 where a left pixel lands on a right one whose disparity is within `tolerance` of its own, and to 0
 * elsewhere. All three are [H,W]. */
void cairn_stereo_consistency(int height, int width, const float *left, const float *right, double tolerance,
                              uint8_t *mask);
