/* Portable float maps, as f32 [H,W] or [H,W,3] with the top row first. The limits of formats/image.h apply. */
#pragma once

#include "core/array.h"

/* The sign of the header's scale gives the byte order. Its size is ignored, as the stereo benchmarks intend. */
bool cairn_pfm_read(const char *path, cairn_arena *arena, cairn_array *values, cairn_error *error);

bool cairn_pfm_write(const char *path, const cairn_array *values, cairn_error *error);
