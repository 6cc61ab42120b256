/* Resizing as Pillow's bilinear filter does it, and so torchvision: where an image shrinks, the filter widens. */
#pragma once

#include "core/array.h"

/* Fills `into` with the part of `image` that lies right of column `left` and below row `top`. Both are u8 [H,W,3]. */
bool cairn_resize_image(const cairn_array *image, int left, int top, const cairn_array *into, cairn_error *error);
