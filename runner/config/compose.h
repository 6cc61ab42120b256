/* From a config tree on disk and a command line to one config. Every failure is a refusal. */
#pragma once

#include "runner/config/document.h"
#include "runner/config/override.h"
#include "runner/config/resolve.h"
#include "runner/config/search.h"

/* In place of a job's number. An outline is what all jobs of a sweep share: it skips what depends on their choices. */
enum { CAIRN_SINGLE_RUN = -1, CAIRN_OUTLINE = -2 };

enum { CAIRN_MAX_WARNINGS = 50 };

#define CAIRN_PLUGINS_KEY "plugins"

typedef struct cairn_composition {
    cairn_config *root;  /* a map, without the key `hydra` */
    cairn_config *hydra; /* what ${hydra:...} reads */
    cairn_overrides overrides;
    cairn_search_path search;
    cairn_names warnings;     /* each starts with its origin */
    int job;                  /* its number in a sweep */
    struct timespec now;      /* of every ${now:...} */
    cairn_config *referenced; /* its keys are the full keys that a ${...} has read so far */
    bool saved_plugins;       /* its plug-ins are a saved config's choice, not the user's */
} cairn_composition;

/* Every argument is an override. The result is not yet resolved. */
bool cairn_compose(cairn_arena *arena, const cairn_config_source *source, cairn_names arguments,
                   cairn_composition *composition, cairn_error *error);

/* What the compositions of one command share. The files that it reads stay in the arena that it starts with. */
typedef struct {
    cairn_config_source source;
    cairn_documents files;
    struct timespec now;
} cairn_composer;

cairn_composer cairn_composer_start(cairn_arena *arena, const cairn_config_source *source);
bool cairn_composer_run(cairn_arena *arena, cairn_composer *composer, cairn_overrides overrides, int job,
                        cairn_composition *composition, cairn_error *error);

/* Applies overrides to a copy of a saved config, as cairn_config_load or cairn_config_parse gave it. Value overrides
 * edit it, and need no config folder. A group choice replaces that group's node, and no other, with what `source`
 * composes for it beside the saved components. The result is not yet resolved. */
bool cairn_recompose(cairn_arena *arena, const cairn_config_source *source, const cairn_config *saved,
                     cairn_names arguments, cairn_composition *composition, cairn_error *error);

/* The value at a dotted key, which may start with `hydra`, or NULL. */
const cairn_config *cairn_composition_find(const cairn_composition *composition, const char *key);

cairn_resolver cairn_composition_resolver(cairn_arena *arena, const cairn_composition *composition, cairn_error *error);

/* The folders that `source` and its primary config name, for listing what could be chosen. A primary config that is
 * absent or broken names none. */
bool cairn_source_search_path(cairn_arena *arena, const cairn_config_source *source, cairn_search_path *search,
                              cairn_error *error);

/* Replaces `root` with a tree in which every ${...} has its value. */
bool cairn_composition_resolve(cairn_arena *arena, cairn_composition *composition, cairn_error *error);

/* The first value under `node`, of a resolved composition, that no ${...} of the job or of Hydra's settings reads. NULL
 * if all are read. */
const cairn_config *cairn_composition_unread(cairn_arena *arena, const cairn_composition *composition,
                                             const cairn_config *node);

/* Those past CAIRN_MAX_WARNINGS are dropped. */
void cairn_composition_warn(cairn_arena *arena, cairn_composition *composition, cairn_origin origin, const char *format,
                            ...) CAIRN_PRINTF(4, 5);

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
