/* The body of the files that compile the steps for one instruction set each, as CAIRN_TILED_STEPS. */
#pragma once

#include "kernels/cpu/tiled/attend.h"
#include "kernels/cpu/tiled/dense.h"
#include "kernels/cpu/tiled/product.h"
#include "kernels/cpu/tiled/tiles.h"

const cairn_tiled_steps CAIRN_TILED_STEPS = {CAIRN_LANES, MOST_PACKS, from_window, from_tile, to_tile,
                                             from_patch,  from_pixel, to_pixel,    from_taps, to_taps,
                                             multiply,    dense,      attend};
