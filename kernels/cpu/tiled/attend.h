/* Attention for a panel of queries, which lie along the lanes. So the scores come out in the layout in which the next
 * product reads them, and the softmax never sums across lanes. The keys come in blocks that fit the first cache; when
 * one holds a new largest score, what was summed so far is scaled down (Milakov and Gimelshein, 2018). */
#pragma once

#include "kernels/cpu/tiled/strips.h"

#include <float.h>

typedef struct {
    strip top, total; /* the largest score so far, and the sum of the weights relative to it */
} running_softmax;

INLINE cairn_lanes larger(cairn_lanes a, cairn_lanes b) {
    CAIRN_EACH_LANE(i)
        a[i] = a[i] > b[i] ? a[i] : b[i];
    return a;
}

INLINE cairn_lanes exponential(cairn_lanes x) {
    CAIRN_EACH_LANE(i)
        x[i] = cairn_exp(x[i]);
    return x;
}

static UNCHECKED void score(strip *scores, const float *keys, int64_t count, const strip *queries, int64_t width) {
    for (int64_t key = 0; key < count; key += GROUP_ROWS) {
        strip held[GROUP_ROWS] = {0};
        add_products(held, group_at(keys + key * width, width, count - key), 1, queries, 0, width);
        EACH(i, GROUP_ROWS)
            EACH(j, MOST_PACKS)
                scores[key + i].at[j] = held[i].at[j];
    }
}

/* Turns scores into weights, and returns the factor for what was summed before. It is not UNCHECKED, since GCC 12
 * crashes on inlining the checked cairn_exp into such a function. */
static strip weigh(running_softmax *softmax, strip *scores, int64_t count) {
    strip top = softmax->top, factor, total;
    for (int64_t key = 0; key < count; key++)
        EACH(j, MOST_PACKS)
            top.at[j] = larger(scores[key].at[j], top.at[j]);
    EACH(j, MOST_PACKS) {
        factor.at[j] = exponential(softmax->top.at[j] - top.at[j]);
        total.at[j] = softmax->total.at[j] * factor.at[j];
    }
    for (int64_t key = 0; key < count; key++)
        EACH(j, MOST_PACKS) {
            scores[key].at[j] = exponential(scores[key].at[j] - top.at[j]);
            total.at[j] += scores[key].at[j];
        }
    *softmax = (running_softmax){top, total};
    return factor;
}

static UNCHECKED void add_values(strip *sums, const strip *factor, const float *values, int64_t count,
                                 const strip *weights, int64_t width) {
    for (int64_t k = 0; k < width; k += GROUP_ROWS) {
        strip held[GROUP_ROWS];
        EACH(i, GROUP_ROWS)
            EACH(j, MOST_PACKS)
                held[i].at[j] = sums[k + i].at[j] * factor->at[j];
        add_products(held, group_at(values + k, 1, width - k), width, weights, 0, count);
        EACH(i, GROUP_ROWS)
            EACH(j, MOST_PACKS)
                sums[k + i].at[j] = held[i].at[j];
    }
}

static void write_queries(const cairn_attention_panel *p, const strip *sums, const strip *total) {
    for (int64_t query = 0; query < p->queries; query += CAIRN_LANES)
        for (int64_t k = 0, j = query / CAIRN_LANES; k < p->width; k += CAIRN_LANES) {
            cairn_lanes square[CAIRN_LANES], factor = 1 / total->at[j];
            EACH_PACK(i, CAIRN_LANES)
                square[i] = sums[k + i].at[j] * factor;
            transpose(square);
            for (int i = 0; i < cairn_lanes_in(p->queries - query); i++)
                store_lanes(p->y + (query + i) * p->width + k, CAIRN_LANES, square[i]);
        }
}

static void attend(const cairn_attention_panel *p) {
    int64_t width = p->width;
    strip *queries = (strip *)p->scratch, *scores = queries + width, *sums = scores + CAIRN_ATTENDED_KEYS;
    running_softmax softmax = {0};
    memset(sums, 0, (size_t)(width + GROUP_ROWS) * sizeof *sums);
    rows_to_strips(queries, p->q, width, p->queries, width);
    for (int j = 0; j < MOST_PACKS; j++) {
        softmax.top.at[j] = cairn_splat(-FLT_MAX).at;
        for (int64_t k = 0; k < width; k++)
            queries[k].at[j] *= 1 / sqrtf((float)width);
    }
    for (int64_t first = 0; first < p->keys; first += CAIRN_ATTENDED_KEYS) {
        int64_t count = cairn_min(p->keys - first, CAIRN_ATTENDED_KEYS);
        score(scores, p->k + first * width, count, queries, width);
        strip factor = weigh(&softmax, scores, count);
        add_values(sums, &factor, p->v + first * width, count, scores, width);
    }
    write_queries(p, sums, &softmax.total);
}
