/* Pooling, resizing and padding are one op: a sparse linear map of the rows, times one of the columns. Its gradient is
 * the same op with both maps transposed, so no kernel scatters. */
#pragma once

#include "core/graph/op.h"
#include "kernels/nn.h"

typedef struct {
    enum { CAIRN_AVERAGE, CAIRN_BILINEAR, CAIRN_REPEAT_EDGE } kind;
    nn_window windows[2]; /* for rows and columns. Repeating the edge uses only `pad`, the margin in front */
    int transposed;
} cairn_resample_attrs;

typedef struct {
    int64_t from;
    float weight;
} cairn_tap;

/* Position i of the result sums taps[first[i]] up to, but without, taps[first[i + 1]]. */
typedef struct {
    int64_t *first;
    cairn_tap *taps;
} cairn_axis_map;

/* The map that a resample op applies along NN_ROWS or NN_COLUMNS. */
cairn_axis_map cairn_resample_map(const nn_tensor *y, int axis, cairn_arena *arena);

extern const cairn_kernel cairn_resample_cpu;
