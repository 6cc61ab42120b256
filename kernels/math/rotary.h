/* Rotary positions in two dimensions. A row of the loop is half a head of one token, and its columns are the pairs. */
#pragma once

#include "kernels/math/pointwise.h"

typedef struct {
    cairn_values out, x;
    int64_t rows, columns, heads, pairs;
    float turns; /* for each step on the grid, of the first pair */
    float decay; /* the logarithm of each further pair's turns over those of the one before */
} cairn_rotary_args;

CAIRN_SHARED void cairn_rotary_item(const cairn_rotary_args *a, cairn_item item) {
    int64_t token = item.row / (2 * a->heads), at = item.row * 2 * a->pairs + item.column;
    float position = (float)(item.row % 2 ? token % a->columns : token / a->columns % a->rows);
    float first_pair = (float)item.column;
    cairn_pack u = cairn_load(a->x, at, item.count), v = cairn_load(a->x, at + a->pairs, item.count);
    CAIRN_EACH_LANE(i) {
        float turns = position * a->turns * cairn_exp((first_pair + (float)i) * a->decay);
        float sine = cairn_sine(turns), cosine = cairn_sine(turns + 0.25F), turned = u.at[i] * cosine - v.at[i] * sine;
        v.at[i] = v.at[i] * cosine + u.at[i] * sine;
        u.at[i] = turned;
    }
    cairn_store(a->out, at, item.count, u);
    cairn_store(a->out, at + a->pairs, item.count, v);
}
