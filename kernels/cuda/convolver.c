#include "kernels/cuda/convolver.h"

#include "kernels/cuda/status.h"

#include <limits.h>
#include <stdlib.h>

enum {
    MAX_RANKED = 16, /* eight algorithms, each with and without tensor cores */
    SPARE_WORKSPACE_BYTES = 256 << 20,
};

bool cairn_cudnn_open(cairn_gpu *gpu, cairn_error *error) {
    return CAIRN_CUDNN(error, cudnnCreate, &gpu->cudnn) &&
           cairn_cudnn_succeeded(cudnnCnnVersionCheck(), "cudnnCnnVersionCheck", error) &&
           CAIRN_CUDNN(error, cudnnSetStream, gpu->cudnn, gpu->stream);
}

static void destroy(cairn_convolver *c) {
    if (c->x)
        cudnnDestroyTensorDescriptor(c->x);
    if (c->y)
        cudnnDestroyTensorDescriptor(c->y);
    if (c->weight)
        cudnnDestroyFilterDescriptor(c->weight);
    if (c->window)
        cudnnDestroyConvolutionDescriptor(c->window);
    free(c);
}

void cairn_cudnn_close(cairn_gpu *gpu) {
    while (gpu->convolvers) {
        cairn_convolver *first = gpu->convolvers;
        gpu->convolvers = first->next;
        destroy(first);
    }
    if (gpu->cudnn)
        cudnnDestroy(gpu->cudnn);
}

/* Describing. */

static double input_count(const cairn_conv *s) {
    return (double)s->batch * s->height * s->width * s->in;
}

static double output_count(const cairn_conv *s) {
    return (double)s->batch * cairn_conv_out_size(s, s->height) * cairn_conv_out_size(s, s->width) * s->out;
}

/* CUDNN_DEFAULT_MATH would allow TF32, and CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION a conversion to fp16. */
static cudnnMathType_t allowed_math(const cairn_gpu *gpu, const cairn_convolver *c) {
    return c->dtype == CAIRN_F32 && !gpu->options.tf32 ? CUDNN_FMA_MATH : CUDNN_TENSOR_OP_MATH;
}

static bool describe(const cairn_gpu *gpu, cairn_convolver *c, cairn_error *error) {
    static const cudnnDataType_t types[] = {
        [CAIRN_F32] = CUDNN_DATA_FLOAT, [CAIRN_BF16] = CUDNN_DATA_BFLOAT16, [CAIRN_F16] = CUDNN_DATA_HALF};
    const cairn_conv *s = &c->conv;
    cudnnDataType_t type = types[c->dtype];
    if (input_count(s) > INT_MAX || output_count(s) > INT_MAX)
        return cairn_fail(error, "cuDNN takes tensors of fewer than 2^31 values\n"
                                 "  lower dataloader.batch_size, or use smaller images");
    return CAIRN_CUDNN(error, cudnnCreateTensorDescriptor, &c->x) &&
           CAIRN_CUDNN(error, cudnnCreateTensorDescriptor, &c->y) &&
           CAIRN_CUDNN(error, cudnnCreateFilterDescriptor, &c->weight) &&
           CAIRN_CUDNN(error, cudnnCreateConvolutionDescriptor, &c->window) &&
           CAIRN_CUDNN(error, cudnnSetTensor4dDescriptor, c->x, CUDNN_TENSOR_NHWC, type, s->batch, s->in, s->height,
                       s->width) &&
           CAIRN_CUDNN(error, cudnnSetTensor4dDescriptor, c->y, CUDNN_TENSOR_NHWC, type, s->batch, s->out,
                       cairn_conv_out_size(s, s->height), cairn_conv_out_size(s, s->width)) &&
           CAIRN_CUDNN(error, cudnnSetFilter4dDescriptor, c->weight, type, CUDNN_TENSOR_NHWC, s->out, s->in, s->kernel,
                       s->kernel) &&
           CAIRN_CUDNN(error, cudnnSetConvolution2dDescriptor, c->window, s->pad, s->pad, s->stride, s->stride, 1, 1,
                       CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT) &&
           CAIRN_CUDNN(error, cudnnSetConvolutionMathType, c->window, allowed_math(gpu, c));
}

