/* Expands defaults lists, with the command line's group choices, into the files to merge and their order. */
#pragma once

#include "runner/config/document.h"
#include "runner/config/override.h"
#include "runner/config/scope.h"
#include "runner/config/search.h"

#include <time.h>

/* How many entries the defaults lists of one composition may have, and how deeply files may include one another. */
enum { CAIRN_MAX_DEFAULTS = 4096, CAIRN_MAX_INCLUDE_DEPTH = 64 };

typedef struct {
    const cairn_document *document;
    const cairn_scope *scope;
    bool primary;
} cairn_layer;

typedef CAIRN_LIST(cairn_layer) cairn_layers;

/* Start it with its first five fields. */
typedef struct {
    const cairn_search_path *search;
    cairn_documents *documents;
    struct timespec now;
    bool outline; /* leave out the entries that depend on a choice which a sweep has yet to make */
    bool *lacks;  /* unless NULL, a config that does not exist is left out, and sets this */

    cairn_layers layers;   /* in the order of merging */
    cairn_config *choices; /* "group" or "group@package" -> its option, or null */
} cairn_defaults;

/* Starts from the primary config `name`, already loaded. Sets `chooses` on the overrides that it acts on. */
bool cairn_defaults_expand(cairn_arena *arena, const char *name, const cairn_document *primary,
                           cairn_overrides *overrides, cairn_defaults *defaults, cairn_error *error);

/* Whether an override chooses an option of a group, as opposed to editing a value. */
bool cairn_override_chooses(cairn_arena *arena, const cairn_search_path *search, const cairn_override *override);
