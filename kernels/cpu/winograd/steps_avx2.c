#define CAIRN_WINOGRAD_STEPS cairn_avx2_winograd
#include "kernels/cpu/winograd/table.h"
