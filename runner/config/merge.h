/* The two ways in which a config changes: another is merged into it, or an override edits it. */
#pragma once

#include "runner/config/override.h"
#include "runner/config/resolve.h"

/* Maps merge key by key, anything else is replaced, and ??? replaces nothing. The resolver has the arena, the error
 * and the running size. */
bool cairn_config_merge(cairn_resolver *r, cairn_config *into, const cairn_config *from);

/* Refuses a key that is not under `root`, and suggests one that is. */
bool cairn_config_refuse_absent(cairn_arena *arena, const cairn_config *root, const char *key, cairn_origin origin,
                                cairn_error *error);

/* Applies a value override. */
bool cairn_config_edit(cairn_resolver *r, cairn_config *root, const cairn_override *override);
