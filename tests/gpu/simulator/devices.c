/* The calls that describe the machine and its libraries. */
#include "tests/gpu/simulator/simulator.h"

#include <nccl.h>
#include <stdlib.h>

enum { MAX_GPUS = 64 };

static int current;

/* The list ends at the first entry that is no GPU's index. */
static int list_visible(int gpus[MAX_GPUS]) {
    int64_t installed = sim_setting("CAIRN_SIM_GPUS", 1);
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    int count = 0;
    for (; !list && count < installed && count < MAX_GPUS; count++)
        gpus[count] = count;
    for (char *end; list && count < MAX_GPUS; list = *end == ',' ? end + 1 : NULL) {
        long index = strtol(list, &end, 10);
        if (end == list || index < 0 || index >= installed)
            break;
        gpus[count++] = (int)index;
    }
    return count;
}

static int visible_count(void) {
    return list_visible((int[MAX_GPUS]){0});
}

static int gpu_behind(int device) {
    int gpus[MAX_GPUS];
    return device >= 0 && device < list_visible(gpus) ? gpus[device] : -1;
}

int sim_current_gpu(void) {
    return gpu_behind(current);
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
    current = device;
    return find_device(__func__, device);
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device) {
    int capability = (int)sim_setting("CAIRN_SIM_CAPABILITY", 80);
    *prop = (struct cudaDeviceProp){
        .name = "Simulated GPU", .major = capability / 10, .minor = capability % 10, .totalGlobalMem = sim_capacity()};
    prop->uuid.bytes[0] = (char)gpu_behind(device);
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
