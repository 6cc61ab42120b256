/* The ways in which stereo datasets store their ground truth. */
#pragma once

#include "core/array.h"

/* Gives f32 [H,W], not finite where unknown. Disparity is in pixels. */
typedef bool cairn_truth_reader(const char *path, cairn_arena *arena, cairn_array *values, cairn_error *error);

cairn_truth_reader cairn_pfm_disparity;           /* a negative value is unknown */
cairn_truth_reader cairn_kitti_disparity;         /* a 16-bit PNG in 256ths, 0 where unknown */
cairn_truth_reader cairn_sintel_disparity;        /* 24 bits over a PNG's red, green and blue */
cairn_truth_reader cairn_tartanair_depth;         /* in metres: NPY, or a PNG with a float's bytes in each pixel */
cairn_truth_reader cairn_tartanair_disparity;     /* from that depth */
cairn_truth_reader cairn_fallingthings_disparity; /* from a depth PNG and the camera file beside it */

/* A user's PFM, NPY or grey PNG, whose values are `scale` times the disparity, and 0 or not finite where unknown. A
 * scale of 0 stands for 1 in PFM and NPY and for 256 in a 16-bit PNG, and refuses any other PNG. */
bool cairn_scaled_disparity(const char *path, double scale, cairn_arena *arena, cairn_array *values,
                            cairn_error *error);
