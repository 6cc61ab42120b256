/* NumPy's .npy files, and .npz archives of them. */
#pragma once

#include "core/array.h"

/* Gives f32 of the stored shape, row-major, from floats, integers or booleans in either byte order and either order
 * of axes. */
bool cairn_npy_read(const char *path, cairn_arena *arena, cairn_array *values, cairn_error *error);

/* The same for the array of that name in an archive. */
bool cairn_npz_read(const char *path, const char *name, cairn_arena *arena, cairn_array *values, cairn_error *error);

/* Takes any shape, and any dtype but bf16. */
bool cairn_npy_write(const char *path, const cairn_array *values, cairn_error *error);
