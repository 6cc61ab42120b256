/* What the readers of pixel files share. */
#pragma once

#include "core/files.h"
#include "formats/image.h"

/* Turns a file's bytes into an array. Its errors give only the reason. */
typedef bool cairn_decoder(cairn_bytes bytes, cairn_arena *arena, cairn_array *array, cairn_error *error);

cairn_decoder cairn_decode_png, cairn_decode_jpeg;

/* Reads the file, decodes it, and puts its name in front of an error. */
bool cairn_decode_file(const char *path, cairn_decoder *decode, cairn_arena *arena, cairn_array *array,
                       cairn_error *error);

/* Allocates an array of [H,W] or [H,W,C] as a header gave them, unless they are past the limits. */
bool cairn_allocate_pixels(cairn_dtype dtype, cairn_shape shape, cairn_arena *arena, cairn_array *array,
                           cairn_error *error);
