/* The orientation that cameras record in place of turning the pixels. */
#pragma once

#include "core/array.h"

/* What comes before the EXIF data in a JPEG's segment. */
#define CAIRN_EXIF_TAG "Exif\0"

/* Turns or mirrors `image`, u8 [H,W,3], as a viewer would. Data that gives no orientation leaves it alone. */
bool cairn_exif_orient(const uint8_t *exif, size_t size, cairn_array *image, cairn_error *error);
