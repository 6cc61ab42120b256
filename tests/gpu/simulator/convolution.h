/* The arithmetic of a convolution's three passes, on dense NHWC tensors. */
#pragma once

#include "tests/gpu/simulator/simulator.h"

/* A pass is named by the tensor that it writes. The weight is [k, r, s, c]. */
typedef enum { SIM_Y, SIM_X, SIM_W, SIM_TENSORS } sim_tensor;

typedef struct {
    int n, c, h, w;
} sim_extent;

typedef struct {
    const char *call;
    sim_tensor result;
    cairn_dtype dtype;
    sim_extent extent[SIM_TENSORS];
    int pad[2], stride[2], dilation[2];
    bool flipped; /* a true convolution, and no cross-correlation */
    sim_rounding rounding;

    const void *data[SIM_TENSORS];
    sim_range workspace;
    float alpha, beta;
    bool deterministic;
} sim_convolution;

/* For sim_queue. */
void sim_convolve(const void *convolution);
