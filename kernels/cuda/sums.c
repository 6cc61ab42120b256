/* Sums over ranks, by NCCL. They have a stream of their own, which events tie to the main one. */
#include "kernels/cuda/status.h"

#include <stdlib.h>
#include <string.h>

static bool compare_gpus(const cairn_bytes *identities, int ranks, cairn_error *error) {
    for (int rank = 1; rank < ranks; rank++)
        for (int other = 0; other < rank; other++)
            if (!memcmp(identities[rank].data, identities[other].data, identities[rank].size))
                return cairn_refuse(error,
                                    "ranks %d and %d have the same GPU, but each needs one of its own\n"
                                    "  start no more ranks on a machine than it has GPUs, or set trainer.device=cpu",
                                    other, rank);
    return true;
}

/* A rank that sees a single GPU cannot tell whether a launcher has given it one of its own. */
static bool check_gpus(cairn_gpu *gpu, cairn_group *group, cairn_error *error) {
    cairn_arena arena = {0};
    cairn_bytes *all = CAIRN_NEW(&arena, cairn_bytes, group->size);
    bool ok = group->gather(group, (cairn_bytes){gpu->info.uuid, sizeof gpu->info.uuid}, all, &arena, error) &&
              cairn_group_agree(group, !cairn_leads(group) || compare_gpus(all, group->size, error), error);
    cairn_arena_free(&arena);
    return ok;
}

/* With the highest priority, so that a sum does not queue behind the blocks of the backward pass. */
static bool make_stream(cairn_gpu *gpu, cairn_error *error) {
    int lowest, highest;
    return CAIRN_CUDA(error, cudaDeviceGetStreamPriorityRange, &lowest, &highest) &&
           CAIRN_CUDA(error, cudaStreamCreateWithPriority, &gpu->sum_stream, cudaStreamNonBlocking, highest) &&
           CAIRN_CUDA(error, cudaEventCreateWithFlags, &gpu->summable, cudaEventDisableTiming) &&
           CAIRN_CUDA(error, cudaEventCreateWithFlags, &gpu->summed, cudaEventDisableTiming);
}

bool cairn_nccl_join(cairn_backend *backend, cairn_group *group, cairn_error *error) {
    cairn_gpu *gpu = cairn_gpu_of(backend);
    if (group->local_size == group->size) /* NCCL would listen on the network */
        setenv("NCCL_SOCKET_IFNAME", "=lo", 0);
    ncclUniqueId id = {0};
    if (!check_gpus(gpu, group, error))
        return false;
    bool ready = make_stream(gpu, error) && (!cairn_leads(group) || CAIRN_NCCL(error, ncclGetUniqueId, &id));
    if (!cairn_group_agree(group, ready, error) || !group->broadcast(group, &id, sizeof id, error))
        return false;
    /* No agreement follows: if it fails on one rank, the others may still be inside it. */
    ncclComm_t made = NULL;
    if (!CAIRN_NCCL(error, ncclCommInitRank, &made, group->size, id, group->rank))
        return false;
    gpu->communicator = made;
    gpu->group = group;
    return true;
}

void cairn_nccl_start_sum(cairn_backend *backend, void *data, int64_t count, cairn_sum_type type) {
    static const ncclDataType_t types[] = {
        [CAIRN_SUM_F32] = ncclFloat32, [CAIRN_SUM_F64] = ncclFloat64, [CAIRN_SUM_I64] = ncclInt64};
    cairn_gpu *gpu = cairn_gpu_of(backend);
    if (!gpu->communicator || !cairn_gpu_ok(gpu) || !count)
        return;
    if (gpu->capture) {
        cairn_gpu_capture_stage(gpu, (cairn_stage){.data = data, .count = count, .type = type});
        return;
    }
    if (!CAIRN_CUDA(&gpu->failure, cudaEventRecord, gpu->summable, gpu->stream) ||
        !CAIRN_CUDA(&gpu->failure, cudaStreamWaitEvent, gpu->sum_stream, gpu->summable, 0))
        return;
    gpu->summing = true;
    CAIRN_NCCL(&gpu->failure, ncclAllReduce, data, data, (size_t)count, types[type], ncclSum, gpu->communicator,
               gpu->sum_stream);
}

void cairn_nccl_await_sums(cairn_backend *backend) {
    cairn_gpu *gpu = cairn_gpu_of(backend);
    if (gpu->communicator && gpu->capture) {
        cairn_gpu_capture_stage(gpu, (cairn_stage){0});
        return;
    }
    if (gpu->summing && CAIRN_CUDA(&gpu->failure, cudaEventRecord, gpu->summed, gpu->sum_stream))
        CAIRN_CUDA(&gpu->failure, cudaStreamWaitEvent, gpu->stream, gpu->summed, 0);
    gpu->summing = false;
}

static bool is_idle(void *context, cairn_error *error) {
    cairn_gpu *gpu = context;
    cudaError_t state = cudaStreamQuery(gpu->stream);
    ncclResult_t background = ncclSuccess;
    if (!CAIRN_NCCL(error, ncclCommGetAsyncError, gpu->communicator, &background) ||
        !cairn_nccl_succeeded(background, "a sum over the GPUs", error))
        return false;
    if (state == cudaErrorNotReady)
        cudaGetLastError(); /* it is no error, and no later call must take it for one */
    return state != cudaErrorNotReady && cairn_cuda_succeeded(state, "cudaStreamQuery", error);
}

static void abort_sums(cairn_gpu *gpu) {
    ncclCommAbort(gpu->communicator);
    gpu->communicator = NULL;
    gpu->aborted = gpu->failure;
}

/* After a failure this rank has left out sums that the others wait for, so none can follow. */
void cairn_nccl_finish(cairn_gpu *gpu) {
    cairn_nccl_await_sums(&gpu->backend);
    if (gpu->communicator && !(cairn_gpu_ok(gpu) && gpu->group->await(gpu->group, is_idle, gpu, &gpu->failure)))
        abort_sums(gpu);
}

/* ncclCommDestroy may wait for the other ranks, which need not be ending. With the streams idle, an abort loses
 * nothing. */
void cairn_nccl_close(cairn_gpu *gpu) {
    cairn_nccl_finish(gpu);
    if (gpu->communicator)
        abort_sums(gpu);
    if (gpu->summed)
        cudaEventDestroy(gpu->summed);
    if (gpu->summable)
        cudaEventDestroy(gpu->summable);
    if (gpu->sum_stream)
        cudaStreamDestroy(gpu->sum_stream);
}
