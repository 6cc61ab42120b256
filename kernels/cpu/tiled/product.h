/* The matrix product at one point. A library would first copy each operand to a layout of its own; here the transforms
 * have already written them in it. */
#pragma once

#include "kernels/cpu/tiled/transforms.h"

/* A group's sums fill up to three quarters of the vector registers. */
enum { SUMS = CAIRN_LANES * 3 / 2, MOST_ROWS = 8, MOST_PACKS = CAIRN_LANES == 16 ? 4 : 3 };

/* The operands lie within one workspace, so a sanitizer could find nothing here, at ten times the cost. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))

INLINE UNCHECKED void multiply_group(cairn_panel *p, int rows, int packs) {
    cairn_lanes sums[MOST_ROWS][MOST_PACKS];
    EACH(j, packs)
        EACH(i, rows)
            sums[i][j] = (cairn_lanes){0};
    const float *a = p->a, *b = p->b;
#pragma GCC unroll 2
    for (int64_t k = 0; k < p->depth; k++, a += p->a_step, b += CAIRN_LANES) {
        EACH(i, CAIRN_FETCHES) {
            __builtin_prefetch(p->ahead[i].at, 0, 2);
            p->ahead[i].at += p->ahead[i].bytes;
        }
        cairn_lanes row[MOST_PACKS];
        EACH(j, packs)
            row[j] = *(const cairn_lanes *)(b + j * p->b_pack);
        EACH(i, rows)
            EACH(j, packs)
                sums[i][j] += a[i * p->a_row] * row[j];
    }
    EACH(j, packs) {
        cairn_lanes *to = (cairn_lanes *)(p->c + j * p->c_pack);
        const cairn_lanes *addend = (const cairn_lanes *)(p->addend + j * p->c_pack);
        EACH(i, rows)
            to[i] = p->addend ? addend[i] + sums[i][j] : sums[i][j];
    }
    p->rows -= rows;
    p->a += rows * p->a_row;
    p->c += (int64_t)rows * CAIRN_LANES;
    p->addend += p->addend ? rows * CAIRN_LANES : 0;
}

INLINE UNCHECKED void multiply_packs(cairn_panel p, int packs) {
    const int rows = SUMS / packs < MOST_ROWS ? SUMS / packs : MOST_ROWS;
    int64_t turns = (p.rows + rows - 1) / rows * p.depth;
    EACH(i, CAIRN_FETCHES) /* from here on, the bytes of one turn */
        p.ahead[i].bytes = cairn_min((p.ahead[i].bytes + turns - 1) / turns, CAIRN_CACHE_LINE);
    while (p.rows >= rows)
        multiply_group(&p, rows, packs);
    if (rows > 4 && p.rows > 2)
        multiply_group(&p, 4, packs);
    while (p.rows > 0)
        multiply_group(&p, CAIRN_ROW_GROUP, packs);
}

INLINE UNCHECKED void multiply_panel(cairn_panel p) {
    if (p.packs == 1)
        multiply_packs(p, 1);
    else if (p.packs == 2)
        multiply_packs(p, 2);
    else if (p.packs < MOST_PACKS)
        multiply_packs(p, 3);
    else
        multiply_packs(p, MOST_PACKS);
}

/* Each case has a copy of the code in which one distance is a constant, which frees the registers that it needs. */
static UNCHECKED void multiply(const cairn_panel *panel) {
    cairn_panel p = *panel;
    if (p.a_row == 1) {
        multiply_panel(p);
        return;
    }
    p.a_step = 1;
    multiply_panel(p);
}
