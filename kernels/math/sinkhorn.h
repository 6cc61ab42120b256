/* Sinkhorn's iterations in the log domain, between two padded sets that each end in a dustbin.
 *
 * The loops work on two copies of the scores, one with a row for each member of either set. So both halves of an
 * iteration walk along rows, and are one loop. In the copies and in every vector, a set's dustbin comes first and its
 * real members follow with no gap, so padding costs no time and changes no bit. A vector is [samples, pitch]. */
#pragma once

#include "kernels/math/padding.h"

typedef struct {
    const float *counts;
    int64_t length, step; /* without the dustbin; the distance between members in the scores */
} cairn_sinkhorn_set;

typedef struct {
    cairn_sinkhorn_set own, other; /* the set whose members are the loop's rows, and the other */
    int64_t pitch;                 /* whole packs with room for either */
    const float *in;               /* shaped like the scores: those, or the result's gradient */
    float *out;                    /* likewise */
    float *copy, *copy_grads;      /* [samples, own.length + 1, pitch] */
    const float *other_copy_grads;
    float *duals, *log_sums, *grads; /* vectors of the own set; `grads` are the duals' */
    const float *other_duals, *other_log_sums, *other_grads;
    bool seeded; /* whether `grads` hold something to add to */
} cairn_sinkhorn_args;

/* A row of the loop, of which a sample has own.length + 1. */
typedef struct {
    int64_t sample, member, at; /* `at` is its place in a vector */
    int64_t others;             /* the other set's real members */
    bool real;
} cairn_sinkhorn_row;

CAIRN_SHARED cairn_sinkhorn_row cairn_sinkhorn_row_of(const cairn_sinkhorn_args *a, int64_t row) {
    int64_t sample = row / (a->own.length + 1), member = row % (a->own.length + 1);
    cairn_sinkhorn_row r = {sample, member, sample * a->pitch + member,
                            cairn_real_count(a->other.counts, sample, a->other.length),
                            member <= cairn_real_count(a->own.counts, sample, a->own.length)};
    return r;
}

/* Where the row meets a member of the other set in the scores, which have the dustbins last. */
CAIRN_SHARED int64_t cairn_score_place(const cairn_sinkhorn_args *a, cairn_sinkhorn_row r, int64_t other) {
    return r.sample * (a->own.length + 1) * (a->other.length + 1) +
           (r.member ? r.member - 1 : a->own.length) * a->own.step +
           (other ? other - 1 : a->other.length) * a->other.step;
}

/* The columns are the pitch. */
CAIRN_SHARED void cairn_sinkhorn_copy_item(const cairn_sinkhorn_args *a, cairn_item item) {
    cairn_sinkhorn_row r = cairn_sinkhorn_row_of(a, item.row);
    cairn_pack scores;
    CAIRN_EACH_SINGLE_LANE(i)
        scores.at[i] = item.column + i <= r.others ? a->in[cairn_score_place(a, r, item.column + i)] : -INFINITY;
    cairn_store(cairn_floats_at(a->copy), item.row * a->pitch + item.column, CAIRN_LANES, scores);
}

CAIRN_SHARED cairn_pack cairn_whole_pack(const float *values, int64_t at) {
    return cairn_load(cairn_floats_at(values), at, CAIRN_LANES);
}

CAIRN_SHARED cairn_pack cairn_pack_sum(const float *a, const float *b, int64_t at) {
    cairn_pack sum = cairn_whole_pack(a, at);
    cairn_add_scaled(&sum, 1, cairn_whole_pack(b, at));
    return sum;
}

/* Half an iteration: dual = log mass - logsumexp(scores + the other duals). A member's mass is 1, and the dustbin's the
 * size of the other set; if that is empty, next to nothing, which has a logarithm. */
