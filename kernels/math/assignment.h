/* Between an assignment matrix, [samples, M + 1, N + 1] with the dustbins last, and lists of partners. */
#pragma once

#include "kernels/math/padding.h"

enum { CAIRN_NO_PARTNER = -1 };

typedef struct {
    const float *counts, *partners; /* [samples] and [samples, length] */
    int64_t length, step;           /* without the dustbin; the distance between members in the matrix */
} cairn_assigned_set;

typedef struct {
    cairn_assigned_set own, other;
    const float *matrix;
    float *out, *scores;
    float threshold;
} cairn_assignment_args;

CAIRN_SHARED int64_t cairn_entry_of(const cairn_assignment_args *a, int64_t sample, int64_t own, int64_t other) {
    return sample * (a->own.length + 1) * (a->other.length + 1) + own * a->own.step + other * a->other.step;
}

/* The first of each member's largest entries. Here and in the next loop, the rows are the samples and the columns the
 * own set. */
CAIRN_SHARED void cairn_best_partners_item(const cairn_assignment_args *a, cairn_item item) {
    int64_t members = cairn_real_count(a->own.counts, item.row, a->own.length);
    int64_t others = cairn_real_count(a->other.counts, item.row, a->other.length);
    cairn_pack tops = cairn_splat(-INFINITY), best = cairn_splat(CAIRN_NO_PARTNER);
    for (int64_t other = 0; other < others; other++) {
        cairn_pack entries = cairn_gather(cairn_floats_at(a->matrix), cairn_entry_of(a, item.row, item.column, other),
                                          a->own.step, item.count);
        CAIRN_EACH_LANE(i)
            best.at[i] = entries.at[i] > tops.at[i] ? (float)other : best.at[i];
        cairn_keep_larger(&tops, entries);
    }
    CAIRN_EACH_LANE(i)
        best.at[i] = item.column + i < members ? best.at[i] : (float)CAIRN_NO_PARTNER;
    cairn_store(cairn_floats_at(a->out), item.row * a->own.length + item.column, item.count, best);
}

/* The sets' partners are the best ones. */
CAIRN_SHARED void cairn_mutual_matches_item(const cairn_assignment_args *a, cairn_item item) {
    int64_t at = item.row * a->own.length + item.column, partner = (int64_t)a->own.partners[at];
    bool mutual = partner >= 0 && (int64_t)a->other.partners[item.row * a->other.length + partner] == item.column;
    float score = mutual ? expf(a->matrix[cairn_entry_of(a, item.row, item.column, partner)]) : 0;
    a->scores[at] = score;
    a->out[at] = mutual && score > a->threshold ? (float)partner : (float)CAIRN_NO_PARTNER;
}

CAIRN_SHARED bool cairn_is_real(cairn_assigned_set set, int64_t sample, int64_t member) {
    return member < cairn_real_count(set.counts, sample, set.length);
}

CAIRN_SHARED bool cairn_has_partner(cairn_assigned_set set, int64_t sample, int64_t member, int64_t partner) {
    return cairn_is_real(set, sample, member) && set.partners[sample * set.length + member] == (float)partner;
}

/* The sets' partners are the true ones. The rows and columns are the matrix's. */
CAIRN_SHARED void cairn_true_assignment_item(const cairn_assignment_args *a, cairn_item item) {
    int64_t sample = item.row / (a->own.length + 1), own = item.row % (a->own.length + 1), other = item.column;
    bool is_true = false;
    if (own == a->own.length)
        is_true = cairn_has_partner(a->other, sample, other, CAIRN_NO_PARTNER);
    else if (other == a->other.length)
        is_true = cairn_has_partner(a->own, sample, own, CAIRN_NO_PARTNER);
    else
        is_true = cairn_has_partner(a->own, sample, own, other) && cairn_is_real(a->other, sample, other);
    a->out[cairn_entry_of(a, sample, own, other)] = is_true ? 1.0F : 0.0F;
}
