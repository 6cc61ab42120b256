/* Finds the settings that vanish only because of the order of a defaults list. */
#pragma once

#include "runner/config/compose.h"
#include "runner/config/defaults.h"

/* Warns of each value that replaced a different one from a file of another group, if neither file includes the other
 * and nothing says that this is meant. */
void cairn_warn_of_siblings(cairn_arena *arena, cairn_composition *composition, const cairn_layers *layers);
