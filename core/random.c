#include "core/random.h"

#include <math.h>
#include <string.h>

#define GOLDEN_GAMMA 0x9E3779B97F4A7C15ULL

/* The finaliser of SplitMix64 (Steele, Lea and Flood, 2014). */
static uint64_t mix(uint64_t z) {
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL;
    return z ^ (z >> 31);
}

uint64_t cairn_hash(const void *data, size_t bytes) {
    uint64_t hash = 0xCBF29CE484222325ULL; /* FNV-1a */
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ ((const uint8_t *)data)[i]) * 0x100000001B3ULL;
    return mix(hash);
}

cairn_random cairn_random_named(uint64_t seed, const char *purpose) {
    return cairn_random_fork((cairn_random){.key = cairn_hash(purpose, strlen(purpose))}, seed);
}

cairn_random cairn_random_fork(cairn_random parent, uint64_t index) {
    return (cairn_random){.key = mix(parent.key ^ mix(index + GOLDEN_GAMMA))};
}

uint64_t cairn_random_bits(cairn_random *stream) {
    return mix(stream->key + ++stream->counter * GOLDEN_GAMMA);
}

double cairn_random_uniform(cairn_random *stream, double low, double high) {
    return low + (high - low) * ((double)(cairn_random_bits(stream) >> 11) * 0x1p-53);
}

int64_t cairn_random_below(cairn_random *stream, int64_t count) {
    return (int64_t)(cairn_random_bits(stream) % (uint64_t)count);
}

double cairn_random_normal(cairn_random *stream) {
    uint64_t bits = cairn_random_bits(stream); /* Box-Muller on its two halves */
    double radius = sqrt(-2 * log(((double)(bits >> 32) + 0.5) * 0x1p-32));
    return radius * cos(2 * M_PI * (double)(bits & UINT32_MAX) * 0x1p-32);
}
