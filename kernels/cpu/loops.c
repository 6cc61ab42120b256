#include "kernels/cpu/loops.h"

#include "kernels/cpu/isa.h"

#include <omp.h>

/* Fewer stay on the calling thread. */
enum { FEWEST_SHARED_ITEMS = 512 };

void cairn_cpu_launch(cairn_backend *backend, const cairn_launch *launch) {
    (void)backend;
    static const cairn_cpu_loop *const loops[] = {
        [CAIRN_PLAIN_ISA] = cairn_plain_loops, [CAIRN_AVX2] = cairn_avx2_loops, [CAIRN_AVX512] = cairn_avx512_loops};
    cairn_cpu_loop loop = loops[cairn_cpu_isa()][launch->loop];
    int64_t items = launch->rows * cairn_items_in_row(launch, loop.lanes);
    int64_t work = loop.lanes == CAIRN_WHOLE_ROW ? items * launch->columns / CAIRN_LANES : items;
#pragma omp parallel if (work >= FEWEST_SHARED_ITEMS)
    {
        int64_t threads = omp_get_num_threads(), thread = omp_get_thread_num();
        loop.range(launch, items * thread / threads, items * (thread + 1) / threads);
    }
}
