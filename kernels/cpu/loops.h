/* The loops of kernels/math on the CPU's threads and vector instructions. */
#pragma once

#include "core/graph/backend.h"

void cairn_cpu_launch(cairn_backend *backend, const cairn_launch *launch);
