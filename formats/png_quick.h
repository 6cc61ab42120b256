/* The pixels of the PNGs that training reads most, in under half of libpng's time. libpng inflates with zlib, a row at
 * a time, and undoes the filters a byte at a time; this inflates with libdeflate and takes a pixel's channels together.
 */
#pragma once

#include "core/array.h"
#include "core/files.h"

/* Fills `image`, u8 [H,W,3], from 8-bit RGB or RGBA that is not interlaced. `chunks` runs from the first IDAT to the
 * end of the file. It gives up on anything out of the ordinary, and leaves it to libpng to say what. */
bool cairn_png_read_quickly(cairn_bytes chunks, int channels, const cairn_array *image);
