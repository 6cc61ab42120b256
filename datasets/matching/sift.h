/* SIFT from VLFeat, with the settings, scores and descriptors of OpenCV's, so that weights move between the two. */
#pragma once

#include "datasets/matching/keypoints.h"

enum { CAIRN_SIFT_DIM = 128 };

/* The `limit` strongest, in the arena. A point comes once for each of its orientations. */
bool cairn_sift_find(const cairn_grey *image, int limit, cairn_arena *arena, cairn_keypoints *found,
                     cairn_error *error);
