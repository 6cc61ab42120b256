#define CAIRN_WINOGRAD_STEPS cairn_avx512_winograd
#include "kernels/cpu/winograd/table.h"
