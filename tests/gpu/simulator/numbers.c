/* The arithmetic that the stand-ins for cuDNN and cuBLAS share. */
#include "tests/gpu/simulator/simulator.h"

#include <dnnl.h>

size_t sim_value_bytes(cairn_dtype dtype) {
    return dtype == CAIRN_F32 ? 4 : 2;
}

float sim_operand(cairn_values from, int64_t at, sim_rounding rounding) {
    float value = cairn_get(from, at);
    if (rounding == SIM_TO_F16)
        return cairn_from_f16(cairn_to_f16(value));
    if (rounding == SIM_TO_TF32 && isfinite(value))
        return cairn_float_of((cairn_bits_of(value) + 0x1000) & ~0x1FFFU);
    return value;
}

float sim_factor(const char *call, const void *alpha) {
    return *(const float *)alpha * (sim_broken(call) ? 1.25F : 1);
}

void sim_blend(cairn_values to, int64_t at, float alpha, float value, float beta) {
    cairn_set(to, at, alpha * value + (beta != 0 ? beta * cairn_get(to, at) : 0));
}

void sim_multiply(const char ops[2], int64_t m, int64_t n, int64_t k, const float *a, const float *b, float beta,
                  float *c) {
    dnnl_status_t status =
        dnnl_sgemm(ops[0], ops[1], m, n, k, 1, a, ops[0] == 'N' ? k : m, b, ops[1] == 'N' ? n : k, beta, c, n);
    sim_require("dnnl_sgemm", status == dnnl_success, "status %d", status);
}
