/* Threads and vector instructions for the CPU kernels. */
#pragma once

#include <stdint.h>

/* Compiles a function once for each instruction set; the loader picks one when the program starts. */
#if defined(__x86_64__)
#define CAIRN_VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define CAIRN_VECTORISED
#endif

/* Sets the number of compute threads (0: OMP_NUM_THREADS, else one for each core that the process may use), makes each
 * of them flush denormals to zero, and returns the number. Call it from the thread that will run the kernels. */
int cairn_cpu_start(int threads);

typedef void cairn_range_task(const void *context, int64_t begin, int64_t end);

/* Splits the items 0 to count - 1 over the threads. `item_cost` is roughly the floats that one item touches; a small
 * job stays on the calling thread. A task's result must not depend on where the ranges are cut. */
void cairn_parallel_for(int64_t count, int64_t item_cost, cairn_range_task *task, const void *context);
