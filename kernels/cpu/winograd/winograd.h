/* The CPU's own kernels for 3x3 convolutions at stride 1, in float32. See kernels/conv.h. */
#pragma once

#include "core/graph/op.h"

extern const cairn_kernel cairn_winograd_conv, cairn_winograd_weight_grad, cairn_winograd_pack, cairn_winograd_unpack;
