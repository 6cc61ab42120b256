/* Where a value came from. */
#pragma once

#include "runner/config/compose.h"

/* Lines that say what set `key` in a composition that is not yet resolved, and each value that it replaced, the latest
 * first. A map has them for every value under it, and a group for its choice. */
const char *cairn_composition_explain(cairn_arena *arena, const cairn_composition *composition, const char *key,
                                      cairn_error *error);
