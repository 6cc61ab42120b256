/* The matrix product at one point. A library would first copy each operand to a layout of its own; here the transforms
 * have already written them in it. */
#pragma once

#include "kernels/cpu/winograd/transforms.h"

/* The sums of a group of rows fill three quarters of the vector registers. */
enum { ROW_GROUP = CAIRN_LANES / 2 };

/* The operands lie within one workspace, so a sanitizer could find nothing here, at ten times the cost. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))

/* Meanwhile it fetches `depth` packs from `ahead` into the second cache. */
INLINE UNCHECKED void multiply_group(const cairn_panel *p, int packs, const float *a, float *c, const float *ahead) {
    cairn_lanes sums[ROW_GROUP][CAIRN_PANEL_PACKS];
    EACH(i, ROW_GROUP)
        EACH(j, packs)
            sums[i][j] = (cairn_lanes){0};
    if (p->accumulate)
        EACH(j, packs)
            EACH(i, ROW_GROUP)
                __builtin_prefetch(c + j * p->c_pack + i * CAIRN_LANES, 1);
    const float *b = p->b;
    for (int64_t k = 0; k < p->depth; k++) {
        __builtin_prefetch(ahead + k * CAIRN_LANES, 0, 2);
        cairn_lanes row[CAIRN_PANEL_PACKS];
        EACH(j, packs)
            row[j] = ((const cairn_lanes *)(b + j * p->b_pack))[k];
        EACH(i, ROW_GROUP)
            EACH(j, packs)
                sums[i][j] += a[i * p->a_row] * row[j];
        a += p->a_step;
    }
    EACH(j, packs) {
        cairn_lanes *to = (cairn_lanes *)(c + j * p->c_pack);
        EACH(i, ROW_GROUP)
            to[i] = p->accumulate ? to[i] + sums[i][j] : sums[i][j];
    }
}

INLINE UNCHECKED void multiply_packs(cairn_panel p, int packs) {
    for (int64_t group = 0; group * ROW_GROUP < p.rows; group++)
        multiply_group(&p, packs, p.a + group * ROW_GROUP * p.a_row, p.c + group * ROW_GROUP * CAIRN_LANES,
                       group < CAIRN_PANEL_PACKS ? p.next_b + group * p.b_pack : p.b);
}

static UNCHECKED void multiply(const cairn_panel *p) {
    if (p->packs == 3)
        multiply_packs(*p, 3);
    else if (p->packs == 2)
        multiply_packs(*p, 2);
    else
        multiply_packs(*p, 1);
}
