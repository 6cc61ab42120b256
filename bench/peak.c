/* Prints the GFLOP/s of all cores on multiply-adds that wait for neither memory nor each other. See README.md. */
#include "kernels/math/pack.h"

#include <omp.h>
#include <stdio.h>

enum { SUMS = 12, TURNS = 20000000, ROUNDS = 7 };

static float work(float factor) {
    cairn_lanes sums[SUMS], total = {0};
    for (int i = 0; i < SUMS; i++)
        sums[i] = cairn_splat((float)i).at;
    for (int turn = 0; turn < TURNS; turn++)
#pragma GCC unroll 12
        for (int i = 0; i < SUMS; i++)
            sums[i] = sums[i] * factor + 1;
    for (int i = 0; i < SUMS; i++)
        total += sums[i];
    return total[0];
}

int main(void) {
    volatile float factor = 0.5F; /* so that the compiler cannot do the work */
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        double start = omp_get_wtime();
        float total = 0;
#pragma omp parallel reduction(+ : total)
        total += work(factor);
        best = fmin(best, omp_get_wtime() - start);
        factor = 1 / (total + 2);
    }
    printf("%.0f GFLOP/s\n", 2e-9 * omp_get_max_threads() * TURNS * SUMS * CAIRN_LANES / best);
}
