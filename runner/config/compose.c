#include "runner/config/compose.h"

#include "runner/config/defaults.h"
#include "runner/config/merge.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

static const cairn_origin runtime = {"the hydra node", 0};

static const char *primary_name(const cairn_config_source *source) {
    return source->name ? source->name : "train";
}

static bool is_hydra_setting(const cairn_override *override) {
    return !strncmp(override->key, "hydra.", strlen("hydra."));
}

/* The search path */

static bool extend_search_path(cairn_resolver *r, const cairn_document *primary, const cairn_overrides *overrides,
                               cairn_search_path *search) {
    const cairn_override *override = cairn_overrides_find(overrides, "hydra.searchpath");
    const cairn_config *listed = cairn_config_get(primary->body, "hydra.searchpath");
    if (override)
        listed = strcmp(override->key, "hydra") ? override->value : cairn_config_child(override->value, "searchpath");
    if (!listed)
        return true;
    const cairn_config *folders = cairn_resolve(r, listed);
    if (!folders)
        return false;
    bool ok = folders->kind == CAIRN_CONFIG_LIST;
    for (int i = 0; ok && i < folders->items.count; i++) {
        const char *folder = folders->items.at[i]->text;
        ok = folder;
        if (ok && !strncmp(folder, "file://", strlen("file://")))
            folder += strlen("file://");
        CAIRN_PUSH(r->arena, search, (cairn_search_root){.folder = folder});
    }
    return ok ||
           cairn_refuse_at(r->error, listed->origin, "hydra.searchpath must be a list, such as [file://my/configs]");
}

static bool load_primary(cairn_arena *arena, const cairn_search_path *search, const char *name, cairn_document *primary,
                         cairn_error *error) {
    const char *file = cairn_search_file(arena, search, name);
    if (file)
        return cairn_document_load(arena, file, primary, error);
    cairn_error_set(error, CAIRN_REFUSED, "there is no primary config %s; -cn names another", name);
    cairn_search_advise(arena, search, name, error);
    return false;
}

/* Merging and editing */

static bool merge_layer(cairn_resolver *r, cairn_config *root, const cairn_layer *layer) {
    cairn_config *placed = cairn_config_new(r->arena, CAIRN_CONFIG_MAP, layer->body->origin);
    cairn_config_set(r->arena, placed, layer->package, layer->body);
    const cairn_config *search_path = cairn_config_get(placed, "hydra.searchpath");
    if (search_path && !layer->primary)
        return cairn_refuse_at(r->error, search_path->origin, "only the primary config may set hydra.searchpath");
    return cairn_config_merge(r, root, placed);
}

/* A misspelt group reads as a value override. The groups that leave no key behind are suggested here. */
static void suggest_group(cairn_resolver *r, const cairn_config *root, const cairn_config *choices, const char *key) {
    const char *group = cairn_config_suggest(r->arena, choices, key);
    if (strchr(key, '.') || cairn_config_child(root, key))
        return;
    if (strchr(key, '/'))
        cairn_error_advise(r->error, "there is no group %s either", key);
    if (group && !cairn_config_child(root, group))
        cairn_error_advise(r->error, "did you mean the group %s?", group);
}

static bool apply_edits(cairn_resolver *r, cairn_composition *composition, const cairn_config *choices) {
    for (int i = 0; i < composition->overrides.count; i++) {
        cairn_override override = composition->overrides.at[i];
        if (is_hydra_setting(&override) && override.value) /* Hydra has a default for each, and Cairn none */
            override.action = CAIRN_OVERRIDE_FORCE;
        if (!override.chooses && !cairn_config_edit(r, composition->root, &override)) {
            suggest_group(r, composition->root, choices, override.key);
            return false;
        }
    }
    return true;
}

