/* PNG and JPEG files. Arrays are unnamed and live in the arena; every error names the file. */
#pragma once

#include "core/array.h"

enum { CAIRN_MAX_IMAGE_SIDE = 32768, CAIRN_MAX_IMAGE_PIXELS = 1 << 27 };

/* Whether the name ends in .png, .jpg or .jpeg, in any letter case. */
bool cairn_is_image_name(const char *path);

/* Gives u8 [H,W,3], RGB. The contents decide the format. Grey is repeated, alpha is dropped, and 16 bits are scaled. */
bool cairn_image_read(const char *path, cairn_arena *arena, cairn_array *image, cairn_error *error);

/* Gives f32 [H,W]: the stored values of a 16-bit grey PNG. */
bool cairn_png_read_grey16(const char *path, cairn_arena *arena, cairn_array *values, cairn_error *error);

/* Takes u8 [H,W,3]. */
bool cairn_png_write(const char *path, const cairn_array *image, cairn_error *error);
