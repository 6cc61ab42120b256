/* cuDNN's convolutions. Descriptors need no GPU, so they are the real library's, which checks them itself. */
#include "tests/gpu/simulator/convolution.h"

#include <cudnn.h>

struct cudnnContext {
    cudaStream_t stream;
};

typedef struct {
    int algorithm;
    bool deterministic, needs_workspace;
} algorithm;

/* All that the documentation allows with an NHWC weight. The tempting one comes first. */
enum { SUPPORTED = 2 };
static const algorithm algorithms[SIM_TENSORS][SUPPORTED] = {
    [SIM_Y] = {{CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM, true, true},
               {CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM, true, false}},
    [SIM_X] = {{CUDNN_CONVOLUTION_BWD_DATA_ALGO_0, false, false}, {CUDNN_CONVOLUTION_BWD_DATA_ALGO_1, true, true}},
    [SIM_W] = {{CUDNN_CONVOLUTION_BWD_FILTER_ALGO_0, false, false}, {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1, true, true}},
};

/* What every call names, in the forward pass's terms. */
typedef struct {
    const char *call;
    sim_tensor result;
    cudnnHandle_t handle;
    cudnnTensorDescriptor_t x;
    cudnnFilterDescriptor_t w;
    cudnnConvolutionDescriptor_t window;
    cudnnTensorDescriptor_t y;
} problem;

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) {
    sim_forbid_in_capture(__func__);
    if (!sim_enter(__func__))
        return CUDNN_STATUS_NOT_INITIALIZED;
    *handle = sim_create("cuDNN handle", sizeof(struct cudnnContext));
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
    sim_wait_for_device(__func__);
    sim_destroy(__func__, "cuDNN handle", handle);
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t streamId) {
    sim_use(__func__, "cuDNN handle", handle);
    handle->stream = streamId;
    return CUDNN_STATUS_SUCCESS;
}

/* Reading the descriptors. */

static sim_extent read_tensor(const problem *p, cudnnTensorDescriptor_t tensor, cudnnDataType_t wanted) {
    sim_extent size, step;
    cudnnDataType_t type;
    sim_require(p->call,
                !cudnnGetTensor4dDescriptor(tensor, &type, &size.n, &size.c, &size.h, &size.w, &step.n, &step.c,
                                            &step.h, &step.w),
                "a tensor's descriptor is not set");
    sim_require(p->call, type == wanted, "a tensor and the weight differ in their data types");
    sim_require(p->call, step.c == 1 && step.w == size.c && step.h == size.w * step.w && step.n == size.h * step.h,
                "with an NHWC weight, tensors must be packed NHWC");
    return size;
}

static void read_tensors(const problem *p, sim_convolution *job) {
    sim_extent *w = &job->extent[SIM_W], y;
    cudnnDataType_t type;
    cudnnTensorFormat_t format;
    sim_require(p->call, !cudnnGetFilter4dDescriptor(p->w, &type, &format, &w->n, &w->c, &w->h, &w->w),
                "the weight's descriptor is not set");
    sim_require(p->call, format == CUDNN_TENSOR_NHWC, "only an NHWC weight is simulated");
    sim_require(p->call, type == CUDNN_DATA_FLOAT || type == CUDNN_DATA_BFLOAT16 || type == CUDNN_DATA_HALF,
                "data type %d is not simulated", type);
    job->dtype = type == CUDNN_DATA_FLOAT ? CAIRN_F32 : (type == CUDNN_DATA_HALF ? CAIRN_F16 : CAIRN_BF16);
    job->extent[SIM_X] = read_tensor(p, p->x, type);
    job->extent[SIM_Y] = read_tensor(p, p->y, type);
    sim_require(p->call, job->extent[SIM_X].c == w->c, "x and the weight differ in their channels");
    sim_require(p->call,
                !cudnnGetConvolution2dForwardOutputDim(p->window, p->x, p->w, &y.n, &y.c, &y.h, &y.w) &&
                    !memcmp(&y, &job->extent[SIM_Y], sizeof y),
                "y's size does not follow from the other descriptors");
}

static cudnnMathType_t read_math(const problem *p) {
    cudnnMathType_t math;
    sim_require(p->call, !cudnnGetConvolutionMathType(p->window, &math), "the convolution has no descriptor");
    return math;
}

