/* For the ops that take padded sets. */
#pragma once

#include "core/graph/graph.h"

/* Whether these are float32 counts for x's samples, or absent. */
static inline bool cairn_counts_fit(const nn_tensor *x, const nn_tensor *counts) {
    return !counts || (counts->dtype == CAIRN_F32 && cairn_shape_equal(counts->shape, CAIRN_SHAPE(nn_dim(x, 0))));
}
