/* A matrix product that a kernel queues between its loops, by the back end's `multiply`. */
#pragma once

#include "kernels/math/pack.h"

/* Row-major matrices, as they lie in memory. */
typedef struct {
    cairn_values values;
    int64_t pitch, stride; /* from one row to the next, and from one matrix to the next */
    bool transposed;       /* whether the product takes them so */
} cairn_matrices;

/* y = a b, or y += a b, for `count` matrices of each. a and b have one dtype, and y has that or float32; the CPU takes
 * only float32. All sizes are below 2^31. */
typedef struct cairn_product {
    cairn_matrices y, a, b;
    int64_t count, rows, columns, inner;
    bool accumulate;
} cairn_product;
