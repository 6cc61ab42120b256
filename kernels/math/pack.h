/* What every loop is written with. The headers in this folder are both C and CUDA C++, and each back end compiles them.
 *
 * A loop runs over a grid of rows and columns, in items that are independent of each other: the GPU gives each a
 * thread, and the CPU's threads each take a run of them. An item covers a pack of neighbouring columns, or a single
 * one. Its arithmetic is float32, whatever the tensors' formats. */
#pragma once

#include "core/dtype.h"

#include <math.h>
#include <stdbool.h>

/* A GPU thread moves 16 bytes of a 16-bit format at once. On the CPU a pack is a cache line of float32. */
#ifdef __CUDACC__
enum { CAIRN_LANES = 8 };
#else
enum { CAIRN_LANES = 16 };
#endif

/* A GPU keeps a pack in registers only if every loop over it is unrolled. */
#ifdef __CUDA_ARCH__
#define CAIRN_UNROLL _Pragma("unroll")
#else
#define CAIRN_UNROLL
#endif

/* Over the lanes one after the other, and over all at once. */
#define CAIRN_EACH_SINGLE_LANE(i) CAIRN_UNROLL for (int i = 0; i < CAIRN_LANES; i++)
#ifdef __CUDACC__
#define CAIRN_EACH_LANE(i) CAIRN_EACH_SINGLE_LANE(i)
#else
#define CAIRN_EACH_LANE(i) _Pragma("omp simd") CAIRN_EACH_SINGLE_LANE(i)
#endif

typedef struct {
    int64_t row, column;
    int count; /* of columns; fewer than a pack's only at the end of a row */
} cairn_item;

/* A tensor's values. An optional one that is absent has no data. */
typedef struct {
    void *data;
    cairn_dtype dtype;
} cairn_values;

typedef struct {
    float at[CAIRN_LANES];
} cairn_pack;

CAIRN_SHARED int64_t cairn_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

CAIRN_SHARED int64_t cairn_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* The lanes of a pack that starts `left` values before the end. */
CAIRN_SHARED int cairn_lanes_in(int64_t left) {
    return (int)cairn_min(left, CAIRN_LANES);
}

CAIRN_SHARED cairn_values cairn_floats_at(const float *data) {
    cairn_values values = {(void *)data, CAIRN_F32};
    return values;
}

CAIRN_SHARED float cairn_get(cairn_values from, int64_t at) {
    switch (from.dtype) {
    case CAIRN_F32:
        return ((const float *)from.data)[at];
    case CAIRN_BF16:
        return cairn_from_bf16(((const uint16_t *)from.data)[at]);
    case CAIRN_F16:
        return cairn_from_f16(((const uint16_t *)from.data)[at]);
    default:
        return ((const uint8_t *)from.data)[at];
    }
}

/* No op gives u8. */
CAIRN_SHARED void cairn_set(cairn_values to, int64_t at, float value) {
    if (to.dtype == CAIRN_F32)
        ((float *)to.data)[at] = value;
    else
        ((uint16_t *)to.data)[at] = to.dtype == CAIRN_BF16 ? cairn_to_bf16(value) : cairn_to_f16(value);
}

CAIRN_SHARED cairn_pack cairn_splat(float value) {
    cairn_pack pack;
    CAIRN_EACH_LANE(i)
        pack.at[i] = value;
    return pack;
}

CAIRN_SHARED void cairn_add_scaled(cairn_pack *sum, float factor, cairn_pack term) {
    CAIRN_EACH_LANE(i)
        sum->at[i] += factor * term.at[i];
}

CAIRN_SHARED float cairn_sum_lanes(cairn_pack pack) {
    float sum = 0;
    CAIRN_EACH_SINGLE_LANE(i)
        sum += pack.at[i];
    return sum;
}

/* A whole pack moves as a vector. On a GPU it must lie at a multiple of 16 bytes. */
#ifdef __CUDACC__
#define CAIRN_VECTOR_ALIGNMENT 16
#else
#define CAIRN_VECTOR_ALIGNMENT 2
#endif

typedef struct __attribute__((may_alias, aligned(CAIRN_VECTOR_ALIGNMENT))) {
    float at[CAIRN_LANES];
} cairn_wide_vector;

typedef struct __attribute__((may_alias, aligned(CAIRN_VECTOR_ALIGNMENT))) {
    uint16_t at[CAIRN_LANES];
} cairn_narrow_vector;

/* NULL if these values must move one by one. */
CAIRN_SHARED void *cairn_vector_at(cairn_values values, int64_t at, int count) {
    char *address = (char *)values.data + at * (values.dtype == CAIRN_F32 ? 4 : 2);
    bool whole = count == CAIRN_LANES && values.dtype != CAIRN_U8 && (uintptr_t)address % CAIRN_VECTOR_ALIGNMENT == 0;
    return whole ? address : NULL;
}

/* The lanes past `count` are zero. */
CAIRN_SHARED cairn_pack cairn_load(cairn_values from, int64_t at, int count) {
    cairn_pack pack;
    const void *vector = cairn_vector_at(from, at, count);
    if (!vector) {
        CAIRN_EACH_SINGLE_LANE(i)
            pack.at[i] = i < count ? cairn_get(from, at + i) : 0;
    } else if (from.dtype == CAIRN_F32) {
        cairn_wide_vector wide = *(const cairn_wide_vector *)vector;
        CAIRN_EACH_LANE(i)
            pack.at[i] = wide.at[i];
    } else {
        cairn_narrow_vector narrow = *(const cairn_narrow_vector *)vector;
        if (from.dtype == CAIRN_BF16)
            CAIRN_EACH_LANE(i)
                pack.at[i] = cairn_from_bf16(narrow.at[i]);
        else
            CAIRN_EACH_LANE(i)
                pack.at[i] = cairn_from_f16(narrow.at[i]);
    }
    return pack;
}

/* For an optional tensor. */
CAIRN_SHARED cairn_pack cairn_load_or(cairn_values from, int64_t at, int count, float absent) {
    return from.data ? cairn_load(from, at, count) : cairn_splat(absent);
}

CAIRN_SHARED void cairn_store(cairn_values to, int64_t at, int count, cairn_pack pack) {
    void *vector = cairn_vector_at(to, at, count);
    if (!vector) {
        CAIRN_EACH_SINGLE_LANE(i)
            if (i < count)
                cairn_set(to, at + i, pack.at[i]);
    } else if (to.dtype == CAIRN_F32) {
        cairn_wide_vector wide;
        CAIRN_EACH_LANE(i)
            wide.at[i] = pack.at[i];
        *(cairn_wide_vector *)vector = wide;
    } else {
        cairn_narrow_vector narrow;
        if (to.dtype == CAIRN_BF16)
            CAIRN_EACH_LANE(i)
                narrow.at[i] = cairn_to_bf16(pack.at[i]);
        else
            CAIRN_EACH_LANE(i)
                narrow.at[i] = cairn_to_f16(pack.at[i]);
        *(cairn_narrow_vector *)vector = narrow;
    }
}