/* Choosing an algorithm. */

typedef struct {
    int algorithm;
    cudnnMathType_t math;
} candidate;

typedef struct {
    candidate at[2 * MAX_RANKED + 1]; /* by timing, by the heuristics, and the last resort */
    int count;
} candidates;

/* Each pass has a result type of its own, with the same fields. A ranking that fails adds nothing. */
#define RANK(result_type, function, ...)                                                                               \
    do {                                                                                                               \
        result_type ranked[MAX_RANKED];                                                                                \
        int count = 0;                                                                                                 \
        if ((function)(gpu->cudnn, __VA_ARGS__, MAX_RANKED, &count, ranked) != CUDNN_STATUS_SUCCESS)                   \
            count = 0;                                                                                                 \
        for (int i = 0; i < count; i++)                                                                                \
            if (ranked[i].status == CUDNN_STATUS_SUCCESS &&                                                            \
                (!gpu->options.deterministic || ranked[i].determinism == CUDNN_DETERMINISTIC))                         \
                list->at[list->count++] = (candidate){(int)ranked[i].algo, ranked[i].mathType};                        \
    } while (0)

/* Appends the usable algorithms, best first. To time them, cuDNN allocates tensors of its own. */
static void rank(const cairn_gpu *gpu, const cairn_convolver *c, bool timed, candidates *list) {
    if (c->conv.pass == CAIRN_CONV_FORWARD)
        RANK(cudnnConvolutionFwdAlgoPerf_t,
             timed ? cudnnFindConvolutionForwardAlgorithm : cudnnGetConvolutionForwardAlgorithm_v7, c->x, c->weight,
             c->window, c->y);
    else if (c->conv.pass == CAIRN_CONV_INPUT_GRAD)
        RANK(cudnnConvolutionBwdDataAlgoPerf_t,
             timed ? cudnnFindConvolutionBackwardDataAlgorithm : cudnnGetConvolutionBackwardDataAlgorithm_v7, c->weight,
             c->y, c->window, c->x);
    else
        RANK(cudnnConvolutionBwdFilterAlgoPerf_t,
             timed ? cudnnFindConvolutionBackwardFilterAlgorithm : cudnnGetConvolutionBackwardFilterAlgorithm_v7, c->x,
             c->y, c->window, c->weight);
}

/* Timings differ between processes, so a deterministic run goes by the heuristics alone. */
static candidates list_candidates(const cairn_gpu *gpu, const cairn_convolver *c) {
    /* Those that PyTorch falls back on, also where it must be deterministic. */
    static const int last_resort[] = {[CAIRN_CONV_FORWARD] = CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM,
                                      [CAIRN_CONV_INPUT_GRAD] = CUDNN_CONVOLUTION_BWD_DATA_ALGO_1,
                                      [CAIRN_CONV_WEIGHT_GRAD] = CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1};
    candidates list = {0};
    if (!gpu->options.deterministic)
        rank(gpu, c, true, &list);
    rank(gpu, c, false, &list);
    list.at[list.count++] = (candidate){last_resort[c->conv.pass], allowed_math(gpu, c)};
    return list;
}

