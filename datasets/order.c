#include "datasets/order.h"

static int64_t epoch_size(const cairn_loader_config *config, int64_t samples) {
    return config->epoch_size.set ? config->epoch_size.value : samples;
}

int64_t cairn_loader_steps_per_epoch(const cairn_loader_config *config, int64_t samples) {
    return (epoch_size(config, samples) + config->batch_size - 1) / config->batch_size;
}

/* One element of a random permutation of 0 to count - 1. A Feistel network permutes a power of four, and is applied
 * again until the value falls in range. */
static int64_t permuted(int64_t index, int64_t count, cairn_random key) {
    enum { ROUNDS = 6 };
    int half_bits = 2; /* narrower halves mix poorly */
    while ((count - 1) >> 2 * half_bits)
        half_bits++;
    uint64_t mask = (UINT64_C(1) << half_bits) - 1, value = (uint64_t)index;
    do {
        for (uint64_t round = 0; round < ROUNDS; round++) {
            uint64_t low = value & mask, noise = cairn_random_fork(key, low * ROUNDS + round).key;
            value = low << half_bits | ((value >> half_bits ^ noise) & mask);
        }
    } while (value >= (uint64_t)count);
    return (int64_t)value;
}

cairn_pick cairn_training_pick(const cairn_loader_config *config, int64_t samples, uint64_t seed, int64_t place) {
    int64_t size = epoch_size(config, samples);
    int64_t places = cairn_loader_steps_per_epoch(config, samples) * config->batch_size;
    int64_t epoch = place / places, position = place % places;
    /* Epochs are cut from endless passes over the set, so short ones still reach every sample in turn. An epoch's
     * last batch is filled from its start. */
    int64_t drawn = epoch * size + position % size, pass = drawn / samples, index = drawn % samples;
    if (config->shuffle)
        index = permuted(index, samples, cairn_random_fork(cairn_random_named(seed, "order"), (uint64_t)pass));
    cairn_random of_epoch = cairn_random_fork(cairn_random_named(seed, "augmentation"), (uint64_t)epoch);
    return (cairn_pick){index, cairn_random_fork(of_epoch, (uint64_t)position)};
}

cairn_pick cairn_replacement_pick(cairn_pick damaged, int64_t samples) {
    cairn_random random = cairn_random_fork(damaged.random, UINT64_MAX);
    int64_t distance = samples > 1 ? 1 + cairn_random_below(&random, samples - 1) : 0;
    return (cairn_pick){(damaged.index + distance) % samples, random};
}
