/* Checks a resolved config against option tables and fills the structs that they describe. Every failure is a refusal
 * with the value's origin and full key. Strings in a filled struct live as long as the arena and the config. */
#pragma once

#include "runner/config/option.h"

/* Fills `config` from the map at `key` in `root`. Absent options take their presets, as all do if the map is absent. */
bool cairn_bind(cairn_arena *arena, cairn_config *root, const char *key, const cairn_option *options, void *config,
                cairn_error *error);

typedef struct {
    const cairn_component *component;
    void *config; /* in the arena */
} cairn_bound;

/* Binds the map at `key`, usually the registry's group, to the member that its `_target_` names, and runs that
 * member's check. */
bool cairn_bind_component(cairn_arena *arena, cairn_config *root, const char *key, const cairn_registry *registry,
                          cairn_bound *bound, cairn_error *error);

/* The member of that name, or a refusal with a suggestion. */
const cairn_component *cairn_bind_member(cairn_arena *arena, const cairn_registry *registry, const char *name,
                                         cairn_error *error);
