/* Streams, events and graphs.
 *
 * Nothing runs until the host waits. Where events leave the order of two streams open, what was queued later runs
 * first, and what was queued earlier is left undone. So a missing dependency gives a wrong result in every run. */
#include "tests/gpu/simulator/simulator.h"

#include <stdlib.h>

/* The first `count` pieces of work that a stream was ever given. */
typedef struct {
    cudaStream_t stream;
    int64_t count;
} mark;

/* Either something to run, or a mark to wait for. */
typedef struct {
    void (*run)(const void *data);
    void *data;
    size_t bytes;
    mark after;
} work;

typedef struct {
    work *at;
    int64_t count, room;
} work_list;

struct CUstream_st {
    cudaStream_t next;
    work_list queued;
    int64_t done, last_queued; /* the second is a `clock_now` */
    cudaGraph_t capture;
};

struct CUevent_st {
    mark recorded;
};

struct CUgraph_st {
    work_list nodes;
};

struct CUgraphExec_st {
    work_list nodes;
};

static cudaStream_t streams; /* the destroyed ones too, whose work goes on */
static int64_t clock_now, last_waited;
bool sim_stuck;

static void append(work_list *list, work piece) {
    if (list->count == list->room) {
        list->room = 2 * list->room + 64;
        work *grown = realloc(list->at, (size_t)list->room * sizeof *grown);
        sim_require("realloc", grown, "the host has no memory left");
        list->at = grown;
    }
    if (piece.data)
        piece.data = memcpy(sim_zeroed(piece.bytes), piece.data, piece.bytes);
    list->at[list->count++] = piece;
}

static void append_all(work_list *list, const work_list *more) {
    for (int64_t i = 0; i < more->count; i++)
        append(list, more->at[i]);
}

static void clear(work_list *list) {
    for (int64_t i = 0; i < list->count; i++)
        free(list->at[i].data);
    free(list->at);
    *list = (work_list){0};
}

static void reach(mark goal) {
    cudaStream_t stream = goal.stream;
    if (!stream)
        return;
    for (int64_t i = goal.count - 1; i >= stream->done; i--)
        reach(stream->queued.at[i].after);
    for (; stream->done < goal.count; stream->done++) {
        const work *piece = &stream->queued.at[stream->done];
        if (piece->run)
            piece->run(piece->data);
        free(piece->data);
    }
}

static mark end_of(cudaStream_t stream) {
    return (mark){stream, stream->queued.count};
}

/* Waits with nothing queued between them count as one. */
static void run_until_idle(const char *call, cudaStream_t stream) {
    sim_forbid_in_capture(call);
    sim_count.waits += last_waited != clock_now;
    last_waited = clock_now;
    if (stream->done == stream->queued.count)
        return;
    sim_expose_memory(true);
    for (cudaStream_t other = streams; other; other = other->next)
        if (other->last_queued > stream->last_queued)
            reach(end_of(other));
    reach(end_of(stream));
    sim_expose_memory(false);
}

static void wait_for(const char *call, cudaStream_t stream) {
    run_until_idle(call, stream);
    sim_require(call, !sim_stuck, "it would wait for ever for a sum with a rank that is gone");
}

void sim_wait_for_device(const char *call) {
    for (cudaStream_t stream = streams; stream; stream = stream->next)
        wait_for(call, stream);
}

static work_list *queue_of(cudaStream_t stream) {
    if (stream->capture)
        return &stream->capture->nodes;
    stream->last_queued = ++clock_now;
    return &stream->queued;
}

static cudaStream_t use_stream(const char *call, cudaStream_t stream) {
    sim_require(call, stream && stream != cudaStreamLegacy,
                "the legacy stream cannot be captured, and is not ordered with non-blocking streams");
    return sim_use(call, "stream", stream);
}

static cudaStream_t use_outside_capture(const char *call, cudaStream_t stream) {
    sim_require(call, !use_stream(call, stream)->capture, "the stream is being captured");
    return stream;
}

bool sim_capturing(const char *call, cudaStream_t stream) {
    return use_stream(call, stream)->capture;
}

void sim_forbid_in_capture(const char *call) {
    for (cudaStream_t stream = streams; stream; stream = stream->next)
        sim_require(call, !stream->capture, "not allowed while a stream is being captured");
}

