#define CAIRN_TILED_STEPS cairn_avx512_steps
#include "kernels/cpu/tiled/table.h"
