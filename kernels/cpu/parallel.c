#include "kernels/cpu/parallel.h"

#include <omp.h>
#include <sys/param.h>
#if defined(__x86_64__)
#include <pmmintrin.h>
#endif

/* Arithmetic on denormals is many times slower, and gradients drift into them as training settles. */
static void flush_denormals(void) {
#if defined(__x86_64__)
    _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
#endif
}

/* OpenMP must grant every thread that is asked for, since oneDNN leaves a missing one's share of the work undone. */
int cairn_cpu_start(int threads) {
    omp_set_dynamic(0);
    omp_set_max_active_levels(1);
    omp_set_num_threads(MIN(threads > 0 ? threads : omp_get_max_threads(), omp_get_thread_limit()));
#pragma omp parallel
    flush_denormals();
    return omp_get_max_threads();
}
