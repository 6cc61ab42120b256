/* A saved config lacks the options that Cairn has gained since. Each of them counts as set to its default. */
#pragma once

#include "core/files.h"
#include "runner/config/node.h"

/* A value that an override changed on resume. Either side is NULL where the key is absent. */
typedef struct {
    const char *key;
    const cairn_config *before, *after;
} cairn_change;

typedef CAIRN_LIST(cairn_change) cairn_changes;

/* Whether leaving this value out of its config would change nothing. */
bool cairn_is_default(cairn_arena *arena, const cairn_config *node);

cairn_changes cairn_saved_changes(cairn_arena *arena, const cairn_config *before, const cairn_config *after);

/* A copy with those of the absent options that the arguments set, since an override needs a key to change. */
cairn_config *cairn_saved_extend(cairn_arena *arena, const cairn_config *saved, cairn_names arguments);
