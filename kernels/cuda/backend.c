/* The GPU's memory and its queue of work: one stream, and a second for uploads. sums.c adds a third. */
#include "kernels/cuda/loops.h"
#include "kernels/cuda/status.h"

#include <assert.h>
#include <limits.h>
#include <stdlib.h>

enum {
    BLOCK_THREADS = 128,        /* small, so that a loop of few items still spreads over the multiprocessors */
    RESERVED_BYTES = 256 << 20, /* for what the driver allocates later: kernels that it loads lazily, and graphs */
};

bool cairn_gpu_report(cairn_gpu *gpu, cairn_error *error) {
    if (cairn_gpu_ok(gpu))
        return true;
    if (error->status == CAIRN_OK)
        *error = gpu->failure;
    gpu->failure = gpu->aborted;
    return false;
}

void cairn_gpu_finish(cairn_gpu *gpu) {
    cairn_nccl_finish(gpu);
    CAIRN_CUDA(&gpu->failure, cudaStreamSynchronize, gpu->upload_stream);
    CAIRN_CUDA(&gpu->failure, cudaStreamSynchronize, gpu->stream);
}

static bool wait_for_work(cairn_backend *backend, cairn_error *error) {
    cairn_gpu_finish(cairn_gpu_of(backend));
    return cairn_gpu_report(cairn_gpu_of(backend), error);
}

/* Memory. */

static size_t available(cairn_backend *backend) {
    size_t unused = 0, total = 0;
    CAIRN_CUDA(&cairn_gpu_of(backend)->failure, cudaMemGetInfo, &unused, &total);
    return unused > RESERVED_BYTES ? unused - RESERVED_BYTES : 0;
}

static void *allocate(cairn_backend *backend, cairn_memory_kind kind, size_t bytes, cairn_error *error) {
    bool pinned = kind == CAIRN_PINNED_MEMORY;
    void *memory = NULL;
    size_t asked = bytes ? bytes : 1; /* CUDA answers 0 with NULL */
    cudaError_t status = pinned ? cudaMallocHost(&memory, asked) : cudaMalloc(&memory, asked);
    if (status != cudaErrorMemoryAllocation)
        return cairn_cuda_succeeded(status, pinned ? "cudaMallocHost" : "cudaMalloc", error) ? memory : NULL;

    cudaGetLastError();
    cairn_label size = cairn_bytes_text((double)bytes);
    if (pinned)
        cairn_error_set(error, CAIRN_FAILED, "out of memory: the machine cannot pin %s for the GPU", size.text);
    else
        cairn_error_set(error, CAIRN_FAILED, "out of memory: %s more are needed on %s, which has %s left", size.text,
                        backend->hardware, cairn_bytes_text((double)available(backend)).text);
    cairn_error_advise(error, "lower dataloader.batch_size, or stop other processes that hold memory");
    return NULL;
}

static void release(cairn_backend *backend, cairn_memory_kind kind, void *memory, size_t bytes) {
    (void)bytes;
    cairn_gpu *gpu = cairn_gpu_of(backend);
    cairn_gpu_finish(gpu);
    if (kind == CAIRN_PINNED_MEMORY)
        CAIRN_CUDA(&gpu->failure, cudaFreeHost, memory);
    else
        CAIRN_CUDA(&gpu->failure, cudaFree, memory);
}

/* Work. */

static void launch(cairn_backend *backend, const cairn_launch *work) {
    cairn_gpu *gpu = cairn_gpu_of(backend);
    if (!cairn_gpu_ok(gpu))
        return;
    const cairn_cuda_loop *loop = &cairn_cuda_loops[work->loop];
    int64_t blocks = (work->rows * cairn_items_in_row(work, loop->lanes) + BLOCK_THREADS - 1) / BLOCK_THREADS;
    assert(blocks <= INT_MAX); /* more would be 2^38 items, for which no GPU has the memory */
    dim3 grid = {(unsigned)blocks, 1, 1}, block = {BLOCK_THREADS, 1, 1};
    void *parameters[] = {(void *)work};
    if (!CAIRN_CUDA(&gpu->failure, cudaLaunchKernel, loop->kernel, grid, block, parameters, 0, gpu->stream))
        cairn_error_prefix(&gpu->failure, "the loop %s: ", loop->name);
}

