/* One pass of a convolution of one shape and format, as cuDNN runs it. Tensors are NHWC, and so is the weight:
 * [out, k, k, in]. Sums are float32. */
#pragma once

#include "kernels/conv.h"
#include "kernels/cuda/gpu.h"

struct cairn_convolver {
    cairn_conv conv; /* without an activation */
    cairn_dtype dtype;
    cudnnTensorDescriptor_t x, y;
    cudnnFilterDescriptor_t weight;
    cudnnConvolutionDescriptor_t window;
    int algorithm; /* of the pass's own enum */
    size_t workspace_bytes;
    cairn_convolver *next;
};

/* Chooses an algorithm the first time that it meets a shape. The result lives as long as the back end. */
cairn_convolver *cairn_convolver_for(cairn_gpu *gpu, cairn_conv conv, cairn_dtype dtype, cairn_error *error);

/* Queues the pass on (x, weight), (dy, weight) or (x, dy). With `add`, the result is added to what `out` holds. */
bool cairn_convolve(cairn_gpu *gpu, const cairn_convolver *c, const void *first, const void *second, void *out,
                    bool add, void *workspace);
