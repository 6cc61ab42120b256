/* Ordering maps: for each pixel and each of a few neighbours, how far that neighbour's value is above the pixel's. */
#pragma once

#include "models/raftstereo/raftstereo.h"

/* Checks model.lbp_neighbor_offsets. */
bool raftstereo_check_offsets(const void *options, cairn_error *error);

/* From [N, H, W, 1] to a constant between 0 and 1, with a channel for each offset. */
nn_tensor *raftstereo_ordering(nn_scope m, const raftstereo_config *config, nn_tensor *map);
