/* What nvcc gives a kernel. The host's C++ compiler reads this before a .cu file, and then takes the device's side of
 * Cairn's headers. NVIDIA's own headers come first, as the host sees them. */
#pragma once

#include <vector_types.h>

#ifdef __cplusplus
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <math.h>
#define __CUDACC__
#define __CUDA_ARCH__ 800
extern "C" {
#endif

extern uint3 threadIdx, blockIdx;
extern dim3 blockDim, gridDim;

#ifdef __cplusplus
}
#endif
