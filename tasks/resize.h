/* Resizing as Pillow's bilinear filter does it, and so torchvision: where an image shrinks, the filter widens. */
#pragma once

#include "core/array.h"

/* Fills `into`. Both are u8 [H,W,3]. */
bool cairn_resize_image(const cairn_array *image, const cairn_array *into, cairn_error *error);
