/* CosyPose's single-view network. Poses are [N, 4, 4], in metres, and take an object's points to the camera. */
#pragma once

#include "models/blocks/layers.h"

enum { COSYPOSE_QUATERNION_DIMS = 7, COSYPOSE_TWO_AXES_DIMS = 9 };

/* What one iteration starts from, and what the network makes of it. */
typedef struct {
    nn_tensor *guess, *camera; /* the crop's */
    nn_tensor *head;           /* [N, 7 or 9]: a rotation, a shift in the crop's pixels, and a ratio of depths */
} cosypose_correction;

nn_tensor *cosypose_corrected(cosypose_correction correction);

typedef struct {
    nn_tensor *pose, *points, *symmetries;
} cosypose_truth;

/* Both are summed over the samples. The first judges rotation, shift and depth each alone, up to symmetry. */
nn_tensor *cosypose_disentangled_loss(cosypose_correction correction, cosypose_truth truth);
nn_tensor *cosypose_plain_loss(cosypose_correction correction, cosypose_truth truth);
