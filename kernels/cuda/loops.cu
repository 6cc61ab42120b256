/* A kernel for each loop, with a thread for each item. This is the only file that nvcc compiles. */
#include "kernels/cuda/loops.h"

static_assert(sizeof(cairn_launch) <= 4096, "CUDA passes a kernel at most 4 KiB of parameters");

/* Without __grid_constant__, taking the arguments' address would make every thread copy them to local memory. */
#define KERNEL(name, arguments, lanes)                                                                                 \
    __global__ void cairn_##name##_kernel(const __grid_constant__ cairn_launch launch) {                               \
        int64_t index = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;                                                \
        int64_t in_row = cairn_items_in_row(&launch, lanes), row = index / in_row;                                     \
        if (row < launch.rows)                                                                                         \
            cairn_##name##_item(&launch.args.name, cairn_item_at(&launch, lanes, row, index - row * in_row));          \
    }
CAIRN_LOOPS(KERNEL)

#define ENTRY(name, arguments, lanes) {#name, (const void *)cairn_##name##_kernel, lanes},
const cairn_cuda_loop cairn_cuda_loops[CAIRN_LOOP_COUNT] = {CAIRN_LOOPS(ENTRY)};
