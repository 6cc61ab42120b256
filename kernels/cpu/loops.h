/* The loops of kernels/math on the CPU's threads and vector instructions. */
#pragma once

#include "core/graph/backend.h"
#include "kernels/math/loops.h"

typedef struct {
    void (*range)(const cairn_launch *launch, int64_t begin, int64_t end); /* runs these items */
    int lanes;
} cairn_cpu_loop;

/* The build gives each its compiler flags. */
extern const cairn_cpu_loop cairn_avx512_loops[CAIRN_LOOP_COUNT], cairn_avx2_loops[CAIRN_LOOP_COUNT],
    cairn_plain_loops[CAIRN_LOOP_COUNT];

void cairn_cpu_launch(cairn_backend *backend, const cairn_launch *launch);
