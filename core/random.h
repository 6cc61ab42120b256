/* The arithmetic of random streams. CUDA compiles this header too. */
#pragma once

#include "cairn/random.h"
#include "core/dtype.h"

#include <stddef.h>
#include <stdint.h>

#define CAIRN_GOLDEN_GAMMA 0x9E3779B97F4A7C15ULL

/* The finaliser of SplitMix64 (Steele, Lea and Flood, 2014). */
CAIRN_SHARED uint64_t cairn_mix_bits(uint64_t z) {
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL;
    return z ^ (z >> 31);
}

CAIRN_SHARED uint64_t cairn_fork_key(uint64_t key, uint64_t index) {
    return cairn_mix_bits(key ^ cairn_mix_bits(index + CAIRN_GOLDEN_GAMMA));
}

uint64_t cairn_hash(const void *data, size_t bytes);
