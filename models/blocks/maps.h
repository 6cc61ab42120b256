/* What several models do to maps outside their layers. Nothing here has weights. */
#pragma once

#include "kernels/nn.h"

/* A list of at most CAIRN_MAX_INPUTS numbers, as float32. */
nn_tensor *nn_constants(cairn_graph *graph, const float *values, int count);

/* A map's cells as a list, [N, H W, C]. */
nn_tensor *nn_as_tokens(nn_tensor *map);

/* Repeats the values of `x` until they fill a shape, as float32. */
nn_tensor *nn_tile(nn_tensor *x, cairn_shape shape);

/* Of each pixel's channels, in every one of them, as float32. */
nn_tensor *nn_squared_length(nn_tensor *x);
nn_tensor *nn_unit_length(nn_tensor *x);

/* PyTorch's: channel (c factor + i) factor + j becomes channel c of the fine pixel (i, j). */
nn_tensor *nn_pixel_shuffle(nn_tensor *x, int factor);
