#include "kernels/cpu/loops.h"

#include "kernels/math/loops.h"

#include <omp.h>

/* Compiles a function once for each instruction set; the loader picks one when the program starts. */
#if defined(__x86_64__)
#define VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define VECTORISED
#endif

/* Fewer stay on the calling thread. */
enum { FEWEST_SHARED_ITEMS = 512 };

/* The copy of the arguments tells the compiler that no store changes them, so what depends only on the row leaves the
 * inner loop. */
#define DEFINE_RANGE(name, arguments, lanes)                                                                           \
    VECTORISED static void name##_range(const cairn_launch *shared, int64_t begin, int64_t end) {                      \
        const cairn_launch launch = {.columns = shared->columns};                                                      \
        const arguments args = shared->args.name;                                                                      \
        int64_t in_row = cairn_items_in_row(&launch, lanes);                                                           \
        for (int64_t row = begin / in_row; row * in_row < end; row++) {                                                \
            int64_t stop = cairn_min(in_row, end - row * in_row);                                                      \
            for (int64_t place = cairn_max(begin - row * in_row, 0); place < stop; place++)                            \
                cairn_##name##_item(&args, cairn_item_at(&launch, lanes, row, place));                                 \
        }                                                                                                              \
    }
CAIRN_LOOPS(DEFINE_RANGE)

#define TABLE_ROW(name, arguments, lanes) {name##_range, lanes},
static const struct {
    void (*range)(const cairn_launch *launch, int64_t begin, int64_t end);
    int lanes;
} loops[] = {CAIRN_LOOPS(TABLE_ROW)};

void cairn_cpu_launch(cairn_backend *backend, const cairn_launch *launch) {
    (void)backend;
    int64_t items = launch->rows * cairn_items_in_row(launch, loops[launch->loop].lanes);
#pragma omp parallel if (items >= FEWEST_SHARED_ITEMS)
    {
        int64_t threads = omp_get_num_threads(), thread = omp_get_thread_num();
        loops[launch->loop].range(launch, items * thread / threads, items * (thread + 1) / threads);
    }
}
