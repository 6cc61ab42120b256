/* Choosing and opening a back end. */
#pragma once

#include "core/graph/backend.h"

typedef enum { CAIRN_DEVICE_AUTO, CAIRN_DEVICE_CPU, CAIRN_DEVICE_CUDA } cairn_device;

typedef struct {
    bool tf32;                  /* whether float32 convolutions may round their operands to 10 bits */
    bool deterministic;         /* whether only algorithms that give the same bits in every run may be chosen */
    bool capture;               /* whether plans replay as CUDA graphs */
    int local_rank, local_size; /* as in cairn_group; each rank on a machine takes a GPU of its own */
} cairn_gpu_options;

typedef struct {
    char name[256];
    int major, minor; /* the compute capability */
    size_t bytes;
    char uuid[16];
} cairn_gpu_info;

/* What the CUDA back end offers. It is a library of its own, libcairn_cuda.so, so that Cairn starts without a driver.
 * Its one public symbol is such a table, `cairn_cuda`. */
typedef struct {
    /* The GPUs that this process may use, without creating a context on any. The error says why it is 0, where there is
     * none, or -1, where the driver cannot tell. */
    int (*count)(cairn_error *error);
    bool (*describe)(int index, cairn_gpu_info *info, cairn_error *error);
    const char *(*versions)(void); /* "driver 13.0, CUDA 13.0, cuDNN 9.19.0, cuBLAS 13.1.0, NCCL 2.28.9" */
    cairn_backend *(*open)(cairn_gpu_options options, cairn_error *error);
} cairn_cuda_module;

/* Loads it for the rest of the process. The error says why there is no GPU to use: the build, the driver or a library.
 */
const cairn_cuda_module *cairn_cuda_load(cairn_error *error);

/* 0 if there is none, for whatever reason. */
int cairn_gpu_count(void);

/* There is one, which needs no opening. */
cairn_backend *cairn_cpu_backend(void);

/* `auto` is the CPU on a machine without a GPU, and in a build without CUDA. A GPU that is there but cannot be used is
 * an error, so that no run crawls along on the CPU unnoticed. */
cairn_backend *cairn_backend_open(cairn_device device, cairn_gpu_options options, cairn_error *error);

/* For records: "cpu", or the GPU's model. */
const char *cairn_device_name(const cairn_backend *backend);

void cairn_backend_close(cairn_backend *backend); /* takes NULL too */
