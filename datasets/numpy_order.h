/* Some benchmarks define their samples by a shuffle of NumPy's. */
#pragma once

#include "core/arena.h"

#include <stdint.h>

/* What np.random.permutation(count) gives after np.random.seed(seed). */
int *cairn_numpy_permutation(uint32_t seed, int count, cairn_arena *arena);
