#define CAIRN_TILED_STEPS cairn_avx2_steps
#include "kernels/cpu/tiled/table.h"
