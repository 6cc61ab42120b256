/* The command line's overrides: key=value, +key=value, ++key=value, ~key and group@package=option. */
#pragma once

#include "core/files.h"
#include "runner/config/node.h"

typedef enum {
    CAIRN_OVERRIDE_CHANGE,
    CAIRN_OVERRIDE_ADD,    /* + */
    CAIRN_OVERRIDE_FORCE,  /* ++ */
    CAIRN_OVERRIDE_DELETE, /* ~ */
} cairn_override_action;

typedef struct {
    const char *argument; /* as it was typed */
    cairn_origin origin;
    cairn_override_action action;
    const char *key;
    const char *package;       /* after @, or NULL */
    const cairn_config *value; /* NULL for a bare ~key */
    bool chooses;              /* the key is a config group; composing finds that out */
} cairn_override;

typedef CAIRN_LIST(cairn_override) cairn_overrides;

bool cairn_overrides_parse(cairn_arena *arena, cairn_names arguments, cairn_overrides *overrides, cairn_error *error);

/* The last override that gives `key` a value, also as part of a map (trainer={steps:5}), or that chooses an option of
 * the group `key`. NULL if there is none. */
const cairn_override *cairn_overrides_find(const cairn_overrides *overrides, const char *key);
