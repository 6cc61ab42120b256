/* The `hydra` node: Hydra's own settings, of which Cairn acts on some, and what is known only at run time. */
#pragma once

#include "runner/config/compose.h"

/* The full keys of the settings that Cairn acts on. Ends with NULL. */
extern const char *const cairn_hydra_settings[];

/* Whether an override is for Hydra itself: hydra.run.dir=x, hydra/launcher=x. */
bool cairn_override_is_setting(const cairn_override *override);

/* Moves the key `hydra` from the root to `composition->hydra`, warns of what nothing acts on, and adds the rest. */
bool cairn_hydra_finish(cairn_arena *arena, cairn_composition *composition, const char *config_name,
                        cairn_config *choices, cairn_error *error);
