/* What every loop is written with. The headers in this folder are both C and CUDA C++, and each back end compiles them.
 *
 * A loop runs over a grid of rows and columns, in items that are independent of each other: the GPU gives each a
 * thread, and the CPU's threads each take a run of them. An item covers a pack of neighbouring columns, a single
 * one or a whole row. Its arithmetic is float32, whatever the tensors' formats. */
#pragma once

#include "core/dtype.h"

#include <math.h>
#include <stdbool.h>

#if defined(__AVX512F__)
#include <immintrin.h>
#define CAIRN_REGISTER_FLOATS 16
#elif defined(__AVX2__)
#define CAIRN_REGISTER_FLOATS 8
#else
#define CAIRN_REGISTER_FLOATS 4
#endif

/* A GPU thread moves a pack as vectors of 16 bytes, from a multiple of 16 bytes. On the CPU a pack is a vector
 * register. There all but whole packs of float32 is rare, and is not inlined. */
#ifdef __CUDACC__
enum { CAIRN_LANES = 8, CAIRN_VECTOR_ALIGNMENT = 16 };
typedef float cairn_lanes[CAIRN_LANES] __attribute__((aligned(CAIRN_VECTOR_ALIGNMENT))); /* or nvcc loads singly */
#define CAIRN_RARE CAIRN_SHARED
#else
enum { CAIRN_LANES = CAIRN_REGISTER_FLOATS, CAIRN_VECTOR_ALIGNMENT = 1 };
typedef float cairn_lanes __attribute__((vector_size(CAIRN_LANES * sizeof(float))));
#define CAIRN_RARE static __attribute__((noinline, unused))
#endif

/* A GPU keeps a pack in registers only if every loop over it is unrolled. */
#ifdef __CUDA_ARCH__
#define CAIRN_UNROLL _Pragma("unroll")
#else
#define CAIRN_UNROLL
#endif

/* For a short loop over an array of packs, which the CPU too keeps in registers only so. */
#ifdef __CUDACC__
#define CAIRN_UNROLL_EVERYWHERE CAIRN_UNROLL
#else
#define CAIRN_UNROLL_EVERYWHERE _Pragma("GCC unroll 8")
#endif

/* Over the lanes one after the other, and over all at once. */
#define CAIRN_EACH_SINGLE_LANE(i) CAIRN_UNROLL for (int i = 0; i < CAIRN_LANES; i++)
#ifdef __CUDACC__
#define CAIRN_EACH_LANE(i) CAIRN_EACH_SINGLE_LANE(i)
#else
#define CAIRN_EACH_LANE(i) _Pragma("omp simd") CAIRN_EACH_SINGLE_LANE(i)
#endif

enum { CAIRN_WIDEST_PACK = 16 }; /* a multiple of CAIRN_LANES on every back end */

/* In place of CAIRN_LANES, for a loop whose items are its rows. Those must be shorter than this. */
enum { CAIRN_WHOLE_ROW = 1 << 30 };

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
    cairn_lanes at;
} cairn_pack;

CAIRN_SHARED int64_t cairn_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

CAIRN_SHARED int64_t cairn_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* a b + c, in one instruction where there is one. */
CAIRN_SHARED float cairn_multiply_add(float a, float b, float c) {
#ifdef FP_FAST_FMAF
    return fmaf(a, b, c);
#else
    return a * b + c;
#endif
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
    case CAIRN_I32:
        return (float)((const int32_t *)from.data)[at];
    default:
        return ((const uint8_t *)from.data)[at];
    }
}

