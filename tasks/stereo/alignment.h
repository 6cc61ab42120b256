/* Whether two images look like the left and right views of a rectified pair. A model gives a plausible disparity for
 * any two images, so this looks at the images alone. */
#pragma once

#include "tasks/stereo/stereo.h"

/* Sets `doubt` to what seems wrong, or to NULL. Images too small or too plain to judge raise none. */
bool cairn_stereo_check_alignment(cairn_stereo pair, cairn_arena *arena, const char **doubt, cairn_error *error);
