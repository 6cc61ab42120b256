/* A sum over the ranks, as an op. Its inputs are a float32 tensor and the graph's `presence`. */
#include "kernels/launch.h"
#include "kernels/nn.h"

static void sum_run(const cairn_op_call *call) {
    cairn_backend *backend = call->backend;
    int64_t count = nn_count(call->node);
    CAIRN_LAUNCH(backend, collect, 1, count,
                 {.to = call->out, .from = call->in[0], .presence = call->in[1], .factor = 1});
    backend->start_sum(backend, call->out, count, CAIRN_SUM_F32);
    backend->await_sums(backend);
}

static void sum_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    (void)y;
    din[0] = nn_sum_over_ranks(dy);
}

CAIRN_OP(sum_over_ranks, .grad = sum_grad, .in_place = 1, .kernel.run = sum_run);

nn_tensor *nn_sum_over_ranks(nn_tensor *x) {
    cairn_graph *graph = x->graph;
    graph->mixes_samples = true;
    x = nn_float(x);
    return graph->presence ? CAIRN_RECORD(sum_over_ranks_op, .in = {x, graph->presence}, .shape = x->shape) : x;
}
