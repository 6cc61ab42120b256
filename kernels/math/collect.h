/* Adding up what the parts of a batch give, over micro-batches and ranks. The loops have one row. What changes from one
 * micro-batch to the next is read from the device, so that a captured step serves them all. */
#pragma once

#include "kernels/math/pack.h"

/* to = to + from * factor * unscale. Where `keep` is 0 or absent, `to` starts from nothing; where `presence` is 0,
 * `from` counts for nothing, even if it is NaN. */
typedef struct {
    void *to;
    const float *from;
    const float *keep, *presence, *unscale; /* `unscale` is optional */
    float factor;
    float limit, *too_large; /* in fixed point: a term beyond the limit, or NaN, sets the flag */
} cairn_collect_args;

CAIRN_SHARED cairn_pack cairn_collected_term(const cairn_collect_args *a, cairn_item item) {
    cairn_pack term = cairn_splat(0);
    if (*a->presence != 0)
        cairn_add_scaled(&term, a->factor * (a->unscale ? *a->unscale : 1),
                         cairn_load(cairn_floats_at(a->from), item.column, item.count));
    return term;
}

CAIRN_SHARED void cairn_collect_item(const cairn_collect_args *a, cairn_item item) {
    cairn_values to = cairn_floats_at((float *)a->to);
    cairn_pack sum = cairn_collected_term(a, item);
    if (a->keep && *a->keep != 0)
        cairn_add_scaled(&sum, 1, cairn_load(to, item.column, item.count));
    cairn_store(to, item.column, item.count, sum);
}

/* Into 64-bit integers, whose sum does not depend on its order. Items that set the flag all write the same. */
CAIRN_SHARED void cairn_collect_fixed_item(const cairn_collect_args *a, cairn_item item) {
    int64_t *to = (int64_t *)a->to + item.column;
    cairn_pack term = cairn_collected_term(a, item);
    CAIRN_EACH_SINGLE_LANE(i) {
        bool fits = fabsf(term.at[i]) < a->limit;
        if (!fits)
            *a->too_large = 1;
        if (i < item.count)
            to[i] = (*a->keep != 0 ? to[i] : 0) + (fits ? (int64_t)term.at[i] : 0);
    }
}

typedef struct {
    float *to;
    const int64_t *from;
    float factor;
} cairn_unfix_args;

CAIRN_SHARED void cairn_unfix_item(const cairn_unfix_args *a, cairn_item item) {
    a->to[item.column] = (float)a->from[item.column] * a->factor;
}

/* It has one item, which adds up the first two columns of a table in order: a loss's sum and count. `out` gets the loss
 * and the count, or NaN for that if the flag behind the table is set. */
typedef struct {
    float *out;
    const float *table;
    int64_t rows, width;
} cairn_total_loss_args;

CAIRN_SHARED void cairn_total_loss_item(const cairn_total_loss_args *a, cairn_item item) {
    (void)item;
    double sum = 0, count = 0;
    for (int64_t row = 0; row < a->rows; row++) {
        sum += a->table[row * a->width];
        count += a->table[row * a->width + 1];
    }
    a->out[0] = (float)(sum / count);
    a->out[1] = a->table[a->rows * a->width] == 0 ? (float)count : NAN;
}

/* Sets the flag to `mark` if a value is not finite, unless an earlier loop has set it. */
typedef struct {
    cairn_values values;
    float *flag, mark;
} cairn_inspect_args;

CAIRN_SHARED void cairn_inspect_item(const cairn_inspect_args *a, cairn_item item) {
    cairn_pack zeros = cairn_splat(0);
    cairn_add_scaled(&zeros, 0, cairn_load(a->values, item.column, item.count));
    if (cairn_sum_lanes(zeros) != 0 && *a->flag == 0)
        *a->flag = a->mark;
}
