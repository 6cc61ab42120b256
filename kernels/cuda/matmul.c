/* Matrix products, by cuBLAS. */
#include "kernels/cuda/status.h"
#include "kernels/nn.h"
#include "kernels/product.h"

#include <limits.h>

enum { WORKSPACE_BYTES = 32 << 20 }; /* what NVIDIA recommends from Hopper on */

/* With a workspace of ours, cuBLAS allocates nothing while a graph is captured. Setting the stream would drop it. */
bool cairn_cublas_open(cairn_gpu *gpu, cairn_error *error) {
    return CAIRN_CUBLAS(error, cublasCreate, &gpu->cublas) &&
           CAIRN_CUBLAS(error, cublasSetStream, gpu->cublas, gpu->stream) &&
           CAIRN_CUDA(error, cudaMalloc, &gpu->cublas_workspace, WORKSPACE_BYTES) &&
           CAIRN_CUBLAS(error, cublasSetWorkspace, gpu->cublas, gpu->cublas_workspace, WORKSPACE_BYTES) &&
           CAIRN_CUBLAS(error, cublasSetMathMode, gpu->cublas, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
}

void cairn_cublas_close(cairn_gpu *gpu) {
    if (gpu->cublas)
        cublasDestroy(gpu->cublas);
    cudaFree(gpu->cublas_workspace);
}

static cublasOperation_t operation(cairn_matrices m) {
    return m.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

/* cuBLAS is column-major, so it sees each matrix transposed. It is asked for y' = b' a'. */
static bool queue_product(cairn_gpu *gpu, const cairn_product *p) {
    static const cudaDataType types[] = {
        [CAIRN_F32] = CUDA_R_32F, [CAIRN_BF16] = CUDA_R_16BF, [CAIRN_F16] = CUDA_R_16F};
    static const float one = 1, zero = 0;
    return !cairn_gpu_ok(gpu) ||
           CAIRN_CUBLAS(&gpu->failure, cublasGemmStridedBatchedEx, gpu->cublas, operation(p->b), operation(p->a),
                        (int)p->columns, (int)p->rows, (int)p->inner, &one,                       //
                        p->b.values.data, types[p->b.values.dtype], (int)p->b.pitch, p->b.stride, //
                        p->a.values.data, types[p->a.values.dtype], (int)p->a.pitch, p->a.stride, //
                        p->accumulate ? &one : &zero,                                             //
                        p->y.values.data, types[p->y.values.dtype], (int)p->y.pitch, p->y.stride, //
                        (int)p->count, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}

void cairn_cublas_multiply(cairn_backend *backend, const cairn_product *product, cairn_error *error) {
    (void)error; /* a failure is kept until `wait` */
    queue_product(cairn_gpu_of(backend), product);
}

/* Of a tensor of matrices. */
static int64_t rows_of(const nn_tensor *x) {
    return x->shape.dim[x->shape.rank - 2];
}

static int64_t columns_of(const nn_tensor *x) {
    return x->shape.dim[x->shape.rank - 1];
}

static int64_t count_of(const nn_tensor *x) {
    return cairn_shape_count(x->shape) / (rows_of(x) * columns_of(x));
}

static cairn_matrices matrices_of(const nn_tensor *x, const void *data, bool transposed) {
    return (cairn_matrices){{(void *)data, x->dtype}, columns_of(x), rows_of(x) * columns_of(x), transposed};
}

static bool is_countable(const nn_tensor *x) {
    return count_of(x) <= INT_MAX && rows_of(x) <= INT_MAX && columns_of(x) <= INT_MAX;
}

static bool matmul_prepare(cairn_op_call *call, cairn_arena *arena) {
    (void)arena;
    if (is_countable(call->node->in[0]) && is_countable(call->node->in[1]))
        return true;
    cairn_error_set(call->error, CAIRN_FAILED, "cuBLAS takes fewer than 2^31 matrices, rows and columns");
    return cairn_blame(call->node, call->error);
}

static void matmul_run(const cairn_op_call *call) {
    cairn_gpu *gpu = cairn_gpu_of(call->backend);
    const nn_tensor *y = call->node, *a = y->in[0], *b = y->in[1];
    const nn_matmul_opts *opts = y->attrs;
    cairn_product product = {
        .y = matrices_of(y, call->out, false),
        .a = matrices_of(a, call->in[0], opts->transpose_a),
        .b = matrices_of(b, call->in[1], opts->transpose_b),
        .count = count_of(y),
        .rows = rows_of(y),
        .columns = columns_of(y),
        .inner = opts->transpose_a ? rows_of(a) : columns_of(a),
    };
    if (!queue_product(gpu, &product))
        cairn_blame(y, &gpu->failure);
}

const cairn_kernel cairn_matmul_cuda = {.prepare = matmul_prepare, .run = matmul_run};
