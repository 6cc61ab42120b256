#include "kernels/cpu/library.h"
#include "kernels/cpu/onednn.h"
#include "kernels/nn.h"

static cairn_layout matrices(cairn_onednn *p, const nn_tensor *x, bool transposed) {
    int64_t rows = nn_dim(x, -2), columns = nn_dim(x, -1), size = rows * columns, count = nn_count(x) / size;
    if (transposed)
        return cairn_onednn_layout(p, CAIRN_SHAPE(count, columns, rows), (dnnl_dims_t){size, 1, columns});
    return cairn_onednn_layout(p, CAIRN_SHAPE(count, rows, columns), (dnnl_dims_t){size, columns, 1});
}

static bool matmul_prepare(cairn_op_call *call, cairn_arena *arena) {
    const nn_tensor *y = call->node;
    const nn_matmul_opts *opts = y->attrs;
    cairn_onednn *p = cairn_onednn_start(call, arena);
    cairn_onednn_describe_matmul(p, matrices(p, y->in[0], opts->transpose_a), matrices(p, y->in[1], opts->transpose_b),
                                 matrices(p, y, false));
    return cairn_onednn_build(p, (int[]){DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST, 0});
}

static void matmul_run(const cairn_op_call *call) {
    cairn_onednn_run(call, (const void *[]){call->in[0], call->in[1], call->out, NULL});
}

CAIRN_WIDENED_KERNEL(matmul, matmul_prepare, matmul_run, cairn_onednn_release);
