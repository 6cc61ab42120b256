/* Matrix products, by cuBLAS. */
#include "kernels/cuda/status.h"
#include "kernels/nn.h"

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

typedef struct {
    int64_t count, rows, columns; /* as they lie in memory */
} matrices;

static matrices matrices_of(const nn_tensor *x) {
    int64_t rows = x->shape.dim[x->shape.rank - 2], columns = x->shape.dim[x->shape.rank - 1];
    return (matrices){cairn_shape_count(x->shape) / (rows * columns), rows, columns};
}

static bool is_countable(const nn_tensor *x) {
    matrices m = matrices_of(x);
    return m.count <= INT_MAX && m.rows <= INT_MAX && m.columns <= INT_MAX;
}

static bool matmul_prepare(cairn_op_call *call, cairn_arena *arena) {
    (void)arena;
    if (is_countable(call->node->in[0]) && is_countable(call->node->in[1]))
        return true;
    cairn_error_set(call->error, CAIRN_FAILED, "cuBLAS takes fewer than 2^31 matrices, rows and columns");
    return cairn_blame(call->node, call->error);
}

static cublasOperation_t operation(bool transposed) {
    return transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

/* cuBLAS is column-major, so it sees each matrix transposed. It is asked for y' = b' a'. */
static void matmul_run(const cairn_op_call *call) {
    static const cudaDataType types[] = {
        [CAIRN_F32] = CUDA_R_32F, [CAIRN_BF16] = CUDA_R_16BF, [CAIRN_F16] = CUDA_R_16F};
    static const float one = 1, zero = 0;
    cairn_gpu *gpu = cairn_gpu_of(call->backend);
    const nn_tensor *node = call->node;
    const nn_matmul_opts *opts = node->attrs;
    matrices a = matrices_of(node->in[0]), b = matrices_of(node->in[1]), y = matrices_of(node);
    int inner = (int)(opts->transpose_a ? a.rows : a.columns);
    cudaDataType type = types[node->dtype];
    if (cairn_gpu_ok(gpu) &&
        !CAIRN_CUBLAS(&gpu->failure, cublasGemmStridedBatchedEx, gpu->cublas, operation(opts->transpose_b),
                      operation(opts->transpose_a), (int)y.columns, (int)y.rows, inner, &one, //
                      call->in[1], type, (int)b.columns, b.rows * b.columns,                  //
                      call->in[0], type, (int)a.columns, a.rows * a.columns, &zero,           //
                      call->out, type, (int)y.columns, y.rows * y.columns, (int)y.count,      //
                      CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT))
        cairn_blame(node, &gpu->failure);
}

const cairn_kernel cairn_matmul_cuda = {.prepare = matmul_prepare, .run = matmul_run};
