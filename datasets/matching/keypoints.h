/* What a detector finds in one image. */
#pragma once

#include "datasets/matching/grey.h"

typedef struct {
    float x, y, score;
    int order; /* in which it was found, to settle ties */
    const float *descriptor;
} cairn_keypoint;

typedef CAIRN_LIST(cairn_keypoint) cairn_keypoints;

/* If there are more than `limit`, keeps the strongest, by falling score. */
void cairn_keep_strongest(cairn_keypoints *keypoints, int limit);
