/* The statuses of NVIDIA's libraries as errors that name the call, and say what to do where that is known. */
#pragma once

#include "kernels/cuda/gpu.h"

bool cairn_cuda_succeeded(cudaError_t status, const char *function, cairn_error *error);
bool cairn_cudnn_succeeded(cudnnStatus_t status, const char *function, cairn_error *error);
bool cairn_cublas_succeeded(cublasStatus_t status, const char *function, cairn_error *error);
bool cairn_nccl_succeeded(ncclResult_t status, const char *function, cairn_error *error);

/* CAIRN_CUDA(error, cudaMalloc, &memory, bytes) makes the call, and is whether it succeeded. */
#define CAIRN_CUDA(error, function, ...) cairn_cuda_succeeded(function(__VA_ARGS__), #function, error)
#define CAIRN_CUDNN(error, function, ...) cairn_cudnn_succeeded(function(__VA_ARGS__), #function, error)
#define CAIRN_CUBLAS(error, function, ...) cairn_cublas_succeeded(function(__VA_ARGS__), #function, error)
#define CAIRN_NCCL(error, function, ...) cairn_nccl_succeeded(function(__VA_ARGS__), #function, error)

/* Puts the op in front of the error: "conv of update_block.gru08.convz, bf16[4x80x180x128]: ". Returns false. */
bool cairn_blame(const nn_tensor *node, cairn_error *error);
