/* The functions of the override grammar: casts, sweeps, sort, shuffle, tag and extend_list. */
#pragma once

#include "runner/config/syntax.h"
#include "runner/config/values.h"

/* Evaluates what cairn_parse_override_values gave. A range is listed as a CHOICE, and counts against `*used`. */
bool cairn_override_values(cairn_arena *arena, const cairn_expression *parsed, cairn_origin origin, size_t *used,
                           cairn_value_set *values, cairn_error *error);
