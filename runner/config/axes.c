#include "runner/config/axes.h"

#include "runner/config/hydra.h"
#include "runner/config/print.h"
#include "runner/config/text.h"

#include <fnmatch.h>
#include <string.h>

typedef struct {
    cairn_arena *arena;
    cairn_error *error;
    const cairn_composition *outline;
    cairn_overrides *overrides;
    cairn_names *listed;
    size_t used;
} collection;

typedef enum { PARAMS, GRID_PARAMS, LIST_PARAMS } table_kind;

static const char *const tables[] = {"sweeper.params", "sweeper.grid_params", "sweeper.list_params"};

/* A map and extend_list() add to what an earlier override gave, so they replace none. */
static bool replaces(cairn_arena *arena, const cairn_override *later, const cairn_override *earlier) {
    bool adds = later->extends || (later->value && later->value->kind == CAIRN_CONFIG_MAP);
    return !adds && later->action == earlier->action &&
           !strcmp(cairn_override_name(arena, later), cairn_override_name(arena, earlier));
}

static bool add(collection *c, const cairn_override *override) {
    if (override->sweep && cairn_override_is_setting(override))
        return cairn_refuse_at(
            c->error, override->origin,
            "%s is a setting of the whole sweep, so it takes one value\n  a list is written key=[a,b]", override->key);
    for (int i = c->overrides->count - 1; i >= 0; i--)
        if (replaces(c->arena, override, &c->overrides->at[i])) {
            c->overrides->at[i] = *override;
            return true;
        }
    CAIRN_PUSH(c->arena, c->overrides, *override);
    return c->overrides->count <= CAIRN_MAX_SWEEP_OVERRIDES ||
           cairn_refuse_at(c->error, override->origin, "the sweep has more than the limit of %d overrides",
                           CAIRN_MAX_SWEEP_OVERRIDES);
}

/* A list holds the values themselves. Anything else is what would follow the = on the command line. */
static const char *values_text(collection *c, table_kind table, const cairn_config *entry) {
    if (entry->kind == CAIRN_CONFIG_LIST && (table == PARAMS || !entry->items.count)) {
        cairn_origin_error(c->error, entry->origin, "%s is %s", cairn_config_path(c->arena, entry),
                           entry->items.count ? "a list, which may mean one value or several" : "an empty list");
        cairn_error_advise(c->error, "write it as on the command line: 1,2 sweeps, and \"[1,2]\" is one list");
        return NULL;
    }
    if (entry->kind == CAIRN_CONFIG_LIST) {
        const char *list = cairn_value_text(c->arena, entry);
        return cairn_arena_printf(c->arena, "choice(%.*s)", (int)strlen(list) - 2, list + 1);
    }
    cairn_resolver r = cairn_composition_resolver(c->arena, c->outline, c->error);
    r.used = c->used;
    const cairn_config *value = cairn_resolve(&r, entry);
    c->used = r.used;
    return !value ? NULL : value->text ? value->text : cairn_value_text(c->arena, value);
}

/* The command line makes nested maps of a dotted key. */
static bool add_table(collection *c, table_kind table, const cairn_config *entry, const char *key) {
    bool ok = true;
    for (int i = 0; ok && entry->kind == CAIRN_CONFIG_MAP && i < entry->items.count; i++)
        ok = add_table(c, table, entry->items.at[i],
                       cairn_config_join(c->arena, key, '.', entry->items.at[i]->place.key));
    if (entry->kind == CAIRN_CONFIG_MAP || (!*key && entry->kind == CAIRN_CONFIG_NULL))
        return ok;
    if (!*key)
        return cairn_refuse_at(c->error, entry->origin, "hydra.%s must be a map from keys to their values",
                               tables[table]);
    const char *text = values_text(c, table, entry);
    cairn_override override;
    if (!text || !cairn_override_parse(c->arena, cairn_arena_printf(c->arena, "%s=%s", key, text), entry->origin,
                                       &c->used, &override, c->error))
        return false;
    if (override.sweep && table != PARAMS)
        override.sweep->grid = true;
    if (table == LIST_PARAMS)
        CAIRN_PUSH(c->arena, c->listed, cairn_override_name(c->arena, &override));
    return add(c, &override);
}

static bool matches_any(cairn_arena *arena, const cairn_config *patterns, const char *name) {
    for (int i = 0; i < patterns->items.count; i++)
        if (!fnmatch(cairn_config_str(arena, patterns->items.at[i]), name, FNM_NOESCAPE))
            return true;
    return false;
}

static bool expand_glob(collection *c, const cairn_override *override) {
    cairn_value_set *glob = override->sweep;
    cairn_names options = cairn_search_options(c->arena, &c->outline->search, override->key);
    if (!options.count)
        return cairn_refuse_at(c->error, override->origin, "glob() picks among a group's files, and %s is no group",
                               override->key);
    cairn_config *chosen = cairn_config_new(c->arena, CAIRN_CONFIG_LIST, override->origin);
    for (int i = 0; i < options.count; i++)
        if (matches_any(c->arena, glob->value, options.at[i]) && !matches_any(c->arena, glob->exclude, options.at[i]))
            cairn_config_append(c->arena, chosen, cairn_config_text(c->arena, options.at[i], override->origin));
    glob->kind = CAIRN_VALUES_CHOICE;
    glob->value = chosen;
    return chosen->items.count ||
           cairn_refuse_at(c->error, override->origin, "no option of %s matches\n  the choices are %s", override->key,
                           cairn_text_join(c->arena, options.at, options.count, ", "));
}

static bool settle(collection *c, const cairn_override *override) {
    if (!override->sweep || override->sweep->kind == CAIRN_VALUES_INTERVAL)
        return true;
    if (override->sweep->kind == CAIRN_VALUES_GLOB)
        return expand_glob(c, override);
    return override->sweep->value->items.count ||
           cairn_refuse_at(c->error, override->origin,
                           "the sweep of %s has no values\n  a range stops before its STOP, and goes down only with a "
                           "negative STEP",
                           override->key);
}

bool cairn_axes_collect(cairn_arena *arena, const cairn_composition *outline, const cairn_overrides *arguments,
                        cairn_overrides *overrides, cairn_names *listed, cairn_error *error) {
    collection c = {.arena = arena, .error = error, .outline = outline, .overrides = overrides, .listed = listed};
    bool ok = true;
    for (int table = 0; ok && table < CAIRN_COUNT(tables); table++) {
        const cairn_config *entries = cairn_config_get(outline->hydra, tables[table]);
        ok = !entries || add_table(&c, (table_kind)table, entries, "");
    }
    for (int i = 0; ok && i < arguments->count; i++)
        ok = add(&c, &arguments->at[i]);
    for (int i = 0; ok && i < overrides->count; i++)
        ok = settle(&c, &overrides->at[i]);
    return ok;
}
