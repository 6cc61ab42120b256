/* Small graphs on which `run doctor` compares a back end with the CPU. With their gradients they must reach every op,
 * and should take each branch of its kernel. */
#pragma once

#include "core/graph/graph.h"

/* What a case records on. The graph's one input is a u8 image of this size, and its parameters are the operands. */
typedef struct {
    cairn_graph *graph;
    int64_t batch, height, width, channels;
} cairn_case_frame;

typedef struct {
    const char *name;
    nn_tensor *(*record)(const cairn_case_frame *frame);
} cairn_op_case;

extern const cairn_op_case cairn_op_cases[]; /* ends with {0} */
