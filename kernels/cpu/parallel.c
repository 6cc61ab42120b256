#include "kernels/cpu/parallel.h"

#include <omp.h>
#if defined(__x86_64__)
#include <pmmintrin.h>
#endif

enum { SMALLEST_SHARED_JOB = 1 << 14 };

/* Arithmetic on denormals is many times slower, and gradients drift into them as training settles. */
static void flush_denormals(void) {
#if defined(__x86_64__)
    _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
#endif
}

int cairn_cpu_start(int threads) {
    omp_set_dynamic(0);
    if (threads > 0)
        omp_set_num_threads(threads);
#pragma omp parallel
    flush_denormals();
    return omp_get_max_threads();
}

void cairn_parallel_for(int64_t count, int64_t item_cost, cairn_range_task *task, const void *context) {
    if (count < 2 || count * item_cost < SMALLEST_SHARED_JOB) {
        task(context, 0, count);
        return;
    }
#pragma omp parallel
    {
        int64_t threads = omp_get_num_threads(), thread = omp_get_thread_num();
        task(context, count * thread / threads, count * (thread + 1) / threads);
    }
}
