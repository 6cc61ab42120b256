#include "kernels/cpu/loops.h"

#include <dnnl.h>
#include <omp.h>

/* Fewer stay on the calling thread. */
enum { FEWEST_SHARED_ITEMS = 512 };

/* Those of oneDNN's instruction set, so that ONEDNN_MAX_CPU_ISA limits both. */
static const cairn_cpu_loop *best_loops(void) {
    dnnl_cpu_isa_t isa = dnnl_get_effective_cpu_isa();
    if ((isa & dnnl_cpu_isa_avx512_core) == dnnl_cpu_isa_avx512_core)
        return cairn_avx512_loops;
    return (isa & dnnl_cpu_isa_avx2) == dnnl_cpu_isa_avx2 ? cairn_avx2_loops : cairn_plain_loops;
}

void cairn_cpu_launch(cairn_backend *backend, const cairn_launch *launch) {
    (void)backend;
    static const cairn_cpu_loop *loops;
    if (!loops)
        loops = best_loops();
    cairn_cpu_loop loop = loops[launch->loop];
    int64_t items = launch->rows * cairn_items_in_row(launch, loop.lanes);
    int64_t work = loop.lanes == CAIRN_WHOLE_ROW ? items * launch->columns / CAIRN_LANES : items;
#pragma omp parallel if (work >= FEWEST_SHARED_ITEMS)
    {
        int64_t threads = omp_get_num_threads(), thread = omp_get_thread_num();
        loop.range(launch, items * thread / threads, items * (thread + 1) / threads);
    }
}
