/* Sets of members, such as keypoints, that are padded to one length. Each sample's count says how many are real. */
#pragma once

#include "kernels/math/pack.h"

/* With no counts, all `length` are real. No value of a count leads outside the set. */
CAIRN_SHARED int64_t cairn_real_count(const float *counts, int64_t sample, int64_t length) {
    if (!counts || counts[sample] >= (float)length)
        return length;
    return counts[sample] > 0 ? (int64_t)counts[sample] : 0;
}

/* The rows are the samples' members. */
typedef struct {
    cairn_values out, x;
    const float *counts;
    int64_t length, width;
} cairn_clear_padding_args;

CAIRN_SHARED void cairn_clear_padding_item(const cairn_clear_padding_args *a, cairn_item item) {
    int64_t at = item.row * a->width + item.column;
    bool real = item.row % a->length < cairn_real_count(a->counts, item.row / a->length, a->length);
    cairn_store(a->out, at, item.count, real ? cairn_load(a->x, at, item.count) : cairn_splat(0));
}

/* A pack from a row of which `length` values are real. The lanes past them hold `absent`. */
CAIRN_SHARED cairn_pack cairn_load_real(const float *row, int64_t column, int64_t length, float absent) {
    int count = cairn_lanes_in(length - column);
    cairn_pack pack = cairn_load(cairn_floats_at(row), column, count);
    if (count < CAIRN_LANES)
        CAIRN_EACH_LANE(i)
            pack.at[i] = i < count ? pack.at[i] : absent;
    return pack;
}

CAIRN_SHARED void cairn_keep_larger(cairn_pack *largest, cairn_pack other) {
    CAIRN_EACH_LANE(i)
        largest->at[i] = other.at[i] > largest->at[i] ? other.at[i] : largest->at[i];
}

CAIRN_SHARED float cairn_largest_lane(cairn_pack pack) {
    float largest = -INFINITY;
    CAIRN_EACH_SINGLE_LANE(i)
        largest = pack.at[i] > largest ? pack.at[i] : largest;
    return largest;
}

CAIRN_SHARED float cairn_largest_in_row(const float *row, int64_t length) {
    cairn_pack tops = cairn_splat(-INFINITY);
    for (int64_t at = 0; at < length; at += CAIRN_LANES)
        cairn_keep_larger(&tops, cairn_load_real(row, at, length, -INFINITY));
    return cairn_largest_lane(tops);
}

/* e^(scale x) for scale x <= 0, and exactly 0 far below, so that padding of minus infinity has no weight at all. It
 * keeps NaN. Softmaxes spend their time here, so it is leaner than cairn_exp: a power of 2, whose polynomial is summed
 * in pairs. Its error is 2e-7, plus that of rounding the exponent. */
CAIRN_SHARED float cairn_weight(float x, float scale) {
    const float rounder = 0x1.8p23F + 127; /* adding it leaves the nearest integer in the low bits, with its bias */
    float power = x * (scale * 1.44269504F), shifted = power + rounder;
    float r = power - (shifted - rounder), square = r * r;
    float high = 0.240222421F + r * 0.0555073375F + square * (0.00967151297F + r * 0.00132647274F);
    float weight = (1 + r * 0.693146978F + square * high) * cairn_float_of(cairn_bits_of(shifted) << 23);
    return power < -125.0F ? 0 : weight;
}