static void copy(cairn_backend *backend, void *to, const void *from, size_t bytes) {
    cairn_gpu *gpu = cairn_gpu_of(backend);
    if (cairn_gpu_ok(gpu) && bytes)
        CAIRN_CUDA(&gpu->failure, cudaMemcpyAsync, to, from, bytes, cudaMemcpyDefault, gpu->stream);
}

/* One event serves every upload: a stream waits for what the event stood for when it was told to. */
static void copy_ahead(cairn_backend *backend, void *to, const void *from, size_t bytes) {
    cairn_gpu *gpu = cairn_gpu_of(backend);
    if (cairn_gpu_ok(gpu) && bytes &&
        CAIRN_CUDA(&gpu->failure, cudaMemcpyAsync, to, from, bytes, cudaMemcpyHostToDevice, gpu->upload_stream) &&
        CAIRN_CUDA(&gpu->failure, cudaEventRecord, gpu->uploaded, gpu->upload_stream))
        CAIRN_CUDA(&gpu->failure, cudaStreamWaitEvent, gpu->stream, gpu->uploaded, 0);
}

/* Opening and closing. */

static void close_gpu(cairn_backend *backend) {
    cairn_gpu *gpu = cairn_gpu_of(backend);
    cairn_nccl_close(gpu);
    cudaDeviceSynchronize();
    cairn_cublas_close(gpu);
    cairn_cudnn_close(gpu);
    if (gpu->uploaded)
        cudaEventDestroy(gpu->uploaded);
    if (gpu->upload_stream)
        cudaStreamDestroy(gpu->upload_stream);
    if (gpu->stream)
        cudaStreamDestroy(gpu->stream);
    free(gpu);
}

static bool start(cairn_gpu *gpu, cairn_error *error) {
    struct cudaFuncAttributes unused; /* asking for them loads the kernel, which fails if it is not for this GPU */
    return CAIRN_CUDA(error, cudaFuncGetAttributes, &unused, cairn_cuda_loops[0].kernel) &&
           CAIRN_CUDA(error, cudaStreamCreateWithFlags, &gpu->stream, cudaStreamNonBlocking) &&
           CAIRN_CUDA(error, cudaStreamCreateWithFlags, &gpu->upload_stream, cudaStreamNonBlocking) &&
           CAIRN_CUDA(error, cudaEventCreateWithFlags, &gpu->uploaded, cudaEventDisableTiming) &&
           cairn_cudnn_open(gpu, error) && cairn_cublas_open(gpu, error);
}

static const cairn_library_kernel library[] = {
    {"conv", &cairn_conv_cuda},
    {"conv_input_grad", &cairn_conv_gradient_cuda},
    {"conv_weight_grad", &cairn_conv_gradient_cuda},
    {"conv_pack", &cairn_conv_pack_cuda},
    {"conv_unpack", &cairn_conv_unpack_cuda},
    {"matmul", &cairn_matmul_cuda},
    {0},
};

cairn_backend *cairn_gpu_open(cairn_gpu_info info, cairn_gpu_options options, cairn_error *error) {
    cairn_gpu *gpu = malloc(sizeof *gpu);
    if (!gpu) {
        cairn_error_set(error, CAIRN_FAILED, "out of memory");
        return NULL;
    }
    *gpu = (cairn_gpu){.info = info, .options = options};
    gpu->backend = (cairn_backend){
        .name = "cuda",
        .hardware = gpu->info.name,
        .library = library,
        .available = available,
        .allocate = allocate,
        .release = release,
        .launch = launch,
        .multiply = cairn_cublas_multiply,
        .copy = copy,
        .copy_ahead = copy_ahead,
        .wait = wait_for_work,
        .join = cairn_nccl_join,
        .start_sum = cairn_nccl_start_sum,
        .await_sums = cairn_nccl_await_sums,
        .close = close_gpu,
    };
    if (options.capture) {
        gpu->backend.begin_capture = cairn_gpu_begin_capture;
        gpu->backend.end_capture = cairn_gpu_end_capture;
        gpu->backend.repeat = cairn_gpu_repeat;
        gpu->backend.discard = cairn_gpu_discard;
    }
    if (start(gpu, error))
        return &gpu->backend;
    cairn_error_prefix(error, "cannot use %s: ", info.name);
    close_gpu(&gpu->backend);
    return NULL;
}
