#include "kernels/pointwise.h"

#include "kernels/cpu/parallel.h"

static cairn_pointwise_attrs attrs_of(const nn_tensor *y) {
    return y->op->attr_bytes ? *(const cairn_pointwise_attrs *)y->attrs : (cairn_pointwise_attrs){0};
}

/* The result may be one of the inputs, element for element, which `omp simd` allows. */
#define DEFINE_KERNEL(name, inputs, value)                                                                             \
    CAIRN_VECTORISED static void name##_range(const void *context, int64_t begin, int64_t end) {                       \
        const cairn_call *call = context;                                                                              \
        const cairn_pointwise_attrs k = attrs_of(call->node);                                                          \
        const float *as = call->in[0], *bs = call->in[1], *cs = call->in[2];                                           \
        float *out = call->out;                                                                                        \
        _Pragma("omp simd") for (int64_t i = begin; i < end; i++) {                                                    \
            float a = (inputs) > 0 ? as[i] : 0, b = (inputs) > 1 ? bs[i] : 0, c = (inputs) > 2 ? cs[i] : 0;            \
            (void)a, (void)b, (void)c, (void)k;                                                                        \
            out[i] = (value);                                                                                          \
        }                                                                                                              \
    }                                                                                                                  \
    static void name##_run(const cairn_call *call) {                                                                   \
        cairn_parallel_for((int64_t)(call->out_bytes / sizeof(float)), 1, name##_range, call);                         \
    }                                                                                                                  \
    const cairn_kernel cairn_##name##_cpu = {.run = name##_run};

CAIRN_POINTWISE_KERNELS(DEFINE_KERNEL)

CAIRN_VECTORISED static void float_range(const void *context, int64_t begin, int64_t end) {
    const cairn_call *call = context;
    const uint8_t *restrict in = call->in[0];
    float *restrict out = call->out;
    for (int64_t i = begin; i < end; i++)
        out[i] = in[i];
}

static void float_run(const cairn_call *call) {
    cairn_parallel_for(nn_count(call->node), 1, float_range, call);
}

const cairn_kernel cairn_float_cpu = {.run = float_run};
