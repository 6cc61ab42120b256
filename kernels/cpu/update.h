/* The passes of an optimizer step over flat buffers. */
#pragma once

#include "kernels/math/update.h"

#include <stdint.h>

enum { CAIRN_BLOCK_FLOATS = 1 << 13 };

/* A piece of the flat buffers, of at most CAIRN_BLOCK_FLOATS, that one thread works through. */
typedef struct {
    int64_t offset, count;
    double square_sum; /* scratch */
} cairn_block;

typedef struct {
    cairn_block *blocks;
    int block_count;
    float *weights;
    const float *gradients;
    float *const *slots; /* in the order of the element function's arguments; an unused one is NULL */
} cairn_update;

/* Summed in double, in an order that depends on neither the threads nor the instruction set. */
double cairn_gradient_norm_cpu(cairn_update update);

void cairn_adam_cpu(cairn_update update, cairn_adam_factors factors);
void cairn_sgd_cpu(cairn_update update, cairn_sgd_factors factors);
