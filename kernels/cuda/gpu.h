/* The CUDA back end, as its own files see it. */
#pragma once

#include "core/graph/op.h"
#include "kernels/device.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cudnn.h>

typedef struct cairn_convolver cairn_convolver;

typedef struct {
    cairn_backend backend; /* first, so that the two have one address */
    cairn_gpu_options options;
    cairn_gpu_info info;

    cudaStream_t stream, upload_stream;
    cudaEvent_t uploaded;
    bool capturing;
    cairn_error failure; /* the first since the last `wait`; nothing is queued while there is one */

    cudnnHandle_t cudnn;
    cairn_convolver *convolvers; /* one for each shape met so far */
    cublasHandle_t cublas;
    void *cublas_workspace;
} cairn_gpu;

static inline cairn_gpu *cairn_gpu_of(cairn_backend *backend) {
    return (cairn_gpu *)backend;
}

static inline bool cairn_gpu_ok(const cairn_gpu *gpu) {
    return gpu->failure.status == CAIRN_OK;
}

/* On the current device. */
cairn_backend *cairn_gpu_open(cairn_gpu_info info, cairn_gpu_options options, cairn_error *error);

bool cairn_cudnn_open(cairn_gpu *gpu, cairn_error *error);
void cairn_cudnn_close(cairn_gpu *gpu);
extern const cairn_kernel cairn_conv_cuda, cairn_conv_gradient_cuda, cairn_conv_pack_cuda, cairn_conv_unpack_cuda;

bool cairn_cublas_open(cairn_gpu *gpu, cairn_error *error);
void cairn_cublas_close(cairn_gpu *gpu);
extern const cairn_kernel cairn_matmul_cuda;
