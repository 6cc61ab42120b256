/* Batched matrix products. The attributes are nn_matmul_opts. */
#pragma once

#include "core/graph/op.h"
#include "kernels/nn.h"

extern const cairn_kernel cairn_matmul_cpu;
