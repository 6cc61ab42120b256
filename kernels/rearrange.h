/* Ops that move values without changing them. */
#pragma once

#include "kernels/axis.h"

typedef struct {
    int64_t axis, start; /* cat has no start */
} cairn_rearrange_attrs;

/* `embed` is the gradient of a slice: its input, with zeros around it. */
extern const cairn_kernel cairn_slice_cpu, cairn_embed_cpu, cairn_cat_cpu;