CAIRN_SHARED void cairn_sinkhorn_step_item(const cairn_sinkhorn_args *a, cairn_item item) {
    cairn_sinkhorn_row r = cairn_sinkhorn_row_of(a, item.row);
    if (!r.real)
        return;
    const float *scores = a->copy + item.row * a->pitch, *duals = a->other_duals + r.sample * a->pitch;
    cairn_pack tops = cairn_splat(-INFINITY), sums = cairn_splat(0);
    for (int64_t at = 0; at <= r.others; at += CAIRN_LANES)
        cairn_keep_larger(&tops, cairn_pack_sum(scores, duals, at));
    float top = cairn_largest_lane(tops);
    for (int64_t at = 0; at <= r.others; at += CAIRN_LANES) {
        cairn_pack terms = cairn_pack_sum(scores, duals, at);
        CAIRN_EACH_LANE(i)
            sums.at[i] += cairn_weight(terms.at[i] - top, 1);
    }
    float log_sum = top + logf(cairn_sum_lanes(sums));
    a->log_sums[r.at] = log_sum;
    a->duals[r.at] = (r.member ? 0 : logf(fmaxf((float)r.others, 1e-30F))) - log_sum;
}

/* In the next one and the last, an item is a single score. */
CAIRN_SHARED void cairn_sinkhorn_result_item(const cairn_sinkhorn_args *a, cairn_item item) {
    cairn_sinkhorn_row r = cairn_sinkhorn_row_of(a, item.row);
    int64_t at = cairn_score_place(a, r, item.column);
    bool real = r.real && item.column <= r.others;
    a->out[at] = real ? a->in[at] + a->duals[r.at] + a->other_duals[r.sample * a->pitch + item.column] : 0;
}

/* The result adds a last dual to its whole row, so that dual's gradient starts as the row's sum. */
CAIRN_SHARED void cairn_sinkhorn_seed_item(const cairn_sinkhorn_args *a, cairn_item item) {
    cairn_sinkhorn_row r = cairn_sinkhorn_row_of(a, item.row);
    double sum = 0;
    for (int64_t other = 0; r.real && other <= r.others; other++)
        sum += a->in[cairn_score_place(a, r, other)];
    a->grads[r.at] = (float)sum;
}

/* Back through the half iteration that made the other set's duals from these. Its softmax is made again from the
 * vectors, and each term goes both to its score and to this row's dual. */
CAIRN_SHARED void cairn_sinkhorn_back_item(const cairn_sinkhorn_args *a, cairn_item item) {
    cairn_sinkhorn_row r = cairn_sinkhorn_row_of(a, item.row);
    if (!r.real)
        return;
    int64_t row = item.row * a->pitch, vector = r.sample * a->pitch;
    float dual = a->duals[r.at];
    cairn_pack sums = cairn_splat(0);
    for (int64_t at = 0; at <= r.others; at += CAIRN_LANES) {
        cairn_pack terms = cairn_whole_pack(a->copy, row + at), so_far = cairn_whole_pack(a->copy_grads, row + at);
        cairn_pack log_sums = cairn_whole_pack(a->other_log_sums, vector + at),
                   grads = cairn_whole_pack(a->other_grads, vector + at);
        CAIRN_EACH_LANE(i) {
            float term = cairn_weight(terms.at[i] + dual - log_sums.at[i], 1) * grads.at[i];
            so_far.at[i] -= term;
            sums.at[i] -= term;
        }
        cairn_store(cairn_floats_at(a->copy_grads), row + at, CAIRN_LANES, so_far);
    }
    a->grads[r.at] = (a->seeded ? a->grads[r.at] : 0) + cairn_sum_lanes(sums);
}

CAIRN_SHARED void cairn_sinkhorn_gather_item(const cairn_sinkhorn_args *a, cairn_item item) {
    cairn_sinkhorn_row r = cairn_sinkhorn_row_of(a, item.row);
    int64_t at = cairn_score_place(a, r, item.column);
    int64_t across = (r.sample * (a->other.length + 1) + item.column) * a->pitch + r.member;
    bool real = r.real && item.column <= r.others;
    a->out[at] = real ? a->in[at] + a->copy_grads[item.row * a->pitch + item.column] + a->other_copy_grads[across] : 0;
}
