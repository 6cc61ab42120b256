/* A tensor seen from one of its axes, as [outer, size, inner]. */
#pragma once

#include "core/graph/op.h"

typedef struct {
    int64_t outer, size, inner;
} cairn_axis_split;

/* The axis counted from the front. It may still lie outside the tensor. */
static inline int cairn_axis_of(const nn_tensor *x, int axis) {
    return axis < 0 ? axis + x->shape.rank : axis;
}

static inline bool cairn_check_axis(const nn_tensor *y, int axis) {
    return (axis >= 0 && axis < y->in[0]->shape.rank) || cairn_reject(y, "there is no such axis");
}

static inline cairn_axis_split cairn_split_at(const nn_tensor *x, int axis) {
    cairn_axis_split split = {1, x->shape.dim[axis], 1};
    for (int i = 0; i < axis; i++)
        split.outer *= x->shape.dim[i];
    for (int i = axis + 1; i < x->shape.rank; i++)
        split.inner *= x->shape.dim[i];
    return split;
}
