/* Middlebury's .flo files, as f32 [H,W,2] of (x, y) with the top row first. The limits of formats/image.h apply. */
#pragma once

#include "core/array.h"

/* The format marks an unknown vector by a part above 1e9 in size; both parts of it are then given as NaN. */
bool cairn_flo_read(const char *path, cairn_arena *arena, cairn_array *flow, cairn_error *error);

bool cairn_flo_write(const char *path, const cairn_array *flow, cairn_error *error);
