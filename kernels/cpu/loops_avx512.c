#define CAIRN_CPU_LOOPS cairn_avx512_loops
#include "kernels/cpu/ranges.h"
