#include "kernels/cpu/isa.h"

#include <dnnl.h>
#include <pthread.h>

static cairn_isa best;

static void ask_onednn(void) {
    dnnl_cpu_isa_t isa = dnnl_get_effective_cpu_isa();
    if ((isa & dnnl_cpu_isa_avx512_core) == dnnl_cpu_isa_avx512_core)
        best = CAIRN_AVX512;
    else if ((isa & dnnl_cpu_isa_avx2) == dnnl_cpu_isa_avx2)
        best = CAIRN_AVX2;
}

cairn_isa cairn_cpu_isa(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, ask_onednn);
    return best;
}
