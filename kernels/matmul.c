/* Batched matrix products. A back end's library has `matmul`, whose attributes are nn_matmul_opts. Its operands and
 * result have one dtype. */
#include "core/graph/op.h"
#include "kernels/nn.h"

static int64_t rows(const nn_tensor *x, bool transposed) {
    return nn_dim(x, transposed ? -1 : -2);
}

static int64_t columns(const nn_tensor *x, bool transposed) {
    return rows(x, !transposed);
}

static bool matmul_infer(nn_tensor *y) {
    const nn_matmul_opts *opts = y->attrs;
    const nn_tensor *a = y->in[0], *b = y->in[1];
    int rank = a->shape.rank;
    if (rank < 2 || b->shape.rank != rank || columns(a, opts->transpose_a) != rows(b, opts->transpose_b))
        return cairn_reject(y, "the matrices do not fit");
    for (int axis = 0; axis < rank - 2; axis++)
        if (nn_dim(a, axis) != nn_dim(b, axis))
            return cairn_reject(y, "operands differ along a leading axis");
    y->dtype = a->dtype;
    y->shape = a->shape;
    y->shape.dim[rank - 2] = rows(a, opts->transpose_a);
    y->shape.dim[rank - 1] = columns(b, opts->transpose_b);
    return true;
}

static void matmul_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    const nn_matmul_opts *opts = y->attrs;
    nn_tensor *a = y->in[0], *b = y->in[1];
    bool ta = opts->transpose_a, tb = opts->transpose_b;
    din[0] = ta ? nn_matmul(b, dy, (nn_matmul_opts){tb, true}) : nn_matmul(dy, b, (nn_matmul_opts){false, !tb});
    din[1] = tb ? nn_matmul(dy, a, (nn_matmul_opts){true, ta}) : nn_matmul(a, dy, (nn_matmul_opts){!ta, false});
}

static double matmul_flops(const nn_tensor *y) {
    const nn_matmul_opts *opts = y->attrs;
    return 2 * (double)nn_count(y) * (double)columns(y->in[0], opts->transpose_a);
}

CAIRN_OP(matmul, .attr_bytes = sizeof(nn_matmul_opts), .infer = matmul_infer, .grad = matmul_grad,
         .flops = matmul_flops);

nn_tensor *nn_matmul(nn_tensor *a, nn_tensor *b, nn_matmul_opts opts) {
    cairn_dtype dtype = a->dtype == b->dtype ? a->dtype : CAIRN_F32;
    return CAIRN_RECORD(matmul_op, .in = {nn_cast(a, dtype), nn_cast(b, dtype)}, .attrs = &opts);
}
