/* A choice of a run's pictures, small enough to go into a page. */
#pragma once

#include <cJSON.h>

/* Adds `pictures` to `run`: [{name, step, src}], at most `most` of them, none wider or higher than `side`. They show
 * the latest validation's samples and, as far as there is room, the same at earlier steps. One that cannot be read is
 * left out, with a warning. */
void cairn_add_gallery(cJSON *run, const char *logdir, int most, int side);
