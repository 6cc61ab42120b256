/* Ops that move values without changing them. */
#pragma once

#include "core/graph/op.h"

/* Whether `y` is its inputs, joined along their last axis. */
bool cairn_joins_channels(const nn_tensor *y);
