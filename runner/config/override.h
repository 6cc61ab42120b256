/* The command line's overrides: key=value, +key=value, ++key=value, ~key and group@package=option. */
#pragma once

#include "core/files.h"
#include "runner/config/values.h"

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
    const char *package;         /* after @, or NULL */
    const cairn_config *value;   /* NULL for a bare ~key, and for a sweep */
    cairn_value_set *sweep;      /* NULL for one value */
    bool extends;                /* the value is a list to append */
    const cairn_config *deleted; /* what a ~key took out; composing sets it */
    bool chooses;                /* the key is a config group; composing finds that out */
} cairn_override;

typedef CAIRN_LIST(cairn_override) cairn_overrides;

/* What a sweep's values take up counts against `*used`. */
bool cairn_override_parse(cairn_arena *arena, const char *argument, cairn_origin origin, size_t *used,
                          cairn_override *override, cairn_error *error);
bool cairn_overrides_parse(cairn_arena *arena, cairn_names arguments, cairn_overrides *overrides, cairn_error *error);

bool cairn_overrides_refuse_sweeps(const cairn_overrides *overrides, cairn_error *error);

/* The key with its package, if it has one. */
const char *cairn_override_name(cairn_arena *arena, const cairn_override *override);

/* The last override that gives `key` a value, also as part of a map (trainer={steps:5}), or that chooses an option of
 * the group `key`. NULL if there is none. */
const cairn_override *cairn_overrides_find(const cairn_overrides *overrides, const char *key);
