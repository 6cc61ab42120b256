#define CAIRN_CPU_LOOPS cairn_plain_loops
#include "kernels/cpu/ranges.h"
