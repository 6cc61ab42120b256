/* The library's one public symbol: finding a GPU, and opening the back end on it. */
#include "kernels/cuda/status.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum { OLDEST_MAJOR = 8 }; /* the first with bf16 and TF32 */

static int count_gpus(cairn_error *error) {
    int count = 0;
    cudaError_t status = cudaGetDeviceCount(&count);
    if (status != cudaErrorNoDevice && !cairn_cuda_succeeded(status, "cudaGetDeviceCount", error))
        return -1;
    if (status == cudaSuccess && count > 0)
        return count;
    cairn_error_set(error, CAIRN_REFUSED, "the NVIDIA driver offers no GPU");
    cairn_error_advise(error, "see what nvidia-smi lists, and whether CUDA_VISIBLE_DEVICES hides it");
    return 0;
}

static bool describe(int index, cairn_gpu_info *info, cairn_error *error) {
    struct cudaDeviceProp device;
    if (!CAIRN_CUDA(error, cudaGetDeviceProperties, &device, index))
        return false;
    *info = (cairn_gpu_info){.major = device.major, .minor = device.minor, .bytes = device.totalGlobalMem};
    snprintf(info->name, sizeof info->name, "%s", device.name);
    memcpy(info->uuid, device.uuid.bytes, sizeof info->uuid);
    return true;
}

/* Of the libraries that were loaded, which may be newer than the headers. What cannot be asked reads as 0. */
static const char *versions(void) {
    static char text[160];
    int driver = 0, cublas[3] = {0}, nccl = 0, cudnn = (int)cudnnGetVersion();
    cudaDriverGetVersion(&driver);
    cublasGetProperty(MAJOR_VERSION, &cublas[0]);
    cublasGetProperty(MINOR_VERSION, &cublas[1]);
    cublasGetProperty(PATCH_LEVEL, &cublas[2]);
    ncclGetVersion(&nccl);
    snprintf(text, sizeof text, "driver %d.%d, CUDA %d.%d, cuDNN %d.%d.%d, cuBLAS %d.%d.%d, NCCL %d.%d.%d",
             driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10, cudnn / 10000,
             cudnn / 100 % 100, cudnn % 100, cublas[0], cublas[1], cublas[2], nccl / 10000, nccl / 100 % 100,
             nccl % 100);
    return text;
}

/* A launcher may show each rank only its own GPU. If several then share one, `join` notices. */
static int choose_gpu(cairn_gpu_options options, cairn_error *error) {
    int count = count_gpus(error), needed = MAX(options.local_size, options.local_rank + 1);
    if (count <= 1)
        return count == 1 ? 0 : -1;
    if (needed <= count)
        return options.local_rank;
    cairn_error_set(error, CAIRN_REFUSED, "%d ranks on this machine need a GPU each, but it has %d", needed, count);
    cairn_error_advise(error, "start fewer ranks, or see whether CUDA_VISIBLE_DEVICES hides some GPUs");
    return -1;
}

static bool is_usable(int index, cairn_gpu_info *info, cairn_error *error) {
    return describe(index, info, error) &&
           (info->major >= OLDEST_MAJOR ||
            cairn_refuse(error,
                         "%s has compute capability %d.%d, and Cairn needs %d.0 or later\n"
                         "  choose another GPU with CUDA_VISIBLE_DEVICES, or set trainer.device=cpu",
                         info->name, info->major, info->minor, OLDEST_MAJOR));
}

static cairn_backend *open_gpu(cairn_gpu_options options, cairn_error *error) {
    cairn_gpu_info info;
    int index = choose_gpu(options, error);
    bool found = index >= 0 && is_usable(index, &info, error) && CAIRN_CUDA(error, cudaSetDevice, index);
    return found ? cairn_gpu_open(info, options, error) : NULL;
}

__attribute__((visibility("default"))) const cairn_cuda_module cairn_cuda = {
    .count = count_gpus,
    .describe = describe,
    .versions = versions,
    .open = open_gpu,
};