static sim_convolution read_problem(const problem *p) {
    static const sim_rounding allowed[] = {[CUDNN_DEFAULT_MATH] = SIM_TO_TF32,
                                           [CUDNN_TENSOR_OP_MATH] = SIM_TO_TF32,
                                           [CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION] = SIM_TO_F16,
                                           [CUDNN_FMA_MATH] = SIM_EXACT};
    sim_convolution job = {.call = p->call, .result = p->result};
    cudnnConvolutionMode_t mode;
    cudnnDataType_t compute;
    sim_use(p->call, "cuDNN handle", p->handle);
    sim_require(p->call,
                !cudnnGetConvolution2dDescriptor(p->window, &job.pad[0], &job.pad[1], &job.stride[0], &job.stride[1],
                                                 &job.dilation[0], &job.dilation[1], &mode, &compute),
                "the convolution's descriptor is not set");
    sim_require(p->call, compute == CUDNN_DATA_FLOAT, "only float32 sums are supported by every pass and format");
    read_tensors(p, &job);
    job.flipped = mode == CUDNN_CONVOLUTION;
    job.rounding = job.dtype == CAIRN_F32 ? allowed[read_math(p)] : SIM_EXACT;
    return job;
}

/* Algorithms. */

static const algorithm *find_algorithm(sim_tensor result, int wanted) {
    for (int i = 0; i < SUPPORTED; i++)
        if (algorithms[result][i].algorithm == wanted)
            return &algorithms[result][i];
    return NULL;
}

/* An odd amount that differs between shapes and math types, so that no other answer serves. */
static size_t workspace_bytes(const sim_convolution *job, const algorithm *choice, cudnnMathType_t math) {
    sim_extent y = job->extent[SIM_Y];
    return choice->needs_workspace ? (size_t)y.n * y.h * y.w * (4 + math) + y.c + 1001 : 0;
}

static cudnnStatus_t ask_workspace(problem p, int wanted, size_t *bytes) {
    sim_convolution job = read_problem(&p);
    const algorithm *choice = find_algorithm(p.result, wanted);
    if (!sim_enter(p.call) || !choice)
        return CUDNN_STATUS_NOT_SUPPORTED;
    *bytes = workspace_bytes(&job, choice, read_math(&p));
    return CUDNN_STATUS_SUCCESS;
}

/* The three passes' results have one layout. */
typedef cudnnConvolutionFwdAlgoPerf_t ranked;
_Static_assert(sizeof(ranked) == sizeof(cudnnConvolutionBwdDataAlgoPerf_t), "they are copied as bytes");
_Static_assert(sizeof(ranked) == sizeof(cudnnConvolutionBwdFilterAlgoPerf_t), "they are copied as bytes");

/* As documented, the list has an algorithm with and without tensor cores whatever the descriptor's math type, and it
 * has algorithms that are not supported. Timing waits for the device, and its order differs between runs. */
static cudnnStatus_t rank(problem p, bool timed, int room, int *count, void *results) {
    sim_convolution job = read_problem(&p);
    if (timed)
        sim_wait_for_device(p.call);
    if (!sim_enter(p.call))
        return CUDNN_STATUS_INTERNAL_ERROR;
    int needs_nchw = CUDNN_CONVOLUTION_FWD_ALGO_GEMM; /* the gradients' FFT has this number too */
    ranked list[2 * SUPPORTED + 1] = {{.algo = needs_nchw, .status = CUDNN_STATUS_NOT_SUPPORTED, .time = -1}};
    int first = timed ? (int)(sim_random() % SUPPORTED) : 0;
    for (int i = 0; i < 2 * SUPPORTED; i++) {
        const algorithm *choice = &algorithms[p.result][(first + i / 2) % SUPPORTED];
        cudnnMathType_t math = i % 2 ? CUDNN_DEFAULT_MATH : CUDNN_TENSOR_OP_MATH;
        list[i + 1] = (ranked){.algo = choice->algorithm,
                               .time = timed ? (float)(i + 1) : -1,
                               .memory = workspace_bytes(&job, choice, math),
                               .determinism = choice->deterministic ? CUDNN_DETERMINISTIC : CUDNN_NON_DETERMINISTIC,
                               .mathType = math};
    }
    *count = (int)cairn_min(room, CAIRN_COUNT(list));
    memcpy(results, list, (size_t)*count * sizeof *list);
    return CUDNN_STATUS_SUCCESS;
}

