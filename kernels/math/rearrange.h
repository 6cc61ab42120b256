/* Copying a run of columns from the rows of one tensor to those of another. */
#pragma once

#include "kernels/math/pack.h"

typedef struct {
    cairn_values values;
    int64_t start, width; /* the run's first column, and the length of a whole row */
} cairn_rows;

typedef struct {
    cairn_rows to, from;
    cairn_values addend; /* optional: is added to the copy. It is laid out like `to`, which it may be */
} cairn_copy_rows_args;

CAIRN_SHARED void cairn_copy_rows_item(const cairn_copy_rows_args *a, cairn_item item) {
    cairn_pack pack = cairn_load(a->from.values, item.row * a->from.width + a->from.start + item.column, item.count);
    int64_t at = item.row * a->to.width + a->to.start + item.column;
    if (a->addend.data)
        cairn_add_scaled(&pack, 1, cairn_load(a->addend, at, item.count));
    cairn_store(a->to.values, at, item.count, pack);
}
