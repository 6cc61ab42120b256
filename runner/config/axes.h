/* The overrides of a sweep in their order: those that the config lists under hydra.sweeper, then the command line's. */
#pragma once

#include "runner/config/compose.h"

enum { CAIRN_MAX_SWEEP_OVERRIDES = 256 };

/* A repeated key keeps its first place and takes its last values. Globs become choices, and no sweep is empty.
 * `listed` gets the keys of hydra.sweeper.list_params. */
bool cairn_axes_collect(cairn_arena *arena, const cairn_composition *outline, const cairn_overrides *arguments,
                        cairn_overrides *overrides, cairn_names *listed, cairn_error *error);
