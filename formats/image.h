/* PNG, JPEG, PPM and PGM files. Arrays are unnamed and live in the arena; every error names the file. */
#pragma once

#include "cairn/files.h"
#include "core/array.h"

enum { CAIRN_MAX_IMAGE_SIDE = 32768, CAIRN_MAX_IMAGE_PIXELS = 1 << 27 };

/* Gives the stored samples of any PNG, unscaled: f32 [H,W] of grey or of a palette's indices, else [H,W,2 to 4]. */
bool cairn_png_read_samples(const char *path, cairn_arena *arena, cairn_array *values, cairn_error *error);

/* The same, but they refuse any other kind than 16-bit grey, [H,W], and 16-bit RGB, [H,W,3]. */
bool cairn_png_read_grey16(const char *path, cairn_arena *arena, cairn_array *values, cairn_error *error);
bool cairn_png_read_rgb16(const char *path, cairn_arena *arena, cairn_array *values, cairn_error *error);

/* Takes u8 [H,W] or [H,W,3]. */
bool cairn_png_write(const char *path, const cairn_array *image, cairn_error *error);

/* Takes f32 [H,W] or [H,W,3], and stores each value rounded and clamped to 0 to 65535; NaN becomes 0. */
bool cairn_png_write16(const char *path, const cairn_array *values, cairn_error *error);
