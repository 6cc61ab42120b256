/* The sections of a config that have option tables. */
#pragma once

#include "core/options.h"
#include "runner/config/node.h"
#include "runner/config/search.h"

/* A group has either components to choose from, or one table of options. */
typedef struct {
    const cairn_registry *registry;
    const cairn_component *table;
} cairn_listed_group;

/* Ends with {0}. */
extern const cairn_listed_group cairn_listed_groups[];

/* NULL for the end of the list. */
const char *cairn_listed_name(const cairn_listed_group *group);

/* The option `name` of a map in a config: a section, a part of a component, or a member of one. NULL if there is none.
 */
const cairn_option *cairn_option_in(const cairn_config *map, const char *name);

/* Whether some model has that option only with certain parts, as with "model.encoder". */
bool cairn_is_key_of_a_part(const char *key);

/* Takes out of a section the options of those parts that it does not put into its slots. With `shipped`, only
 * those that one of Cairn's own files on that path set. */
void cairn_drop_idle_options(cairn_config *section, const cairn_search_path *shipped);
