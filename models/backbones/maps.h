/* What the backbones do to images and maps outside their layers. */
#pragma once

#include "kernels/vision.h"

/* Resizes an image so that its long side is `target_size`, with both sides then rounded up to whole patches. */
nn_tensor *nn_fit_patches(nn_tensor *image, int target_size, int patch);

/* From -1 ... 1 to ImageNet's standard deviations from its mean. */
nn_tensor *nn_imagenet_units(nn_tensor *image);
nn_tensor *nn_imagenet_mean(cairn_graph *graph); /* of each colour, on a scale of 0 to 1 */

/* Repeats the values of `x` until they fill a shape, as float32. */
nn_tensor *nn_tile(nn_tensor *x, cairn_shape shape);

/* Of each pixel's channels, in every one of them, as float32. */
nn_tensor *nn_squared_length(nn_tensor *x);
nn_tensor *nn_unit_length(nn_tensor *x);

/* PyTorch's: channel (c factor + i) factor + j becomes channel c of the fine pixel (i, j). */
nn_tensor *nn_pixel_shuffle(nn_tensor *x, int factor);