static cudnnStatus_t convolve(problem p, int wanted, const void *const data[SIM_TENSORS], const void *alpha,
                              const void *beta, const void *workspace, size_t bytes) {
    if (!sim_enter(p.call))
        return CUDNN_STATUS_EXECUTION_FAILED;
    sim_convolution job = read_problem(&p);
    const algorithm *choice = find_algorithm(p.result, wanted);
    sim_require(p.call, choice, "algorithm %d does not take an NHWC weight", wanted);
    size_t needed = workspace_bytes(&job, choice, read_math(&p));
    sim_require(p.call, bytes >= needed, "the workspace has %zu bytes of the %zu needed", bytes, needed);
    memcpy(job.data, data, sizeof job.data);
    job.workspace = (sim_range){"the workspace", workspace, bytes};
    job.alpha = sim_factor(p.call, alpha);
    job.beta = *(const float *)beta;
    job.deterministic = choice->deterministic;
    sim_queue(p.call, p.handle->stream, sim_convolve, &job, sizeof job);
    return CUDNN_STATUS_SUCCESS;
}

/* The same four calls for each pass. */

cudnnStatus_t cudnnGetConvolutionForwardAlgorithm_v7(cudnnHandle_t handle, cudnnTensorDescriptor_t srcDesc,
                                                     cudnnFilterDescriptor_t filterDesc,
                                                     cudnnConvolutionDescriptor_t convDesc,
                                                     cudnnTensorDescriptor_t destDesc, int requestedAlgoCount,
                                                     int *returnedAlgoCount,
                                                     cudnnConvolutionFwdAlgoPerf_t *perfResults) {
    return rank((problem){__func__, SIM_Y, handle, srcDesc, filterDesc, convDesc, destDesc}, false, requestedAlgoCount,
                returnedAlgoCount, perfResults);
}

cudnnStatus_t cudnnFindConvolutionForwardAlgorithm(cudnnHandle_t handle, cudnnTensorDescriptor_t xDesc,
                                                   cudnnFilterDescriptor_t wDesc, cudnnConvolutionDescriptor_t convDesc,
                                                   cudnnTensorDescriptor_t yDesc, int requestedAlgoCount,
                                                   int *returnedAlgoCount, cudnnConvolutionFwdAlgoPerf_t *perfResults) {
    return rank((problem){__func__, SIM_Y, handle, xDesc, wDesc, convDesc, yDesc}, true, requestedAlgoCount,
                returnedAlgoCount, perfResults);
}

cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(cudnnHandle_t handle, cudnnTensorDescriptor_t xDesc,
                                                      cudnnFilterDescriptor_t wDesc,
                                                      cudnnConvolutionDescriptor_t convDesc,
                                                      cudnnTensorDescriptor_t yDesc, cudnnConvolutionFwdAlgo_t algo,
                                                      size_t *sizeInBytes) {
    return ask_workspace((problem){__func__, SIM_Y, handle, xDesc, wDesc, convDesc, yDesc}, algo, sizeInBytes);
}

cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t handle, const void *alpha, cudnnTensorDescriptor_t xDesc,
                                      const void *x, cudnnFilterDescriptor_t wDesc, const void *w,
                                      cudnnConvolutionDescriptor_t convDesc, cudnnConvolutionFwdAlgo_t algo,
                                      void *workSpace, size_t workSpaceSizeInBytes, const void *beta,
                                      cudnnTensorDescriptor_t yDesc, void *y) {
    return convolve((problem){__func__, SIM_Y, handle, xDesc, wDesc, convDesc, yDesc}, algo, (const void *[]){y, x, w},
                    alpha, beta, workSpace, workSpaceSizeInBytes);
}

cudnnStatus_t cudnnGetConvolutionBackwardDataAlgorithm_v7(cudnnHandle_t handle, cudnnFilterDescriptor_t filterDesc,
                                                          cudnnTensorDescriptor_t diffDesc,
                                                          cudnnConvolutionDescriptor_t convDesc,
                                                          cudnnTensorDescriptor_t gradDesc, int requestedAlgoCount,
                                                          int *returnedAlgoCount,
                                                          cudnnConvolutionBwdDataAlgoPerf_t *perfResults) {
    return rank((problem){__func__, SIM_X, handle, gradDesc, filterDesc, convDesc, diffDesc}, false, requestedAlgoCount,
                returnedAlgoCount, perfResults);
}

cudnnStatus_t cudnnFindConvolutionBackwardDataAlgorithm(cudnnHandle_t handle, cudnnFilterDescriptor_t wDesc,
                                                        cudnnTensorDescriptor_t dyDesc,
                                                        cudnnConvolutionDescriptor_t convDesc,
                                                        cudnnTensorDescriptor_t dxDesc, int requestedAlgoCount,
                                                        int *returnedAlgoCount,
                                                        cudnnConvolutionBwdDataAlgoPerf_t *perfResults) {
    return rank((problem){__func__, SIM_X, handle, dxDesc, wDesc, convDesc, dyDesc}, true, requestedAlgoCount,
                returnedAlgoCount, perfResults);
}