/* The size is asked for again, since a ranking's holds only for the math type that it reports. */
static bool adopt(const cairn_gpu *gpu, cairn_convolver *c, candidate choice, cairn_error *error) {
    cudnnMathType_t math = allowed_math(gpu, c);
    if (math != CUDNN_FMA_MATH && choice.math != CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION)
        math = choice.math;
    c->algorithm = choice.algorithm;
    if (!CAIRN_CUDNN(error, cudnnSetConvolutionMathType, c->window, math))
        return false;
    if (c->conv.pass == CAIRN_CONV_FORWARD)
        return CAIRN_CUDNN(error, cudnnGetConvolutionForwardWorkspaceSize, gpu->cudnn, c->x, c->weight, c->window, c->y,
                           c->algorithm, &c->workspace_bytes);
    if (c->conv.pass == CAIRN_CONV_INPUT_GRAD)
        return CAIRN_CUDNN(error, cudnnGetConvolutionBackwardDataWorkspaceSize, gpu->cudnn, c->weight, c->y, c->window,
                           c->x, c->algorithm, &c->workspace_bytes);
    return CAIRN_CUDNN(error, cudnnGetConvolutionBackwardFilterWorkspaceSize, gpu->cudnn, c->x, c->y, c->window,
                       c->weight, c->algorithm, &c->workspace_bytes);
}

/* The best algorithms may copy both tensors, to pad or reorder their channels. The limit follows from the shape, and
 * never from the memory that happens to be free, so that every process chooses alike. */
static double workspace_limit(const cairn_convolver *c) {
    double tensors = (input_count(&c->conv) + output_count(&c->conv)) * (double)cairn_dtype_bytes(c->dtype);
    return SPARE_WORKSPACE_BYTES + 2 * tensors;
}

/* The best that keeps to the limit, or else the one that needs least. If none is supported, the error is the last's. */
static bool choose(const cairn_gpu *gpu, cairn_convolver *c, cairn_error *error) {
    candidates list = list_candidates(gpu, c);
    candidate smallest = list.at[list.count - 1];
    size_t least = SIZE_MAX;
    for (int i = 0; i < list.count; i++) {
        if (!adopt(gpu, c, list.at[i], &(cairn_error){0}))
            continue;
        if ((double)c->workspace_bytes <= workspace_limit(c))
            return true;
        if (c->workspace_bytes < least) {
            least = c->workspace_bytes;
            smallest = list.at[i];
        }
    }
    return adopt(gpu, c, smallest, error);
}

cairn_convolver *cairn_convolver_for(cairn_gpu *gpu, cairn_conv conv, cairn_dtype dtype, cairn_error *error) {
    conv.activation = CAIRN_LINEAR;
    for (cairn_convolver *known = gpu->convolvers; known; known = known->next)
        if (known->dtype == dtype && !memcmp(&known->conv, &conv, sizeof conv))
            return known;

    cairn_convolver *c = malloc(sizeof *c);
    if (!c) {
        cairn_error_set(error, CAIRN_FAILED, "out of memory");
        return NULL;
    }
    *c = (cairn_convolver){.conv = conv, .dtype = dtype, .next = gpu->convolvers};
    if (!describe(gpu, c, error) || !choose(gpu, c, error)) {
        destroy(c);
        return NULL;
    }
    gpu->convolvers = c;
    return c;
}

/* The factors are float32 for every format. With a factor of zero, cuDNN does not read `out`. */
bool cairn_convolve(cairn_gpu *gpu, const cairn_convolver *c, const void *first, const void *second, void *out,
                    bool add, void *workspace) {
    static const float one = 1, zero = 0;
    const float *keep = add ? &one : &zero;
    if (c->conv.pass == CAIRN_CONV_FORWARD)
        return CAIRN_CUDNN(&gpu->failure, cudnnConvolutionForward, gpu->cudnn, &one, c->x, first, c->weight, second,
                           c->window, c->algorithm, workspace, c->workspace_bytes, keep, c->y, out);
    if (c->conv.pass == CAIRN_CONV_INPUT_GRAD)
        return CAIRN_CUDNN(&gpu->failure, cudnnConvolutionBackwardData, gpu->cudnn, &one, c->weight, second, c->y,
                           first, c->window, c->algorithm, workspace, c->workspace_bytes, keep, c->x, out);
    return CAIRN_CUDNN(&gpu->failure, cudnnConvolutionBackwardFilter, gpu->cudnn, &one, c->x, first, c->y, second,
                       c->window, c->algorithm, workspace, c->workspace_bytes, keep, c->weight, out);
}