static void note_unheeded(cairn_arena *arena, cairn_composition *composition, const cairn_config *hydra) {
    for (int i = 0; hydra->kind == CAIRN_CONFIG_MAP && i < hydra->items.count; i++) {
        const char *key = hydra->items.at[i]->place.key;
        if (strcmp(key, "searchpath"))
            CAIRN_PUSH(arena, &composition->unheeded, cairn_arena_printf(arena, "hydra.%s", key));
    }
    for (int i = 0; i < composition->overrides.count; i++)
        if (!strncmp(composition->overrides.at[i].key, "hydra/", strlen("hydra/")))
            CAIRN_PUSH(arena, &composition->unheeded, composition->overrides.at[i].key);
}

/* Moves the key `hydra` out of the root, and adds what is known only now. */
static void finish_hydra_node(cairn_arena *arena, cairn_composition *composition, const char *name,
                              cairn_config *choices) {
    cairn_config *hydra = cairn_config_remove(composition->root, "hydra");
    if (!hydra)
        hydra = cairn_config_new(arena, CAIRN_CONFIG_MAP, runtime);
    note_unheeded(arena, composition, hydra);
    cairn_config *task = cairn_config_new(arena, CAIRN_CONFIG_LIST, runtime);
    for (int i = 0; i < composition->overrides.count; i++)
        if (!is_hydra_setting(&composition->overrides.at[i]))
            cairn_config_append(arena, task, cairn_config_text(arena, composition->overrides.at[i].argument, runtime));
    cairn_config_set(arena, hydra, "overrides.task", task);
    cairn_config_set(arena, hydra, "job.config_name", cairn_config_text(arena, name, runtime));
    cairn_config_set(arena, hydra, "runtime.choices", choices);
    char *folder = cairn_arena_alloc(arena, PATH_MAX);
    if (getcwd(folder, PATH_MAX))
        cairn_config_set(arena, hydra, "runtime.cwd", cairn_config_text(arena, folder, runtime));
    hydra->place = (struct cairn_config_place){.parent = composition->root, .key = "hydra"}; /* for its references */
    composition->hydra = hydra;
}

static bool compose_parsed(cairn_arena *arena, const cairn_config_source *source, cairn_composition *composition,
                           cairn_error *error) {
    const char *name = primary_name(source);
    cairn_resolver r = {.arena = arena, .error = error};
    cairn_search_path search;
    cairn_document primary;
    cairn_defaults defaults;
    if (!cairn_search_open(arena, source, &search, error) || !load_primary(arena, &search, name, &primary, error) ||
        !extend_search_path(&r, &primary, &composition->overrides, &search) ||
        !cairn_defaults_expand(arena, &search, name, &primary, &composition->overrides, &defaults, error))
        return false;
    composition->root = cairn_config_new(arena, CAIRN_CONFIG_MAP, primary.body->origin);
    for (int i = 0; i < defaults.layers.count; i++)
        if (!merge_layer(&r, composition->root, &defaults.layers.at[i]))
            return false;
    if (!apply_edits(&r, composition, defaults.choices))
        return false;
    finish_hydra_node(arena, composition, name, defaults.choices);
    return true;
}

bool cairn_compose(cairn_arena *arena, const cairn_config_source *source, cairn_names arguments,
                   cairn_composition *composition, cairn_error *error) {
    *composition = (cairn_composition){0};
    return cairn_overrides_parse(arena, arguments, &composition->overrides, error) &&
           compose_parsed(arena, source, composition, error);
}

/* Saved configs */

/* A saved config names its components, not the files that they came from. Where a file bears the same name, choosing it
 * brings the settings that are tuned for it. */
static void choose_saved_components(cairn_arena *arena, const cairn_search_path *search, const cairn_config *saved,
                                    cairn_overrides *choices) {
    for (int i = 0; i < saved->items.count; i++) {
        const char *group = saved->items.at[i]->place.key;
        const cairn_config *target = cairn_config_child(saved->items.at[i], "_target_");
        if (!target || !target->text)
            continue;
        const char *option = cairn_search_spelling(arena, search, group, target->text);
        if (cairn_search_file(arena, search, cairn_config_join(arena, group, '/', option)))
            CAIRN_PUSH(arena, choices,
                       (cairn_override){.argument = group, .origin = target->origin, .key = group, .value = target});
    }
}

