/* The functions of the override grammar: int, float, str, bool and sort. Those that make a sweep are refused. */
#pragma once

#include "runner/config/syntax.h"

/* The one value in what cairn_parse_override_values gave. */
cairn_config *cairn_override_value(cairn_arena *arena, const cairn_expression *values, cairn_origin origin,
                                   cairn_error *error);
