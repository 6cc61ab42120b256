/* Long sums. An item adds up a few rows in double precision, and `fold` then adds up those partial sums. The order
 * depends only on the sizes, so every run gives the same bits. */
#pragma once

#include "kernels/math/pack.h"

enum {
    CAIRN_SUM_ROWS = 32,   /* that one item adds up */
    CAIRN_SUM_WIDTH = 256, /* of the rows that a flat run of values is cut into */
    CAIRN_FOLD_TERMS = 64,
    CAIRN_ROWS_AT_ONCE = 8,
};

typedef struct {
    double at[CAIRN_LANES];
} cairn_sums;

CAIRN_SHARED cairn_sums cairn_no_sums(void) {
    cairn_sums sums;
    CAIRN_EACH_LANE(i)
        sums.at[i] = 0;
    return sums;
}

CAIRN_SHARED void cairn_add_products(cairn_sums *sums, cairn_pack a, cairn_pack b) {
    CAIRN_EACH_LANE(i)
        sums->at[i] += (double)a.at[i] * b.at[i];
}

CAIRN_SHARED void cairn_store_sums(double *to, int count, cairn_sums sums) {
    CAIRN_EACH_LANE(i)
        if (i < count)
            to[i] = sums.at[i];
}

/* A GPU thread waits for each cairn_load in turn, and a bias's gradient has too few threads to hide that. So this
 * fetches 16-bit vectors from several rows at once. It returns where it stopped. */
CAIRN_SHARED int64_t cairn_sum_narrow_rows(cairn_sums *sums, cairn_values a, int64_t at, int64_t end, int64_t width) {
    for (; at + (CAIRN_ROWS_AT_ONCE - 1) * width + CAIRN_LANES <= end; at += CAIRN_ROWS_AT_ONCE * width) {
        cairn_narrow_vector rows[CAIRN_ROWS_AT_ONCE];
        CAIRN_UNROLL
        for (int k = 0; k < CAIRN_ROWS_AT_ONCE; k++)
            rows[k] = *(const cairn_narrow_vector *)((const uint16_t *)a.data + at + k * width);
        CAIRN_UNROLL
        for (int k = 0; k < CAIRN_ROWS_AT_ONCE; k++)
            cairn_add_products(sums, cairn_widened(a.dtype, rows[k]), cairn_splat(1));
    }
    return at;
}

/* The item's columns of a times b, or of a alone, summed over the rows of `width` from `begin` to `end`. The last row
 * may be cut short. */
CAIRN_SHARED cairn_sums cairn_sum_rows(cairn_values a, cairn_values b, int64_t begin, int64_t end, int64_t width,
                                       cairn_item item) {
    cairn_sums sums = cairn_no_sums();
    int64_t at = begin + item.column;
    if (!b.data && width % CAIRN_LANES == 0 && cairn_is_narrow_vector(a, at, item.count))
        at = cairn_sum_narrow_rows(&sums, a, at, end, width);
    for (; at < end; at += width) {
        int count = (int)cairn_min(item.count, end - at);
        cairn_expect(a, at + CAIRN_SUM_ROWS * width);
        cairn_add_products(&sums, cairn_load(a, at, count), cairn_load_or(b, at, count, 1));
    }
    return sums;
}

/* Each row of the loop is a group of `length` partial sums, which shrinks to its first `step`. */
typedef struct {
    double *sums;
    int64_t group, length, step; /* `group` is the distance between groups */
    float *out;                  /* optional: also gets the results, group after group */
    const float *addend;         /* optional: is added to `out`, which it may be */
} cairn_fold_args;

CAIRN_SHARED void cairn_fold_item(const cairn_fold_args *a, cairn_item item) {
    double *sums = a->sums + item.row * a->group, sum = 0;
    for (int64_t at = item.column; at < a->length; at += a->step)
        sum += sums[at];
    sums[item.column] = sum;
    int64_t at = item.row * a->step + item.column;
    if (a->out)
        a->out[at] = a->addend ? a->addend[at] + (float)sum : (float)sum;
}