void sim_queue(const char *call, cudaStream_t stream, void (*run)(const void *data), const void *data, size_t bytes) {
    append(queue_of(use_stream(call, stream)), (work){run, (void *)data, .bytes = bytes});
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags) {
    if (!sim_enter(__func__))
        return cudaErrorUnknown;
    sim_require(__func__, flags == cudaStreamDefault || flags == cudaStreamNonBlocking, "unknown flags");
    *pStream = sim_create("stream", sizeof(struct CUstream_st));
    (*pStream)->next = streams;
    streams = *pStream;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *leastPriority, int *greatestPriority) {
    *leastPriority = 0;
    *greatestPriority = -5;
    return sim_enter(__func__) ? cudaSuccess : cudaErrorUnknown;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *pStream, unsigned flags, int priority) {
    (void)priority; /* it is only a hint */
    return sim_enter(__func__) ? cudaStreamCreateWithFlags(pStream, flags) : cudaErrorUnknown;
}

/* The first answer is never that the work is done. */
cudaError_t cudaStreamQuery(cudaStream_t stream) {
    static int64_t last_asked;
    sim_forbid_in_capture(__func__);
    bool is_first = last_asked != clock_now && use_stream(__func__, stream)->done < stream->queued.count;
    last_asked = clock_now;
    if (!is_first)
        run_until_idle(__func__, use_stream(__func__, stream));
    return !sim_enter(__func__) ? cudaErrorUnknown : is_first || sim_stuck ? cudaErrorNotReady : cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    sim_destroy(__func__, "stream", use_outside_capture(__func__, stream));
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    wait_for(__func__, use_stream(__func__, stream));
    return sim_enter(__func__) ? cudaSuccess : cudaErrorUnknown;
}

cudaError_t cudaDeviceSynchronize(void) {
    sim_wait_for_device(__func__);
    return sim_enter(__func__) ? cudaSuccess : cudaErrorUnknown;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    if (!sim_enter(__func__))
        return cudaErrorUnknown;
    sim_require(__func__, !(flags & ~(unsigned)(cudaEventBlockingSync | cudaEventDisableTiming)), "unknown flags");
    *event = sim_create("event", sizeof(struct CUevent_st));
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    sim_destroy(__func__, "event", event);
    return cudaSuccess;
}

/* In a capture, an event may only fork a stream that joins again. Cairn has no use for that, so any event is refused.
 */
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    if (!sim_enter(__func__))
        return cudaErrorUnknown;
    sim_use(__func__, "event", event);
    event->recorded = end_of(use_outside_capture(__func__, stream));
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    if (!sim_enter(__func__))
        return cudaErrorUnknown;
    sim_use(__func__, "event", event);
    sim_require(__func__, flags == cudaEventWaitDefault, "the flags are for a capture");
    append(queue_of(use_outside_capture(__func__, stream)), (work){.after = event->recorded});
    return cudaSuccess;
}

/* Every mode is held to the rules of the strictest. */
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode) {
    (void)mode;
    if (!sim_enter(__func__))
        return cudaErrorUnknown;
    use_outside_capture(__func__, stream)->capture = sim_create("graph", sizeof(struct CUgraph_st));
    sim_count.captures++;
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph) {
    *pGraph = use_stream(__func__, stream)->capture;
    stream->capture = NULL;
    return *pGraph ? cudaSuccess : cudaErrorIllegalState;
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *numNodes) {
    sim_use(__func__, "graph", graph);
    sim_require(__func__, !nodes, "only their number is simulated");
    *numNodes = (size_t)graph->nodes.count;
    return sim_enter(__func__) ? cudaSuccess : cudaErrorUnknown;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *pGraphExec, cudaGraph_t graph, unsigned long long flags) {
    if (!sim_enter(__func__))
        return cudaErrorUnknown;
    sim_use(__func__, "graph", graph);
    sim_require(__func__, !flags, "flags are not simulated");
    *pGraphExec = sim_create("executable graph", sizeof(struct CUgraphExec_st));
    append_all(&(*pGraphExec)->nodes, &graph->nodes);
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
    if (!sim_enter(__func__))
        return cudaErrorUnknown;
    sim_use(__func__, "executable graph", graphExec);
    append_all(queue_of(use_outside_capture(__func__, stream)), &graphExec->nodes);
    sim_count.graph_launches++;
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    sim_destroy(__func__, "graph", graph);
    clear(&graph->nodes);
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) {
    sim_destroy(__func__, "executable graph", graphExec);
    clear(&graphExec->nodes);
    return cudaSuccess;
}
