#include "kernels/cpu/product.h"

#include "kernels/product.h"

#include <dnnl.h>
#include <dnnl_debug.h>
#include <omp.h>

static float *matrix(cairn_matrices m, int64_t index) {
    return (float *)m.values.data + index * m.stride;
}

static dnnl_status_t multiply_one(const cairn_product *p, int64_t i) {
    return dnnl_sgemm(p->a.transposed ? 'T' : 'N', p->b.transposed ? 'T' : 'N', p->rows, p->columns, p->inner, 1,
                      matrix(p->a, i), p->a.pitch, matrix(p->b, i), p->b.pitch, p->accumulate, matrix(p->y, i),
                      p->y.pitch);
}

/* A thread takes whole matrices, the same ones as in a loop over their rows, so they stay in its cache. If there are
 * too few, oneDNN shares out each. That must be outside any parallel region, or OpenMP starts new threads each time. */
void cairn_cpu_multiply(cairn_backend *backend, const cairn_product *p, cairn_error *error) {
    (void)backend;
    dnnl_status_t status = dnnl_success;
    if (p->count < omp_get_max_threads()) {
        for (int64_t i = 0; i < p->count && status == dnnl_success; i++)
            status = multiply_one(p, i);
    } else {
#pragma omp parallel for schedule(static) reduction(max : status)
        for (int64_t i = 0; i < p->count; i++)
            status = status == dnnl_success ? multiply_one(p, i) : status;
    }
    if (status != dnnl_success)
        cairn_error_set(error, CAIRN_FAILED, "oneDNN failed in a matrix product: %s", dnnl_status2str(status));
}
