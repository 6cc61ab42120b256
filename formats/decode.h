/* What the readers of pixel files share. */
#pragma once

#include "core/files.h"
#include "formats/image.h"

/* Turns a file's bytes into an array. Its errors give only the reason. */
typedef bool cairn_decoder(cairn_bytes bytes, cairn_arena *arena, cairn_array *array, cairn_error *error);

cairn_decoder cairn_decode_png, cairn_decode_jpeg, cairn_decode_ppm, cairn_decode_pfm, cairn_decode_flo,
    cairn_decode_npy;

/* Reads the file, decodes it, and puts its name in front of an error. */
bool cairn_decode_file(const char *path, cairn_decoder *decode, cairn_arena *arena, cairn_array *array,
                       cairn_error *error);

/* Refuses a header's [H,W] or [H,W,C] if it is past the limits. */
bool cairn_check_pixels(cairn_shape shape, cairn_error *error);

/* Refuses a file of an uncompressed `format` unless it has just the bytes that its header calls for. */
bool cairn_check_stored(const char *format, size_t wanted, size_t stored, cairn_error *error);

bool cairn_allocate_array(cairn_dtype dtype, cairn_shape shape, cairn_arena *arena, cairn_array *array,
                          cairn_error *error);

/* Writes a file of a header and the values as they lie in memory. */
bool cairn_write_values(const char *path, const void *header, size_t header_bytes, const cairn_array *values,
                        cairn_error *error);
