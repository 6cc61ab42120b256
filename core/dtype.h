/* The conversions of the 16-bit formats. CUDA compiles this header too. */
#pragma once

#include "cairn/dtype.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* A function that the host and the GPU both compile. */
#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#define CAIRN_SHARED static __host__ __device__ __forceinline__
#else
#define CAIRN_SHARED static inline __attribute__((always_inline))
#endif

CAIRN_SHARED bool cairn_is_integer(cairn_dtype dtype) {
    return dtype == CAIRN_U8 || dtype == CAIRN_I32;
}

CAIRN_SHARED uint32_t cairn_bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

CAIRN_SHARED float cairn_float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

CAIRN_SHARED float cairn_from_bf16(uint16_t bits) {
    return cairn_float_of((uint32_t)bits << 16);
}

/* Both narrowings round to the nearest, ties to even, overflow to infinity and keep NaN. */
#ifdef __CUDA_ARCH__

CAIRN_SHARED uint16_t cairn_to_bf16(float value) {
    return __bfloat16_as_ushort(__float2bfloat16_rn(value));
}

CAIRN_SHARED float cairn_from_f16(uint16_t bits) {
    return __half2float(__ushort_as_half(bits));
}

CAIRN_SHARED uint16_t cairn_to_f16(float value) {
    return __half_as_ushort(__float2half_rn(value));
}

#else

CAIRN_SHARED uint16_t cairn_to_bf16(float value) {
    uint32_t bits = cairn_bits_of(value);
    return (uint16_t)((bits & 0x7FFFFFFF) > 0x7F800000 ? 0x7FFF : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

/* Neither passes through a float32 denormal, which the CPU back end flushes. The formats' exponents differ by 112. */
CAIRN_SHARED float cairn_from_f16(uint16_t bits) {
    uint32_t size = bits & 0x7FFFU, normal = (size << 13) + (size >= 0x7C00 ? 224U << 23 : 112U << 23);
    uint32_t tiny = cairn_bits_of((float)(int)size * 0x1p-24F);
    return cairn_float_of((size < 0x400 ? tiny : normal) | (bits & 0x8000U) << 16);
}

CAIRN_SHARED uint16_t cairn_to_f16(float value) {
    uint32_t bits = cairn_bits_of(value), size = bits & 0x7FFFFFFF;
    uint32_t normal = (size - (112U << 23) + 0xFFF + (size >> 13 & 1)) >> 13;
    uint32_t tiny = cairn_bits_of(cairn_float_of(size) + 0.5F) - cairn_bits_of(0.5F); /* in steps of 2^-24 */
    uint32_t huge = size > 0x7F800000 ? 0x7FFF : 0x7C00;
    return (uint16_t)((size < 113U << 23 ? tiny : (size < 143U << 23 ? normal : huge)) | (bits >> 16 & 0x8000));
}

#endif
