/* What attention does between its matrix products. */
#pragma once

#include "kernels/math/padding.h"

/* Between [samples, tokens, heads x width] and [samples, heads, tokens, width], whose rows the loop's are. */
typedef struct {
    cairn_values joined, apart;
    int64_t heads, tokens, width;
    bool interleaved, joining;
} cairn_heads_args;

CAIRN_SHARED void cairn_move_heads_item(const cairn_heads_args *a, cairn_item item) {
    int64_t matrix = item.row / a->tokens, head = matrix % a->heads, apart = item.row * a->width + item.column;
    int64_t token = matrix / a->heads * a->tokens + item.row % a->tokens, step = a->interleaved ? a->heads : 1;
    int64_t joined = token * a->heads * a->width + head * (a->interleaved ? 1 : a->width) + item.column * step;
    if (a->joining)
        cairn_scatter(a->joined, joined, step, item.count, cairn_load(a->apart, apart, item.count));
    else
        cairn_store(a->apart, apart, item.count, cairn_gather(a->joined, joined, step, item.count));
}

/* A block of scores, [matrices, queries, pitch]. An item takes one query's row. */
typedef struct {
    float *scores, *weight_grads;      /* both are used up */
    cairn_values weights, score_grads; /* the results, which may lie in the same places */
    const float *counts;               /* of each sample's keys */
    int64_t first_matrix, heads, queries, pitch;
    float scale;
} cairn_softmax_args;

CAIRN_SHARED int64_t cairn_real_keys(const cairn_softmax_args *a, cairn_item item) {
    return cairn_real_count(a->counts, (a->first_matrix + item.row / a->queries) / a->heads, item.count);
}

/* Turns a row's scores into weights that lack only a factor, which it returns. */
CAIRN_SHARED float cairn_exponentiate(float *row, int64_t keys, float scale) {
    float top = cairn_largest_in_row(row, keys);
    cairn_pack sums = cairn_splat(0);
    for (int64_t key = 0; key < keys; key += CAIRN_LANES) {
        cairn_pack weights = cairn_load_real(row, key, keys, -INFINITY);
        CAIRN_EACH_LANE(i)
            weights.at[i] = cairn_weight(weights.at[i] - top, scale);
        cairn_add_scaled(&sums, 1, weights);
        cairn_store(cairn_floats_at(row), key, CAIRN_LANES, weights);
    }
    return keys ? 1 / cairn_sum_lanes(sums) : 0;
}

/* The pitch leaves room for whole packs. */
CAIRN_SHARED void cairn_softmax_item(const cairn_softmax_args *a, cairn_item item) {
    int64_t start = item.row * a->pitch, keys = cairn_real_keys(a, item);
    float factor = cairn_exponentiate(a->scores + start, keys, a->scale);
    for (int64_t key = 0; key < item.count; key += CAIRN_LANES) {
        cairn_pack weights = cairn_splat(0);
        if (key < keys)
            cairn_add_scaled(&weights, factor, cairn_load(cairn_floats_at(a->scores), start + key, CAIRN_LANES));
        cairn_store(a->weights, start + key, CAIRN_LANES, weights);
    }
}

/* The same weights w, and from their gradients g those of the scores: scale w (g - w . g). */
CAIRN_SHARED void cairn_softmax_grad_item(const cairn_softmax_args *a, cairn_item item) {
    int64_t start = item.row * a->pitch, keys = cairn_real_keys(a, item);
    const float *row = a->scores + start, *row_grads = a->weight_grads + start;
    float factor = cairn_exponentiate(a->scores + start, keys, a->scale);
    cairn_pack products = cairn_splat(0);
    for (int64_t key = 0; key < keys; key += CAIRN_LANES) {
        cairn_pack weights = cairn_load(cairn_floats_at(row), key, CAIRN_LANES);
        cairn_pack grads = cairn_load_real(row_grads, key, keys, 0);
        CAIRN_EACH_LANE(i)
            products.at[i] += weights.at[i] * grads.at[i];
    }
    float mean = factor * cairn_sum_lanes(products);
    for (int64_t key = 0; key < item.count; key += CAIRN_LANES) {
        cairn_pack weights = cairn_splat(0), grads = cairn_splat(0);
        if (key < keys) {
            weights = cairn_load(cairn_floats_at(row), key, CAIRN_LANES);
            grads = cairn_load_real(row_grads, key, keys, 0);
        }
        CAIRN_EACH_LANE(i) {
            weights.at[i] *= factor;
            grads.at[i] = a->scale * weights.at[i] * (grads.at[i] - mean);
        }
        cairn_store(a->weights, start + key, CAIRN_LANES, weights);
        cairn_store(a->score_grads, start + key, CAIRN_LANES, grads);
    }
}
