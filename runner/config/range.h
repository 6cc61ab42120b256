/* The values of range(start,stop,step). */
#pragma once

#include "runner/config/node.h"

/* `bounds` lists three finite numbers, of which the step is not 0. NULL if there are more than `most` values. */
cairn_config *cairn_range_list(cairn_arena *arena, const cairn_config *bounds, int most);
