/* Counter-based random numbers: a draw depends on its stream's key and its place in it, never on a thread or on
 * other streams. Derive a stream for each purpose: cairn_random_fork(cairn_random_named(seed, "crop"), position). */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t key, counter;
} cairn_random;

cairn_random cairn_random_named(uint64_t seed, const char *purpose);
cairn_random cairn_random_fork(cairn_random parent, uint64_t index);

/* Each draw advances the counter by one. C leaves the order of argument evaluation open: draw once a statement. */
uint64_t cairn_random_bits(cairn_random *stream);
double cairn_random_uniform(cairn_random *stream, double low, double high); /* [low, high) */
int64_t cairn_random_below(cairn_random *stream, int64_t count);            /* 0 to count - 1 */
double cairn_random_normal(cairn_random *stream);
