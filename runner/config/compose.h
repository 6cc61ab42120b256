/* From a config tree on disk and a command line to one config. Every failure is a refusal. */
#pragma once

#include "runner/config/override.h"
#include "runner/config/search.h"

typedef struct {
    cairn_config *root;  /* a map, without the key `hydra` */
    cairn_config *hydra; /* what ${hydra:...} reads */
    cairn_overrides overrides;
    cairn_names unheeded; /* the settings and groups of Hydra itself that were given, and that nothing acts on */
} cairn_composition;

/* Every argument is an override. The result is not yet resolved. */
bool cairn_compose(cairn_arena *arena, const cairn_config_source *source, cairn_names arguments,
                   cairn_composition *composition, cairn_error *error);

/* Applies overrides to a copy of a saved config, as cairn_config_load or cairn_config_parse gave it. Value overrides
 * edit it, and need no config folder. A group choice replaces that group's node, and no other, with what `source`
 * composes for it beside the saved components. The result is not yet resolved. */
bool cairn_recompose(cairn_arena *arena, const cairn_config_source *source, const cairn_config *saved,
                     cairn_names arguments, cairn_composition *composition, cairn_error *error);

/* Replaces `root` with a tree in which every ${...} has its value. */
bool cairn_composition_resolve(cairn_arena *arena, cairn_composition *composition, cairn_error *error);

/* The option that a group ended up with, whoever chose it, or NULL. After cairn_recompose, only a group that the
 * command line chose has one. */
const char *cairn_composition_choice(const cairn_composition *composition, const char *group);

/* A resolved copy of the setting hydra.KEY, such as "launcher". `*value` is NULL if it is absent or null. The choice
 * hydra/launcher=NAME is cairn_composition_choice(composition, "hydra/launcher"). */
bool cairn_composition_setting(cairn_arena *arena, const cairn_composition *composition, const char *key,
                               cairn_config **value, cairn_error *error);

/* The same for "run.dir", "sweep.dir" or "sweep.subdir", as text that is not empty. Cairn has no defaults for them. */
bool cairn_composition_folder(cairn_arena *arena, const cairn_composition *composition, const char *key,
                              const char **folder, cairn_error *error);
