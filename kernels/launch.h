/* For an op's kernel: queueing the loops of kernels/math on the call's back end. */
#pragma once

#include "core/graph/op.h"
#include "kernels/math/loops.h"

/* CAIRN_LAUNCH(call->backend, resample, rows, columns, arguments) */
#define CAIRN_LAUNCH(backend, name, rows, columns, ...)                                                                \
    (backend)->launch(backend, &(cairn_launch){CAIRN_LOOP_##name, rows, columns, .args.name = __VA_ARGS__})

static inline cairn_values cairn_out(const cairn_op_call *call) {
    return (cairn_values){call->out, call->node->dtype};
}

/* An input that is absent has no data. */
static inline cairn_values cairn_in(const cairn_op_call *call, int index) {
    const nn_tensor *input = call->node->in[index];
    return (cairn_values){(void *)call->in[index], input ? input->dtype : CAIRN_F32};
}

/* Copies `count` values, from one format to another. */
void cairn_convert(cairn_backend *backend, cairn_values to, cairn_values from, int64_t count);
void cairn_fill(cairn_backend *backend, cairn_values values, int64_t count, float value);

typedef struct {
    double *at;
    int64_t groups, parts, width; /* its shape */
} cairn_partial_sums;

static inline size_t cairn_partial_sums_bytes(cairn_partial_sums sums) {
    return (size_t)(sums.groups * sums.parts * sums.width) * sizeof(double);
}

/* Adds up each group's parts into its first. `out`, [groups, width], gets those plus `addend`. Both are optional. */
void cairn_fold(cairn_backend *backend, cairn_partial_sums sums, float *out, const float *addend);
