/* The geometric step of training on real stereo pairs. */
#pragma once

#include "tasks/stereo/stereo.h"

/* Makes `crop` a random window of `whole`. A pair that is smaller than the window is scaled up first: the images
 * bilinearly, while each known disparity is scaled and moves to its nearest pixel, never interpolated. */
bool cairn_stereo_crop(const cairn_fields *whole, int height, int width, cairn_random random, cairn_arena *arena,
                       cairn_fields *crop, cairn_error *error);
