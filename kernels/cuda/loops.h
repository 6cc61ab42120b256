/* What nvcc makes of the loops in kernels/math. */
#pragma once

#include "kernels/math/loops.h"

typedef struct {
    const char *name;
    const void *kernel; /* for cudaLaunchKernel; its one parameter is a cairn_launch */
    int lanes;          /* as nvcc saw them: CAIRN_LANES is the CPU's in every C file */
} cairn_cuda_loop;

#ifdef __cplusplus
extern "C" {
#endif
extern const cairn_cuda_loop cairn_cuda_loops[CAIRN_LOOP_COUNT];
#ifdef __cplusplus
}
#endif
