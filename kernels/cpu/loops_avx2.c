#define CAIRN_CPU_LOOPS cairn_avx2_loops
#include "kernels/cpu/ranges.h"
