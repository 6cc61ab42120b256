/* The norms, as other ops see them. */
#pragma once

#include "core/graph/op.h"

/* True of the gradient before an instance or batch norm, summed over the whole batch: the norm undoes any shift of a
 * channel. */
bool cairn_channels_sum_to_zero(const nn_tensor *x);