cudnnStatus_t cudnnGetConvolutionBackwardDataWorkspaceSize(cudnnHandle_t handle, cudnnFilterDescriptor_t wDesc,
                                                           cudnnTensorDescriptor_t dyDesc,
                                                           cudnnConvolutionDescriptor_t convDesc,
                                                           cudnnTensorDescriptor_t dxDesc,
                                                           cudnnConvolutionBwdDataAlgo_t algo, size_t *sizeInBytes) {
    return ask_workspace((problem){__func__, SIM_X, handle, dxDesc, wDesc, convDesc, dyDesc}, algo, sizeInBytes);
}

cudnnStatus_t cudnnConvolutionBackwardData(cudnnHandle_t handle, const void *alpha, cudnnFilterDescriptor_t wDesc,
                                           const void *w, cudnnTensorDescriptor_t dyDesc, const void *dy,
                                           cudnnConvolutionDescriptor_t convDesc, cudnnConvolutionBwdDataAlgo_t algo,
                                           void *workSpace, size_t workSpaceSizeInBytes, const void *beta,
                                           cudnnTensorDescriptor_t dxDesc, void *dx) {
    return convolve((problem){__func__, SIM_X, handle, dxDesc, wDesc, convDesc, dyDesc}, algo,
                    (const void *[]){dy, dx, w}, alpha, beta, workSpace, workSpaceSizeInBytes);
}

cudnnStatus_t cudnnGetConvolutionBackwardFilterAlgorithm_v7(cudnnHandle_t handle, cudnnTensorDescriptor_t srcDesc,
                                                            cudnnTensorDescriptor_t diffDesc,
                                                            cudnnConvolutionDescriptor_t convDesc,
                                                            cudnnFilterDescriptor_t gradDesc, int requestedAlgoCount,
                                                            int *returnedAlgoCount,
                                                            cudnnConvolutionBwdFilterAlgoPerf_t *perfResults) {
    return rank((problem){__func__, SIM_W, handle, srcDesc, gradDesc, convDesc, diffDesc}, false, requestedAlgoCount,
                returnedAlgoCount, perfResults);
}

cudnnStatus_t cudnnFindConvolutionBackwardFilterAlgorithm(cudnnHandle_t handle, cudnnTensorDescriptor_t xDesc,
                                                          cudnnTensorDescriptor_t dyDesc,
                                                          cudnnConvolutionDescriptor_t convDesc,
                                                          cudnnFilterDescriptor_t dwDesc, int requestedAlgoCount,
                                                          int *returnedAlgoCount,
                                                          cudnnConvolutionBwdFilterAlgoPerf_t *perfResults) {
    return rank((problem){__func__, SIM_W, handle, xDesc, dwDesc, convDesc, dyDesc}, true, requestedAlgoCount,
                returnedAlgoCount, perfResults);
}

cudnnStatus_t cudnnGetConvolutionBackwardFilterWorkspaceSize(cudnnHandle_t handle, cudnnTensorDescriptor_t xDesc,
                                                             cudnnTensorDescriptor_t dyDesc,
                                                             cudnnConvolutionDescriptor_t convDesc,
                                                             cudnnFilterDescriptor_t gradDesc,
                                                             cudnnConvolutionBwdFilterAlgo_t algo,
                                                             size_t *sizeInBytes) {
    return ask_workspace((problem){__func__, SIM_W, handle, xDesc, gradDesc, convDesc, dyDesc}, algo, sizeInBytes);
}

cudnnStatus_t cudnnConvolutionBackwardFilter(cudnnHandle_t handle, const void *alpha, cudnnTensorDescriptor_t xDesc,
                                             const void *x, cudnnTensorDescriptor_t dyDesc, const void *dy,
                                             cudnnConvolutionDescriptor_t convDesc,
                                             cudnnConvolutionBwdFilterAlgo_t algo, void *workSpace,
                                             size_t workSpaceSizeInBytes, const void *beta,
                                             cudnnFilterDescriptor_t dwDesc, void *dw) {
    return convolve((problem){__func__, SIM_W, handle, xDesc, dwDesc, convDesc, dyDesc}, algo,
                    (const void *[]){dy, x, dw}, alpha, beta, workSpace, workSpaceSizeInBytes);
}
