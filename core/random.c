#include "core/random.h"

#include <math.h>
#include <string.h>

uint64_t cairn_hash(const void *data, size_t bytes) {
    uint64_t hash = 0xCBF29CE484222325ULL; /* FNV-1a */
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ ((const uint8_t *)data)[i]) * 0x100000001B3ULL;
    return cairn_mix_bits(hash);
}

cairn_random cairn_random_named(uint64_t seed, const char *purpose) {
    return cairn_random_fork((cairn_random){.key = cairn_hash(purpose, strlen(purpose))}, seed);
}

cairn_random cairn_random_fork(cairn_random parent, uint64_t index) {
    return (cairn_random){.key = cairn_fork_key(parent.key, index)};
}

uint64_t cairn_random_bits(cairn_random *stream) {
    return cairn_mix_bits(stream->key + ++stream->counter * CAIRN_GOLDEN_GAMMA);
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
