/* The colours that networks pretrained on ImageNet expect. */
#pragma once

#include "kernels/nn.h"

/* Of red, green and blue, on a scale of 0 to 1. */
nn_tensor *nn_imagenet_mean(cairn_graph *graph);
nn_tensor *nn_imagenet_deviation(cairn_graph *graph);

/* From -1 ... 1 to standard deviations from the mean. */
nn_tensor *nn_imagenet_units(nn_tensor *image);

/* The same from 0 ... 255. */
nn_tensor *nn_imagenet_units_of_bytes(nn_tensor *image);
