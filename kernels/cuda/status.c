#include "kernels/cuda/status.h"

static const char memory_advice[] = "the GPU's memory is full; see with nvidia-smi whether another process holds some";

static void advise_on_driver(cairn_error *error) {
    int driver = 0;
    cudaDriverGetVersion(&driver);
    if (driver)
        cairn_error_advise(error, "the driver supports CUDA %d.%d, and Cairn was built with CUDA %d.%d", driver / 1000,
                           driver % 1000 / 10, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    cairn_error_advise(error, "install a newer NVIDIA driver, or build Cairn with a toolkit as old as the driver");
}

static void advise_on_runtime(cudaError_t status, cairn_error *error) {
    switch (status) {
    case cudaErrorInsufficientDriver:
    case cudaErrorCallRequiresNewerDriver:
    case cudaErrorUnsupportedPtxVersion:
        advise_on_driver(error);
        break;
    case cudaErrorSystemDriverMismatch:
    case cudaErrorCompatNotSupportedOnDevice:
        cairn_error_advise(error, "libcuda.so.1 does not match the driver in the kernel; after an update, reboot");
        break;
    case cudaErrorStubLibrary:
        cairn_error_advise(error, "libcuda.so.1 is the toolkit's stub; take its folder out of LD_LIBRARY_PATH");
        break;
    case cudaErrorDevicesUnavailable:
        cairn_error_advise(error, "another process has the GPU to itself; choose one with CUDA_VISIBLE_DEVICES");
        break;
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
        cairn_error_advise(error, "the build has no code for this GPU; add it to CMAKE_CUDA_ARCHITECTURES");
        break;
    case cudaErrorIllegalAddress:
    case cudaErrorMisalignedAddress:
    case cudaErrorIllegalInstruction:
    case cudaErrorLaunchFailure:
        cairn_error_advise(error, "earlier work may be the cause; to find it, set CUDA_LAUNCH_BLOCKING=1 in the "
                                  "environment and run with trainer.cuda_graph=false");
        break;
    case cudaErrorMemoryAllocation:
        cairn_error_advise(error, "%s", memory_advice);
        break;
    default:
        break;
    }
}

bool cairn_cuda_succeeded(cudaError_t status, const char *function, cairn_error *error) {
    if (status == cudaSuccess)
        return true;
    cudaGetLastError(); /* clears it, so that no later call takes it for its own */
    if (error->status == CAIRN_OK) {
        cairn_error_set(error, CAIRN_FAILED, "%s failed: %s", function, cudaGetErrorString(status));
        advise_on_runtime(status, error);
    }
    return false;
}

static void advise_on_cudnn(cudnnStatus_t status, cairn_error *error) {
    switch (status) {
    case CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED:
    case CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH:
    case CUDNN_STATUS_NOT_SUPPORTED_SUBLIBRARY_UNAVAILABLE:
        cairn_error_advise(error, "every libcudnn_*.so.9 must be of one release and lie beside libcudnn.so.9; "
                                  "reinstall cuDNN, and take any other out of LD_LIBRARY_PATH");
        break;
    case CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDA_DRIVER:
    case CUDNN_STATUS_NOT_INITIALIZED:
        cairn_error_advise(error, "this cuDNN is for CUDA %zu; see with nvidia-smi whether the driver supports that",
                           cudnnGetCudartVersion() / 1000);
        break;
    case CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED:
        cairn_error_advise(error, "%s", memory_advice);
        break;
    default:
        break;
    }
}

bool cairn_cudnn_succeeded(cudnnStatus_t status, const char *function, cairn_error *error) {
    if (status != CUDNN_STATUS_SUCCESS && error->status == CAIRN_OK) {
        char detail[1024] = "";
        cudnnGetLastErrorString(detail, sizeof detail);
        cairn_error_set(error, CAIRN_FAILED, "%s failed: %s%s%s", function, cudnnGetErrorString(status),
                        *detail ? ": " : "", detail);
        advise_on_cudnn(status, error);
    }
    return status == CUDNN_STATUS_SUCCESS;
}

bool cairn_cublas_succeeded(cublasStatus_t status, const char *function, cairn_error *error) {
    if (status != CUBLAS_STATUS_SUCCESS && error->status == CAIRN_OK) {
        cairn_error_set(error, CAIRN_FAILED, "%s failed: %s", function, cublasGetStatusString(status));
        if (status == CUBLAS_STATUS_ALLOC_FAILED)
            cairn_error_advise(error, "%s", memory_advice);
    }
    return status == CUBLAS_STATUS_SUCCESS;
}

bool cairn_nccl_succeeded(ncclResult_t status, const char *function, cairn_error *error) {
    if (status != ncclSuccess && error->status == CAIRN_OK) {
        const char *detail = ncclGetLastError(NULL);
        cairn_error_set(error, CAIRN_FAILED, "%s failed: %s%s%s", function, ncclGetErrorString(status),
                        *detail ? ": " : "", detail);
        cairn_error_advise(error, "with NCCL_DEBUG=INFO in the environment, NCCL tells what it tried");
    }
    return status == ncclSuccess;
}

bool cairn_blame(const nn_tensor *node, cairn_error *error) {
    cairn_error_prefix(error, "%s%s%s, %s[%s]: ", node->op->name, node->module ? " of " : "",
                       node->module ? node->module : "", cairn_dtype_name(node->dtype),
                       cairn_shape_text(node->shape).text);
    return false;
}
