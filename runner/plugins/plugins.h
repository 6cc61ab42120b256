/* The plug-ins that a config lists. Each function here loads them, and leaves the registries with their components and
 * those of no other plug-in. Every failure is a refusal. */
#pragma once

#include "core/options.h"
#include "runner/config/compose.h"

extern const cairn_option cairn_plugins_options[]; /* at the config's root */

bool cairn_plugins_load(cairn_arena *arena, const cairn_composition *composition, cairn_error *error);

/* The `offer` of a cairn_config_source: for each component, a config with the defaults of its option table. */
bool cairn_plugins_offer(cairn_arena *arena, const cairn_composition *composition, cairn_search_path *offered,
                         cairn_error *error);

/* Gives `to_save` their absolute paths and their stamps. */
bool cairn_plugins_settle(cairn_arena *arena, const cairn_composition *composition, cairn_config *to_save,
                          cairn_error *error);
