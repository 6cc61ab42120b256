/* Where configs are looked for: the search path, groups and their options. */
#pragma once

#include "core/files.h"

typedef struct {
    const char *folder;
    const char *group; /* the one group that the folder holds, or NULL for a whole tree */
    bool shipped;      /* its options' names ignore letter case */
    /* For a root that is one config with no file: its name in `group`, and its YAML. `folder` then stands for its path.
     */
    const char *option, *text;
} cairn_search_root;

/* The first root that has a config wins. */
typedef CAIRN_LIST(cairn_search_root) cairn_search_path;

struct cairn_composition;

/* What Hydra's flags say. {0} is the shipped configs/train.yaml. Relative folders start at the working directory. */
typedef struct {
    const char *path; /* -cp, --config-path: in place of the shipped configs/ and experiments/ */
    const char *name; /* -cn, --config-name */
    const char *dir;  /* -cd, --config-dir: searched after them */

    /* Optional: adds the configs that a composition's plug-ins bring. It is asked only if one may be needed. */
    bool (*offer)(cairn_arena *arena, const struct cairn_composition *composition, cairn_search_path *offered,
                  cairn_error *error);
    cairn_search_path offered; /* searched last */
} cairn_config_source;

/* Refuses a -cp or -cd that is no folder. */
bool cairn_search_open(cairn_arena *arena, const cairn_config_source *source, cairn_search_path *search,
                       cairn_error *error);

/* Adds a tree. Beside the shipped one, its folder experiments/ adds to the group `experiment`. */
void cairn_search_add(cairn_arena *arena, cairn_search_path *search, const char *folder);

/* The file of a config such as "model/raftstereo", or NULL. */
const char *cairn_search_file(cairn_arena *arena, const cairn_search_path *search, const char *config);

/* Whether a file that was found is one of Cairn's own. */
bool cairn_search_ships(const cairn_search_path *search, const char *file);

/* A user's file for a config that is not read, because the shipped `file` has its name; or NULL. */
const char *cairn_search_hidden(cairn_arena *arena, const cairn_search_path *search, const char *config,
                                const char *file);

bool cairn_search_has_group(cairn_arena *arena, const cairn_search_path *search, const char *group);

/* All groups ("model", "model/backbone"), and one group's options ("" has the primary configs). Both are sorted. */
cairn_names cairn_search_groups(cairn_arena *arena, const cairn_search_path *search);
cairn_names cairn_search_options(cairn_arena *arena, const cairn_search_path *search, const char *group);

/* `option` as its file spells it, if that is a shipped one in other letter case; otherwise `option` itself. */
const char *cairn_search_spelling(cairn_arena *arena, const cairn_search_path *search, const char *group,
                                  const char *option);

/* Adds advice to an error about a config that was not found: what is there, and where it was looked for. */
void cairn_search_advise(cairn_arena *arena, const cairn_search_path *search, const char *config, cairn_error *error);
