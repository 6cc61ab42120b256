/* The feature pyramid network (Lin et al., 2017), under torchvision's keys. */
#pragma once

#include "models/blocks/layers.h"

/* Replaces each of the maps, finest first, with one of `width` channels that has taken in the coarser ones. */
void nn_feature_pyramid(nn_scope m, nn_tensor *maps[], int count, int64_t width);