/* No op gives u8. */
CAIRN_SHARED void cairn_set(cairn_values to, int64_t at, float value) {
    if (to.dtype == CAIRN_F32)
        ((float *)to.data)[at] = value;
    else if (to.dtype == CAIRN_I32)
        ((int32_t *)to.data)[at] = value >= -0x1p31F && value < 0x1p31F ? (int32_t)value : INT32_MIN;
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

CAIRN_SHARED void cairn_add_product(cairn_pack *sum, cairn_pack a, cairn_pack b) {
    CAIRN_EACH_LANE(i)
        sum->at[i] = cairn_multiply_add(a.at[i], b.at[i], sum->at[i]);
}

CAIRN_SHARED float cairn_sum_lanes(cairn_pack pack) {
    float sum = 0;
    CAIRN_EACH_SINGLE_LANE(i)
        sum += pack.at[i];
    return sum;
}

/* A pack as it lies in a tensor. */
typedef struct __attribute__((may_alias, packed, aligned(CAIRN_VECTOR_ALIGNMENT))) {
    cairn_pack pack;
} cairn_wide_vector;

typedef struct __attribute__((may_alias, packed, aligned(CAIRN_VECTOR_ALIGNMENT))) {
    uint16_t at[CAIRN_LANES];
} cairn_narrow_vector;

/* nvcc often makes a store for each lane of a plain assignment, having merged it with the path for part of a pack. */
#if defined(__NVCC__) && defined(__CUDA_ARCH__)
CAIRN_SHARED void cairn_store_vectors(void *to, const void *from, size_t bytes) {
    CAIRN_UNROLL
    for (size_t i = 0; i < bytes / sizeof(uint4); i++) {
        uint4 vector;
        memcpy(&vector, (const uint4 *)from + i, sizeof vector);
        __stwb((uint4 *)to + i, vector);
    }
}
#define CAIRN_ASSIGN_VECTOR(to, from) cairn_store_vectors(&(to), &(from), sizeof(from))
#else
#define CAIRN_ASSIGN_VECTOR(to, from) ((to) = (from))
#endif

CAIRN_SHARED bool cairn_is_vector(const void *address, int count) {
    return count == CAIRN_LANES && (uintptr_t)address % CAIRN_VECTOR_ALIGNMENT == 0;
}

CAIRN_SHARED bool cairn_is_narrow_vector(cairn_values values, int64_t at, int count) {
    return (values.dtype == CAIRN_BF16 || values.dtype == CAIRN_F16) &&
           cairn_is_vector((const uint16_t *)values.data + at, count);
}

/* In both, nvcc would branch for each lane if the format's test were inside the loop. */
CAIRN_SHARED cairn_pack cairn_widened(cairn_dtype dtype, cairn_narrow_vector narrow) {
    cairn_pack pack;
    if (dtype == CAIRN_BF16) {
        CAIRN_EACH_LANE(i)
            pack.at[i] = cairn_from_bf16(narrow.at[i]);
        return pack;
    }
    CAIRN_EACH_LANE(i)
        pack.at[i] = cairn_from_f16(narrow.at[i]);
    return pack;
}

CAIRN_SHARED cairn_narrow_vector cairn_narrowed(cairn_dtype dtype, cairn_pack pack) {
    cairn_narrow_vector narrow;
    if (dtype == CAIRN_BF16) {
        CAIRN_EACH_LANE(i)
            narrow.at[i] = cairn_to_bf16(pack.at[i]);
        return narrow;
    }
    CAIRN_EACH_LANE(i)
        narrow.at[i] = cairn_to_f16(pack.at[i]);
    return narrow;
}

CAIRN_RARE void cairn_load_other(cairn_values from, int64_t at, int count, cairn_pack *pack) {
    const uint16_t *address = (const uint16_t *)from.data + at;
    if (!cairn_is_narrow_vector(from, at, count)) {
        *pack = cairn_splat(0);
        CAIRN_EACH_SINGLE_LANE(i)
            if (i < count)
                pack->at[i] = cairn_get(from, at + i);
        return;
    }
    *pack = cairn_widened(from.dtype, *(const cairn_narrow_vector *)address);
}

/* With 16 lanes, part of a pack is not rare: many layers have 24 or 40 channels. */
#ifdef __AVX512F__
CAIRN_SHARED __mmask16 cairn_first_lanes(int count) {
    return (__mmask16)((1U << cairn_max(count, 0)) - 1);
}
#endif

/* The lanes past `count` are zero. */
CAIRN_SHARED cairn_pack cairn_load(cairn_values from, int64_t at, int count) {
    if (__builtin_expect(from.dtype == CAIRN_F32 && cairn_is_vector((const float *)from.data + at, count), 1))
        return ((const cairn_wide_vector *)((const float *)from.data + at))->pack;
#ifdef __AVX512F__
    if (from.dtype == CAIRN_F32)
        return (cairn_pack){_mm512_maskz_loadu_ps(cairn_first_lanes(count), (const float *)from.data + at)};
#endif
    cairn_pack pack;
    cairn_load_other(from, at, count, &pack);
    return pack;
}

/* Asks for a value that will be read soon. The CPU would not foresee it when items walk down columns. */
CAIRN_SHARED void cairn_expect(cairn_values values, int64_t at) {
#ifdef __CUDACC__
    (void)values, (void)at;
#else
    __builtin_prefetch((const float *)values.data + at, 0, 2);
#endif
}

/* For an optional tensor. */
CAIRN_SHARED cairn_pack cairn_load_or(cairn_values from, int64_t at, int count, float absent) {
    return from.data ? cairn_load(from, at, count) : cairn_splat(absent);
}

CAIRN_RARE void cairn_store_other(cairn_values to, int64_t at, int count, const cairn_pack *pack) {
    uint16_t *address = (uint16_t *)to.data + at;
    if (!cairn_is_narrow_vector(to, at, count)) {
        CAIRN_EACH_SINGLE_LANE(i)
            if (i < count)
                cairn_set(to, at + i, pack->at[i]);
        return;
    }
    cairn_narrow_vector narrow = cairn_narrowed(to.dtype, *pack);
    CAIRN_ASSIGN_VECTOR(*(cairn_narrow_vector *)address, narrow);
}

CAIRN_SHARED void cairn_store(cairn_values to, int64_t at, int count, cairn_pack pack) {
    if (__builtin_expect(to.dtype == CAIRN_F32 && cairn_is_vector((float *)to.data + at, count), 1)) {
        CAIRN_ASSIGN_VECTOR(((cairn_wide_vector *)((float *)to.data + at))->pack, pack);
#ifdef __AVX512F__
    } else if (to.dtype == CAIRN_F32) {
        _mm512_mask_storeu_ps((float *)to.data + at, cairn_first_lanes(count), pack.at);
#endif
    } else {
        cairn_pack copy = pack; /* whose address is taken, so that the pack's own need not be */
        cairn_store_other(to, at, count, &copy);
    }
}

/* Calls work(args, values, item). The CPU gets a second copy for whole packs of float32, free of the calls to the rare
 * paths, around which it would move every sum out of its register. */
#ifdef __CUDACC__
#define CAIRN_WITH_PLAIN_CASE(work, args, values, item) work(args, values, item)
#else
#define CAIRN_WITH_PLAIN_CASE(work, args, values, item)                                                                \
    ((values).dtype == CAIRN_F32 && (item).count == CAIRN_LANES                                                        \
         ? work(args, cairn_floats_at((values).data), (cairn_item){(item).row, (item).column, CAIRN_LANES})            \
         : work(args, values, item))
#endif

/* Loading and storing lanes that lie `step` values apart. */
CAIRN_SHARED cairn_pack cairn_gather(cairn_values from, int64_t at, int64_t step, int count) {
    if (step == 1)
        return cairn_load(from, at, count);
    cairn_pack pack;
    if (from.dtype == CAIRN_F32 && count == CAIRN_LANES)
        CAIRN_EACH_LANE(i)
            pack.at[i] = ((const float *)from.data)[at + i * step];
    else
        CAIRN_EACH_SINGLE_LANE(i)
            pack.at[i] = i < count ? cairn_get(from, at + i * step) : 0;
    return pack;
}

CAIRN_SHARED void cairn_scatter(cairn_values to, int64_t at, int64_t step, int count, cairn_pack pack) {
    if (step == 1)
        cairn_store(to, at, count, pack);
    else if (to.dtype == CAIRN_F32 && count == CAIRN_LANES)
        CAIRN_EACH_SINGLE_LANE(i)
            ((float *)to.data)[at + i * step] = pack.at[i];
    else
        CAIRN_EACH_SINGLE_LANE(i)
            if (i < count)
                cairn_set(to, at + i * step, pack.at[i]);
}
