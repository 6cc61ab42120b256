/* A product whose left operand is read where it lies, and whose sums the caller finishes from the registers. A strip is
 * one row of a panel: the right operand has one for each step of the depth, and the result one for each row. */
#pragma once

#include "kernels/cpu/tiled/product.h"
#include "kernels/cpu/tiled/tiles.h"

/* The lanes of a and b in turn: those of their first halves, and those of their second. */
INLINE void interleave(cairn_lanes a, cairn_lanes b, cairn_lanes *halves) {
#if CAIRN_REGISTER_FLOATS == 16
    __m512i first = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    halves[0] = _mm512_permutex2var_ps(a, first, b);
    halves[1] = _mm512_permutex2var_ps(a, _mm512_add_epi32(first, _mm512_set1_epi32(8)), b);
#elif CAIRN_REGISTER_FLOATS == 8
    __m256 low = _mm256_unpacklo_ps(a, b), high = _mm256_unpackhi_ps(a, b);
    halves[0] = _mm256_permute2f128_ps(low, high, 0x20);
    halves[1] = _mm256_permute2f128_ps(low, high, 0x31);
#else
    halves[0] = (cairn_lanes){a[0], b[0], a[1], b[1]};
    halves[1] = (cairn_lanes){a[2], b[2], a[3], b[3]};
#endif
}

#define EACH_PACK(i, count) _Pragma("GCC unroll 16") for (int i = 0; i < (count); i++)

/* Each round moves one bit of a value's row into its lane. */
INLINE UNCHECKED void transpose(cairn_lanes square[CAIRN_LANES]) {
    EACH(round, __builtin_ctz(CAIRN_LANES)) {
        cairn_lanes mixed[CAIRN_LANES];
        EACH_PACK(i, CAIRN_LANES / 2)
            interleave(square[i], square[i + CAIRN_LANES / 2], mixed + 2L * i);
        EACH_PACK(i, CAIRN_LANES)
            square[i] = mixed[i];
    }
}

enum { STRIP_COLUMNS = MOST_PACKS * CAIRN_LANES, GROUP_ROWS = SUMS / MOST_PACKS };

typedef struct {
    cairn_lanes at[MOST_PACKS];
} strip;

/* Makes `count` rows, `pitch` apart, a panel's columns; the last one stands in for any that are missing. The depth is
 * whole packs. */
static UNCHECKED void rows_to_strips(strip *to, const float *from, int64_t pitch, int64_t count, int64_t depth) {
    for (int j = 0; j < MOST_PACKS; j++)
        for (int64_t k = 0; k < depth; k += CAIRN_LANES) {
            cairn_lanes square[CAIRN_LANES];
            EACH_PACK(i, CAIRN_LANES)
                square[i] = load_lanes(from + cairn_min(j * CAIRN_LANES + i, count - 1) * pitch + k, CAIRN_LANES);
            transpose(square);
            EACH_PACK(i, CAIRN_LANES)
                to[k + i].at[j] = square[i];
        }
}

/* Rows of a left operand. */
typedef struct {
    const float *at[GROUP_ROWS];
} row_group;

/* Again the last of the `left` rows stands in for missing ones. */
INLINE UNCHECKED row_group group_at(const float *first, int64_t pitch, int64_t left) {
    row_group group;
    EACH(i, GROUP_ROWS)
        group.at[i] = first + cairn_min(i, left - 1) * pitch;
    return group;
}

/* Adds to the sums the steps `begin` to `end` of the depth, which lie `step` apart in a row. */
INLINE UNCHECKED void add_products(strip sums[GROUP_ROWS], row_group a, int64_t step, const strip *b, int64_t begin,
                                   int64_t end) {
#pragma GCC unroll 2
    for (int64_t k = begin; k < end; k++)
        EACH(i, GROUP_ROWS)
            EACH(j, MOST_PACKS)
                sums[i].at[j] += a.at[i][k * step] * b[k].at[j];
}
