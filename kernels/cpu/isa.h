/* The instruction set of Cairn's own CPU kernels. */
#pragma once

typedef enum { CAIRN_PLAIN_ISA, CAIRN_AVX2, CAIRN_AVX512 } cairn_isa;

/* The one that oneDNN takes, so that ONEDNN_MAX_CPU_ISA limits both. */
cairn_isa cairn_cpu_isa(void);
