/* The CUDA back end, as its own files see it. */
#pragma once

#include "core/graph/op.h"
#include "kernels/device.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cudnn.h>
#include <nccl.h>

typedef struct cairn_convolver cairn_convolver;

typedef struct {
    cairn_backend backend; /* first, so that the two have one address */
    cairn_gpu_options options;
    cairn_gpu_info info;

    cudaStream_t stream, upload_stream;
    cudaEvent_t uploaded;
    cairn_capture *capture; /* that is being made, or NULL */
    bool capturing;         /* whether `stream` is, for one of its graphs */
    cairn_error failure;    /* the first since the last `wait`; nothing is queued while there is one */

    cairn_group *group;
    ncclComm_t communicator; /* NULL before `join`, and once it is aborted */
    cairn_error aborted;     /* why; every later `wait` fails with it */
    cudaStream_t sum_stream;
    cudaEvent_t summable, summed;
    bool summing; /* whether `stream` has yet to wait for `sum_stream` */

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

/* Waits for all queued work. */
void cairn_gpu_finish(cairn_gpu *gpu);
/* Hands over the failure of queued work, if there is one. */
bool cairn_gpu_report(cairn_gpu *gpu, cairn_error *error);

/* A part of a capture: a graph; or else the start of a sum; or, with neither, the wait for the sums. */
typedef struct {
    cudaGraphExec_t graph;
    void *data;
    int64_t count;
    cairn_sum_type type;
} cairn_stage;

/* The first four are as in cairn_backend. */
void cairn_gpu_begin_capture(cairn_backend *backend);
cairn_capture *cairn_gpu_end_capture(cairn_backend *backend, cairn_error *error);
void cairn_gpu_repeat(cairn_backend *backend, cairn_capture *capture);
void cairn_gpu_discard(cairn_backend *backend, cairn_capture *capture);
void cairn_gpu_capture_stage(cairn_gpu *gpu, cairn_stage stage);

/* The first three are as in cairn_backend. */
bool cairn_nccl_join(cairn_backend *backend, cairn_group *group, cairn_error *error);
void cairn_nccl_start_sum(cairn_backend *backend, void *data, int64_t count, cairn_sum_type type);
void cairn_nccl_await_sums(cairn_backend *backend);
/* Waits for the sums, or aborts them if a rank is lost. A plain wait for a stream could be for ever until then. */
void cairn_nccl_finish(cairn_gpu *gpu);
void cairn_nccl_close(cairn_gpu *gpu);

bool cairn_cudnn_open(cairn_gpu *gpu, cairn_error *error);
void cairn_cudnn_close(cairn_gpu *gpu);
extern const cairn_kernel cairn_conv_cuda, cairn_conv_gradient_cuda, cairn_conv_pack_cuda, cairn_conv_unpack_cuda;

bool cairn_cublas_open(cairn_gpu *gpu, cairn_error *error);
void cairn_cublas_close(cairn_gpu *gpu);
void cairn_cublas_multiply(cairn_backend *backend, const cairn_product *product, cairn_error *error);
extern const cairn_kernel cairn_matmul_cuda;
