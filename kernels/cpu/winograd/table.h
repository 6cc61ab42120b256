/* The body of the files that compile the steps for one instruction set each, as CAIRN_WINOGRAD_STEPS. */
#pragma once

#include "kernels/cpu/winograd/product.h"
#include "kernels/cpu/winograd/tiles.h"

const cairn_winograd_steps CAIRN_WINOGRAD_STEPS = {CAIRN_LANES, ROW_GROUP, from_window, from_tile,
                                                   to_tile,     from_taps, to_taps,     multiply};
