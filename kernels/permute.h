#pragma once

#include "core/graph/graph.h"

/* nn_permute for x seen as up to eight axes, whose sizes are given in the order of `from`. The result is reshaped. */
nn_tensor *cairn_permute_as(nn_tensor *x, const int64_t sizes[], const char *from, const char *to, cairn_shape shape);
