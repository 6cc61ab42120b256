/* Putting a tensor's axes in another order. */
#pragma once

#include "kernels/math/pack.h"

enum { CAIRN_PERMUTED_AXES = 8 };

/* The result's axes, last one first, and for each the step in x. The loop's columns are the last axis, an item walks
 * the one before, and the rows are all others. */
typedef struct {
    cairn_values out, x;
    int64_t first, size[CAIRN_PERMUTED_AXES], step[CAIRN_PERMUTED_AXES];
} cairn_permute_args;

CAIRN_SHARED void cairn_permute_item(const cairn_permute_args *a, cairn_item item) {
    int64_t from = a->first + item.column * a->step[0], rest = item.row;
    CAIRN_UNROLL
    for (int axis = 2; axis < CAIRN_PERMUTED_AXES; axis++)
        if (rest) {
            from += rest % a->size[axis] * a->step[axis];
            rest /= a->size[axis];
        }
    for (int64_t i = 0; i < a->size[1]; i++) {
        int64_t source = from + i * a->step[1], target = (item.row * a->size[1] + i) * a->size[0] + item.column;
        if (item.count == CAIRN_LANES)
            cairn_store(a->out, target, CAIRN_LANES, cairn_gather(a->x, source, a->step[0], CAIRN_LANES));
        else /* a kernel's few taps would waste most of a pack */
            for (int lane = 0; lane < item.count; lane++)
                cairn_set(a->out, target + lane, cairn_get(a->x, source + lane * a->step[0]));
    }
}
