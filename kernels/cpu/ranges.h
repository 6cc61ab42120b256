/* The body of the files that compile the loops for one instruction set each, as the table CAIRN_CPU_LOOPS. */
#pragma once

#include "kernels/cpu/loops.h"

/* The copy of the arguments tells the compiler that no store changes them, so what depends only on the row leaves the
 * inner loop. */
#define DEFINE_RANGE(name, arguments, lanes)                                                                           \
    static void name##_range(const cairn_launch *shared, int64_t begin, int64_t end) {                                 \
        const cairn_launch launch = {.columns = shared->columns};                                                      \
        const arguments args = shared->args.name;                                                                      \
        int64_t in_row = cairn_items_in_row(&launch, lanes);                                                           \
        for (int64_t row = begin / in_row; row * in_row < end; row++) {                                                \
            int64_t stop = cairn_min(in_row, end - row * in_row);                                                      \
            for (int64_t place = cairn_max(begin - row * in_row, 0); place < stop; place++)                            \
                cairn_##name##_item(&args, cairn_item_at(&launch, lanes, row, place));                                 \
        }                                                                                                              \
    }
CAIRN_LOOPS(DEFINE_RANGE)

#define TABLE_ROW(name, arguments, lanes) {name##_range, lanes},
const cairn_cpu_loop CAIRN_CPU_LOOPS[CAIRN_LOOP_COUNT] = {CAIRN_LOOPS(TABLE_ROW)};
