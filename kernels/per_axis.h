/* Scaling along one axis, and summing onto one. Each is the other's gradient. The attribute of both is the axis, an
 * int. */
#pragma once

#include "kernels/axis.h"

/* Whether `y` scales and shifts the channels of `x`. Its inputs are then x, the gain and the shift. */
bool cairn_is_channel_affine(const nn_tensor *y, const nn_tensor *x);

/* If y only scales its first input along the first axis, the gain; otherwise NULL. */
nn_tensor *cairn_first_axis_gain(const nn_tensor *y);
