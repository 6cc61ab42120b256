/* The ops that only the vision transformers need. */
#pragma once

#include "kernels/nn.h"

/* PyTorch's bicubic resize with align_corners=False, as a constant. Along each axis its scale factor is (the result's
 * size + slack) / the operand's. */
nn_tensor *nn_resize_bicubic(nn_tensor *x, int64_t height, int64_t width, double slack);

/* Rotary positions, for a map of queries or keys. A head's first half turns with the row, and its second with the
 * column. In a half of n values, value j pairs with j + n / 2, and they turn by position base^(-2 j / n) radians. */
nn_tensor *nn_rotate_by_position(nn_tensor *x, int heads, float base);

nn_tensor *nn_expm1(nn_tensor *x); /* e^x - 1, also near 0 */
