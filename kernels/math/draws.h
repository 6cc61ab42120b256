/* Random numbers inside a graph. Each sample has a 64-bit key, as two words, and a draw is a hash of that key and of
 * the value's place in the sample. In `uniform` and `dropout` the rows are the samples. */
#pragma once

#include "core/random.h"
#include "kernels/math/pack.h"

/* What a replay's draws follow from. */
typedef struct {
    uint64_t key;  /* of the seed and the step */
    int64_t first; /* the place of the replay's first sample in the global batch */
} cairn_draws;

typedef struct {
    cairn_draws *to, value;
} cairn_set_draws_args;

CAIRN_SHARED void cairn_set_draws_item(const cairn_set_draws_args *a, cairn_item item) {
    a->to[item.column] = a->value;
}

/* The columns are the samples. Without `draws`, all get the same key. */
typedef struct {
    uint64_t *keys;
    const cairn_draws *draws;
    uint64_t purpose;
} cairn_sample_keys_args;

CAIRN_SHARED void cairn_sample_keys_item(const cairn_sample_keys_args *a, cairn_item item) {
    uint64_t sample = a->draws ? cairn_fork_key(a->draws->key, (uint64_t)(a->draws->first + item.column)) : 0;
    a->keys[item.column] = cairn_fork_key(sample, a->purpose);
}

typedef struct {
    cairn_values out, x;
    const uint64_t *keys;
    int64_t width;
    float rate;
} cairn_draw_args;

/* The finaliser of MurmurHash3. Unlike a 64-bit one, it vectorises. */
CAIRN_SHARED uint32_t cairn_scramble(uint32_t z) {
    z = (z ^ (z >> 16)) * 0x85EBCA6BU;
    z = (z ^ (z >> 13)) * 0xC2B2AE35U;
    return z ^ (z >> 16);
}

/* Odd multiples of 2^-24, so neither 0 nor 1. */
CAIRN_SHARED cairn_pack cairn_drawn(const cairn_draw_args *a, cairn_item item) {
    uint32_t low = (uint32_t)a->keys[item.row] + (uint32_t)item.column, high = (uint32_t)(a->keys[item.row] >> 32);
    cairn_pack drawn;
    CAIRN_EACH_LANE(i)
        drawn.at[i] = (float)(int32_t)(cairn_scramble(cairn_scramble(low + (uint32_t)i) ^ high) >> 8 | 1) * 0x1p-24F;
    return drawn;
}

CAIRN_SHARED void cairn_uniform_item(const cairn_draw_args *a, cairn_item item) {
    cairn_store(a->out, item.row * a->width + item.column, item.count, cairn_drawn(a, item));
}

CAIRN_SHARED void cairn_dropout_item(const cairn_draw_args *a, cairn_item item) {
    int64_t at = item.row * a->width + item.column;
    cairn_pack y = cairn_load(a->x, at, item.count), drawn = cairn_drawn(a, item);
    float gain = a->rate < 1 ? 1 / (1 - a->rate) : 0;
    CAIRN_EACH_LANE(i)
        y.at[i] *= drawn.at[i] < a->rate ? 0 : gain;
    cairn_store(a->out, at, item.count, y);
}
