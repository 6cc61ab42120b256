/* What the paths and packages in a defaults list mean, seen from the file that has the list. */
#pragma once

#include "runner/config/node.h"

/* A file as it is included. */
typedef struct cairn_scope {
    const struct cairn_scope *parent;
    const char *config, *file, *group; /* "model/small", its path, "model" */
    const char *package;               /* the dotted key under which it goes; "" is the root */
    int depth;
    bool interpolated; /* it, or a file above it, was chosen by ${...} */
} cairn_scope;

/* The group of a config: "model" for "model/small". */
const char *cairn_config_group(cairn_arena *arena, const char *path);

/* Hydra's own groups set up its logging and launching. Cairn has no files for them, but a user's tree may. */
bool cairn_is_hydra_group(const char *group);

/* The package that a group has by default: model/backbone gives model.backbone. */
const char *cairn_group_package(cairn_arena *arena, const char *group);

/* What follows the last _global_, or else the whole. */
const char *cairn_package_from_root(const char *whole);
const char *cairn_package_under(cairn_arena *arena, const char *parent, const char *package);

/* An entry's path from the top of the tree. */
const char *cairn_scope_path(cairn_arena *arena, const cairn_scope *s, const char *path);

/* The name by which the command line and `override` entries know a group's entry. */
const char *cairn_scope_key(cairn_arena *arena, const cairn_scope *s, const char *path, const char *package);
