/* The conversions of the override grammar. Each gives NULL for a scalar that it cannot convert. */
#pragma once

#include "runner/config/node.h"

typedef cairn_config *cairn_cast(cairn_arena *arena, const cairn_config *scalar);

cairn_cast cairn_cast_int, cairn_cast_float, cairn_cast_str, cairn_cast_bool;
