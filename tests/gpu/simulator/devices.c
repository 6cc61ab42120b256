/* The calls that describe the machine and its libraries. */
#include "tests/gpu/simulator/simulator.h"

#include <nccl.h>
#include <stdlib.h>

/* The list ends at the first entry that is no GPU's index. */
static int visible_count(void) {
    int64_t installed = sim_setting("CAIRN_SIM_GPUS", 1);
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    if (!list)
        return (int)installed;
    int count = 0;
    for (char *end;; list = end + 1) {
        long index = strtol(list, &end, 10);
        if (end == list || index < 0 || index >= installed)
            return count;
        count++;
        if (*end != ',')
            return count;
    }
}

static cudaError_t find_device(const char *call, int device) {
    if (!sim_enter(call))
        return cudaErrorUnknown;
    if (!visible_count())
        return cudaErrorNoDevice;
    return device >= 0 && device < visible_count() ? cudaSuccess : cudaErrorInvalidDevice;
}

cudaError_t cudaGetDeviceCount(int *count) {
    cudaError_t status = find_device(__func__, 0);
    if (status == cudaSuccess)
        *count = visible_count();
    return status;
}

cudaError_t cudaSetDevice(int device) {
    return find_device(__func__, device);
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device) {
    int capability = (int)sim_setting("CAIRN_SIM_CAPABILITY", 80);
    *prop = (struct cudaDeviceProp){
        .name = "Simulated GPU", .major = capability / 10, .minor = capability % 10, .totalGlobalMem = sim_capacity()};
    return find_device(__func__, device);
}

cudaError_t cudaDriverGetVersion(int *driverVersion) {
    *driverVersion = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int *runtimeVersion) {
    *runtimeVersion = CUDART_VERSION;
    return cudaSuccess;
}

ncclResult_t ncclGetVersion(int *version) {
    *version = NCCL_VERSION_CODE;
    return ncclSuccess;
}

/* Each call returns its own error, and none is kept. */
cudaError_t cudaGetLastError(void) {
    return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t error) {
    switch (error) {
    case cudaErrorMemoryAllocation:
        return "out of memory";
    case cudaErrorNoDevice:
        return "no CUDA-capable device is detected";
    case cudaErrorInvalidDevice:
        return "invalid device ordinal";
    default:
        return "unknown error";
    }
}
