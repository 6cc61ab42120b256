/* Small copies of pictures, for pages. */
#pragma once

#include "core/array.h"
#include "core/files.h"

/* The bytes of a JPEG file in the arena. It takes u8 [H,W,3], and shrinks it until neither side exceeds `side`. */
cairn_bytes cairn_thumbnail(cairn_arena *arena, const cairn_array *image, int side);
