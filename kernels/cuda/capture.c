/* Captured work: CUDA graphs, and between them the sums over ranks.
 *
 * NCCL lets a sum into a graph only if all ranks capture it together, and ranks with different shares of a batch do
 * not. Nor can it abort while such a graph exists. So a sum ends one graph, and another begins after it. */
#include "kernels/cuda/status.h"

#include <stdlib.h>

struct cairn_capture {
    cairn_arena arena;
    CAIRN_LIST(cairn_stage) stages;
};

static void advise_against_graphs(cairn_gpu *gpu) {
    cairn_error_advise(&gpu->failure, "this concerns a CUDA graph; trainer.cuda_graph=false does without them");
}

/* In the global mode, a call on any other thread of the process could spoil the capture. */
static void begin_graph(cairn_gpu *gpu) {
    if (!cairn_gpu_ok(gpu))
        return;
    gpu->capturing = CAIRN_CUDA(&gpu->failure, cudaStreamBeginCapture, gpu->stream, cudaStreamCaptureModeThreadLocal);
    if (!gpu->capturing)
        advise_against_graphs(gpu);
}

/* After a failure too, since the stream is of no use until its capture has ended. */
static void end_graph(cairn_gpu *gpu) {
    if (!gpu->capturing)
        return;
    gpu->capturing = false;
    cudaGraph_t graph = NULL;
    cudaGraphExec_t ready = NULL;
    size_t nodes = 0;
    CAIRN_CUDA(&gpu->failure, cudaStreamEndCapture, gpu->stream, &graph);
    if (!cairn_gpu_ok(gpu) || !CAIRN_CUDA(&gpu->failure, cudaGraphGetNodes, graph, NULL, &nodes) ||
        (nodes && !CAIRN_CUDA(&gpu->failure, cudaGraphInstantiate, &ready, graph, 0)))
        advise_against_graphs(gpu);
    else if (nodes)
        CAIRN_PUSH(&gpu->capture->arena, &gpu->capture->stages, (cairn_stage){.graph = ready});
    if (graph)
        cudaGraphDestroy(graph);
}

void cairn_gpu_begin_capture(cairn_backend *backend) {
    cairn_gpu *gpu = cairn_gpu_of(backend);
    gpu->capture = calloc(1, sizeof *gpu->capture);
    if (!gpu->capture)
        cairn_error_set(&gpu->failure, CAIRN_FAILED, "out of memory");
    begin_graph(gpu);
}

void cairn_gpu_capture_stage(cairn_gpu *gpu, cairn_stage stage) {
    end_graph(gpu);
    CAIRN_PUSH(&gpu->capture->arena, &gpu->capture->stages, stage);
    begin_graph(gpu);
}

static void destroy(cairn_gpu *gpu, cairn_capture *capture) {
    for (int i = 0; i < capture->stages.count; i++)
        if (capture->stages.at[i].graph)
            CAIRN_CUDA(&gpu->failure, cudaGraphExecDestroy, capture->stages.at[i].graph);
    cairn_arena_free(&capture->arena);
    free(capture);
}

cairn_capture *cairn_gpu_end_capture(cairn_backend *backend, cairn_error *error) {
    cairn_gpu *gpu = cairn_gpu_of(backend);
    end_graph(gpu);
    cairn_capture *capture = gpu->capture;
    gpu->capture = NULL;
    if (cairn_gpu_report(gpu, error))
        return capture;
    if (capture)
        destroy(gpu, capture);
    return NULL;
}

void cairn_gpu_repeat(cairn_backend *backend, cairn_capture *capture) {
    cairn_gpu *gpu = cairn_gpu_of(backend);
    for (int i = 0; i < capture->stages.count && cairn_gpu_ok(gpu); i++) {
        const cairn_stage *stage = &capture->stages.at[i];
        if (stage->data)
            cairn_nccl_start_sum(backend, stage->data, stage->count, stage->type);
        else if (!stage->graph)
            cairn_nccl_await_sums(backend);
        else if (!CAIRN_CUDA(&gpu->failure, cudaGraphLaunch, stage->graph, gpu->stream))
            advise_against_graphs(gpu);
    }
}

void cairn_gpu_discard(cairn_backend *backend, cairn_capture *capture) {
    cairn_gpu_finish(cairn_gpu_of(backend));
    destroy(cairn_gpu_of(backend), capture);
}
