/* cuBLAS: batches of column-major matrix products. */
#include "tests/gpu/simulator/simulator.h"

#include <cublas_v2.h>
#include <stdlib.h>

static const char gemm_call[] = "cublasGemmStridedBatchedEx";

struct cublasContext {
    cudaStream_t stream;
    cublasMath_t math;
    sim_range workspace;
};

typedef struct {
    const char *name;
    cairn_values values;
    bool transposed;
    int64_t rows, columns; /* after transposing */
    int64_t leading, stride;
} matrices;

typedef struct {
    matrices a, b, c;
    int count;
    float alpha, beta;
    sim_rounding rounding;
    sim_range workspace;
} product;

static cublasHandle_t use(const char *call, cublasHandle_t handle) {
    return sim_use(call, "cuBLAS handle", handle);
}

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    sim_forbid_in_capture(__func__);
    if (!sim_enter("cublasCreate")) /* the header adds _v2 to its name */
        return CUBLAS_STATUS_NOT_INITIALIZED;
    *handle = sim_create("cuBLAS handle", sizeof(struct cublasContext));
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    sim_wait_for_device(__func__);
    sim_destroy(__func__, "cuBLAS handle", handle);
    return CUBLAS_STATUS_SUCCESS;
}

/* This forgets the caller's workspace, as documented. */
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t streamId) {
    use(__func__, handle)->stream = streamId;
    handle->workspace = (sim_range){0};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace, size_t workspaceSizeInBytes) {
    use(__func__, handle)->workspace = (sim_range){"the workspace", workspace, workspaceSizeInBytes};
    sim_require_device(__func__, handle->workspace, 256);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
    use(__func__, handle)->math = mode & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
    sim_require(__func__, handle->math <= CUBLAS_TF32_TENSOR_OP_MATH, "mode %d is not simulated", mode);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetProperty(libraryPropertyType type, int *value) {
    *value = type == MAJOR_VERSION ? CUBLAS_VER_MAJOR : (type == MINOR_VERSION ? CUBLAS_VER_MINOR : CUBLAS_VER_PATCH);
    return CUBLAS_STATUS_SUCCESS;
}

const char *cublasGetStatusString(cublasStatus_t status) {
    return status == CUBLAS_STATUS_NOT_INITIALIZED ? "the library was not initialized"
                                                   : "the function failed to launch on the GPU";
}

static int64_t place(const matrices *m, int64_t index, int64_t row, int64_t column) {
    return index * m->stride + (m->transposed ? column + row * m->leading : row + column * m->leading);
}

static sim_range range_of(const matrices *m, int count) {
    int64_t last = place(m, count - 1, m->rows - 1, m->columns - 1);
    return (sim_range){m->name, m->values.data, (size_t)(last + 1) * sim_value_bytes(m->values.dtype)};
}

static void check_memory(const product *job) {
    const matrices *all[] = {&job->a, &job->b, &job->c};
    for (int i = 0; i < CAIRN_COUNT(all); i++) {
        const matrices *m = all[i];
        sim_require(gemm_call, m->leading >= (m->transposed ? m->columns : m->rows),
                    "the leading dimension of %s is less than its rows", m->name);
        sim_require_device(gemm_call, range_of(m, job->count), sim_value_bytes(m->values.dtype));
        sim_require_apart(gemm_call, range_of(m, job->count), job->workspace);
        if (m != &job->c)
            sim_require_apart(gemm_call, range_of(&job->c, job->count), range_of(m, job->count));
    }
    sim_require(gemm_call, job->count == 1 || job->c.stride > place(&job->c, 0, job->c.rows - 1, job->c.columns - 1),
                "the matrices of C overlap each other");
}

/* Dense and row-major. */
static float *gather(const matrices *m, int index, sim_rounding rounding) {
    float *dense = sim_zeroed((size_t)(m->rows * m->columns) * sizeof *dense);
    for (int64_t row = 0; row < m->rows; row++)
        for (int64_t column = 0; column < m->columns; column++)
            dense[row * m->columns + column] = sim_operand(m->values, place(m, index, row, column), rounding);
    return dense;
}

static void run_product(const void *data) {
    const product *job = data;
    const matrices *c = &job->c;
    check_memory(job);
    sim_spoil(job->workspace);
    float *sums = sim_zeroed((size_t)(c->rows * c->columns) * sizeof *sums);
    for (int i = 0; i < job->count; i++) {
        float *a = gather(&job->a, i, job->rounding), *b = gather(&job->b, i, job->rounding);
        sim_multiply("NN", c->rows, c->columns, job->a.columns, a, b, 0, sums);
        for (int64_t row = 0; row < c->rows; row++)
            for (int64_t column = 0; column < c->columns; column++)
                sim_blend(c->values, place(c, i, row, column), job->alpha, sums[row * c->columns + column], job->beta);
        free(a);
        free(b);
    }
    free(sums);
}

static cairn_values values_of(const void *data, cudaDataType type) {
    sim_require(gemm_call, type == CUDA_R_32F || type == CUDA_R_16BF || type == CUDA_R_16F,
                "data type %d is not simulated", type);
    return (cairn_values){(void *)data, type == CUDA_R_32F ? CAIRN_F32 : (type == CUDA_R_16F ? CAIRN_F16 : CAIRN_BF16)};
}

/* For float32 operands. */
static sim_rounding rounding_of(cublasComputeType_t compute, cublasMath_t math) {
    if (compute == CUBLAS_COMPUTE_32F_PEDANTIC)
        return SIM_EXACT;
    if (compute == CUBLAS_COMPUTE_32F_FAST_TF32 || math == CUBLAS_TF32_TENSOR_OP_MATH)
        return SIM_TO_TF32;
    return math == CUBLAS_TENSOR_OP_MATH ? SIM_TO_F16 : SIM_EXACT;
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb,
                                          int m, int n, int k, const void *alpha, const void *A, cudaDataType Atype,
                                          int lda, long long strideA, const void *B, cudaDataType Btype, int ldb,
                                          long long strideB, const void *beta, void *C, cudaDataType Ctype, int ldc,
                                          long long strideC, int batchCount, cublasComputeType_t computeType,
                                          cublasGemmAlgo_t algo) {
    if (!sim_enter(__func__))
        return CUBLAS_STATUS_EXECUTION_FAILED;
    use(__func__, handle);
    sim_require(__func__, m > 0 && n > 0 && k > 0 && batchCount > 0, "a size is not positive");
    sim_require(__func__, algo == CUBLAS_GEMM_DEFAULT, "algorithm %d is not simulated", algo);
    sim_require(__func__, Atype == Btype && (Ctype == Atype || Ctype == CUDA_R_32F),
                "the types of A, B and C are no supported combination");
    sim_require(__func__,
                computeType == CUBLAS_COMPUTE_32F || computeType == CUBLAS_COMPUTE_32F_PEDANTIC ||
                    (computeType == CUBLAS_COMPUTE_32F_FAST_TF32 && Atype == CUDA_R_32F),
                "compute type %d does not go with these operands, or is not simulated", computeType);
    product job = {
        .a = {"A", values_of(A, Atype), transa != CUBLAS_OP_N, m, k, lda, strideA},
        .b = {"B", values_of(B, Btype), transb != CUBLAS_OP_N, k, n, ldb, strideB},
        .c = {"C", values_of(C, Ctype), false, m, n, ldc, strideC},
        .count = batchCount,
        .alpha = sim_factor(__func__, alpha),
        .beta = *(const float *)beta,
        .rounding = Atype == CUDA_R_32F ? rounding_of(computeType, handle->math) : SIM_EXACT,
        .workspace = handle->workspace,
    };
    sim_require(__func__, job.workspace.bytes || !sim_capturing(__func__, handle->stream),
                "without a workspace of the caller's, it allocates inside the graph");
    sim_queue(__func__, handle->stream, run_product, &job, sizeof job);
    return CUBLAS_STATUS_SUCCESS;
}