/* Sorts out the group choices. Deleting a group's node from a saved config is a plain edit. */
static bool mark_choices(cairn_arena *arena, const cairn_search_path *search, cairn_composition *composition,
                         cairn_overrides *choices, cairn_error *error) {
    for (int i = 0; i < composition->overrides.count; i++) {
        cairn_override *override = &composition->overrides.at[i];
        override->chooses =
            override->action != CAIRN_OVERRIDE_DELETE && cairn_override_chooses(arena, search, override);
        if (override->chooses)
            CAIRN_PUSH(arena, choices, *override);
        else if (override->value && override->value->text &&
                 cairn_config_child(cairn_config_get(composition->root, override->key), "_target_"))
            return cairn_refuse_at(error, override->origin, "choosing another %s needs the folder %s/%s", override->key,
                                   search->at[0].folder, override->key);
    }
    return true;
}

static bool replace_node(cairn_arena *arena, const cairn_override *choice, const cairn_composition *fresh,
                         cairn_config *root, cairn_config *choices, cairn_error *error) {
    const char *package = choice->package ? choice->package : cairn_group_package(arena, choice->key);
    const cairn_config *node = cairn_config_get(fresh->root, package);
    if (!node) {
        cairn_origin_error(error, choice->origin,
                           "a saved config takes a choice that replaces one node, but %s has none", choice->key);
        cairn_error_advise(error, "override the values themselves, or start a new run");
        return false;
    }
    cairn_config_set(arena, root, package, cairn_config_copy(arena, node));
    const char *option = cairn_composition_choice(fresh, choice->key);
    if (option)
        cairn_config_put(arena, choices, choice->key, cairn_config_text(arena, option, choice->origin));
    return true;
}

static bool replace_chosen_nodes(cairn_arena *arena, const cairn_config_source *source, cairn_composition *composition,
                                 cairn_config *choices, cairn_error *error) {
    cairn_search_path search;
    cairn_composition fresh = {0};
    if (!cairn_search_open(arena, source, &search, error))
        return false;
    choose_saved_components(arena, &search, composition->root, &fresh.overrides);
    int first = fresh.overrides.count;
    bool ok = mark_choices(arena, &search, composition, &fresh.overrides, error) &&
              (fresh.overrides.count == first || compose_parsed(arena, source, &fresh, error));
    for (int i = first; ok && i < fresh.overrides.count; i++)
        ok = replace_node(arena, &fresh.overrides.at[i], &fresh, composition->root, choices, error);
    return ok;
}

bool cairn_recompose(cairn_arena *arena, const cairn_config_source *source, const cairn_config *saved,
                     cairn_names arguments, cairn_composition *composition, cairn_error *error) {
    if (saved->kind != CAIRN_CONFIG_MAP)
        return cairn_refuse_at(error, saved->origin, "a config must be a map, not %s", cairn_config_kind_name(saved));
    *composition = (cairn_composition){.root = cairn_config_copy(arena, saved)};
    cairn_config *choices = cairn_config_new(arena, CAIRN_CONFIG_MAP, runtime);
    cairn_resolver r = {.arena = arena, .error = error};
    if (!cairn_overrides_parse(arena, arguments, &composition->overrides, error) ||
        !replace_chosen_nodes(arena, source, composition, choices, error) || !apply_edits(&r, composition, choices))
        return false;
    finish_hydra_node(arena, composition, primary_name(source), choices);
    return true;
}

bool cairn_composition_resolve(cairn_arena *arena, cairn_composition *composition, cairn_error *error) {
    cairn_resolver r = {.arena = arena, .error = error, .hydra = composition->hydra};
    cairn_config *resolved = cairn_resolve(&r, composition->root);
    if (!resolved)
        return false;
    composition->root = resolved;
    composition->hydra->place.parent = resolved;
    return true;
}

const char *cairn_composition_choice(const cairn_composition *composition, const char *group) {
    const cairn_config *option = cairn_config_child(cairn_config_get(composition->hydra, "runtime.choices"), group);
    return option ? option->text : NULL;
}
