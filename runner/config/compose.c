#include "runner/config/compose.h"

#include "runner/config/defaults.h"
#include "runner/config/hydra.h"
#include "runner/config/merge.h"
#include "runner/config/siblings.h"

#include <string.h>

enum { MOST_SEARCHED = 256 };

static const char *primary_name(const cairn_config_source *source) {
    return source->name ? source->name : "train";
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
        if (ok)
            cairn_search_add(r->arena, search,
                             folder + (strncmp(folder, "file://", strlen("file://")) ? 0 : strlen("file://")));
    }
    return (ok && folders->items.count <= MOST_SEARCHED) ||
           cairn_refuse_at(r->error, listed->origin,
                           "hydra.searchpath must be a list of up to %d folders, such as [file://my/configs]",
                           MOST_SEARCHED);
}

static const cairn_document *load_primary(cairn_arena *arena, const cairn_search_path *search, const char *name,
                                          cairn_documents *files, cairn_error *error) {
    const char *file = cairn_search_file(arena, search, name);
    if (file)
        return cairn_document_load(files, file, error);
    cairn_error_set(error, CAIRN_REFUSED, "there is no primary config %s; -cn names another", name);
    cairn_search_advise(arena, search, name, error);
    return NULL;
}

bool cairn_source_search_path(cairn_arena *arena, const cairn_config_source *source, cairn_search_path *search,
                              cairn_error *error) {
    if (!cairn_search_open(arena, source, search, error))
        return false;
    cairn_resolver r = {.arena = arena, .error = &(cairn_error){0}};
    const cairn_document *primary =
        load_primary(arena, search, primary_name(source), &(cairn_documents){.arena = arena}, r.error);
    if (primary)
        extend_search_path(&r, primary, &(cairn_overrides){0}, search);
    return true;
}

/* Merging and editing */

static bool merge_layer(cairn_resolver *r, cairn_config *root, const cairn_layer *layer) {
    cairn_config *placed = cairn_config_new(r->arena, CAIRN_CONFIG_MAP, layer->document->body->origin);
    cairn_config_set(r->arena, placed, layer->scope->package, cairn_config_copy(r->arena, layer->document->body));
    const cairn_config *search_path = cairn_config_get(placed, "hydra.searchpath");
    if (search_path && !layer->primary)
        return cairn_refuse_at(r->error, search_path->origin, "only the primary config may set hydra.searchpath");
    return cairn_config_merge(r, root, placed);
}

static void warn_of_file(cairn_arena *arena, cairn_composition *composition, const cairn_layer *layer) {
    if (layer->document->ignored_header.line)
        cairn_composition_warn(arena, composition, layer->document->ignored_header,
                               "this `# @package` is ignored, as in Hydra, since `---` or a comment stands above it\n"
                               "  move it to the first line");
    const char *hidden = cairn_search_hidden(arena, &composition->search, layer->scope->config, layer->scope->file);
    if (hidden)
        cairn_composition_warn(arena, composition, (cairn_origin){hidden, 0},
                               "this file is not read, since %s is found first\n  give it another name",
                               layer->scope->file);
}

static bool merge_layers(cairn_resolver *r, cairn_composition *composition, const cairn_layers *layers) {
    for (int i = 0; i < layers->count; i++) {
        warn_of_file(r->arena, composition, &layers->at[i]);
        if (!merge_layer(r, composition->root, &layers->at[i]))
            return false;
    }
    return true;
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
        bool is_setting = cairn_override_is_setting(&override);
        if (is_setting && override.value) /* Hydra has a default for each, and Cairn none */
            override.action = CAIRN_OVERRIDE_FORCE;
        if (override.action == CAIRN_OVERRIDE_DELETE && !override.chooses)
            composition->overrides.at[i].deleted = cairn_config_get(composition->root, override.key);
        if (override.chooses || cairn_config_edit(r, composition->root, &override))
            continue;
        if (composition->job != CAIRN_OUTLINE || is_setting || r->used > CAIRN_CONFIG_MAX_BYTES) {
            suggest_group(r, composition->root, choices, override.key);
            return false;
        }
        *r->error = (cairn_error){0}; /* the key may come with an option that the sweep chooses */
    }
    return true;
}

cairn_composer cairn_composer_start(cairn_arena *arena, const cairn_config_source *source) {
    cairn_composer composer = {.source = *source, .files = {.arena = arena}};
    timespec_get(&composer.now, TIME_UTC);
    return composer;
}

/* One try at composing. */
typedef struct {
    cairn_composer *composer;
    cairn_overrides overrides;
    int job;
    cairn_search_path offered;
    bool *lacks; /* see cairn_defaults */
} attempt;

static void add_offered(cairn_arena *arena, cairn_search_path offered, cairn_search_path *search,
                        cairn_documents *files) {
    for (int i = 0; i < offered.count; i++) {
        CAIRN_PUSH(arena, search, offered.at[i]);
        cairn_document_add(files, offered.at[i].folder, offered.at[i].text);
    }
}

static bool compose_once(cairn_arena *arena, attempt a, cairn_composition *composition, cairn_error *error) {
    cairn_composer *composer = a.composer;
    *composition = (cairn_composition){.overrides = a.overrides, .job = a.job, .now = composer->now};
    const char *name = primary_name(&composer->source);
    cairn_resolver r = cairn_composition_resolver(arena, composition, error);
    cairn_search_path *search = &composition->search;
    cairn_defaults defaults = {.search = search,
                               .documents = &composer->files,
                               .now = composer->now,
                               .outline = a.job == CAIRN_OUTLINE,
                               .lacks = a.lacks};
    if (!cairn_search_open(arena, &composer->source, search, error))
        return false;
    const cairn_document *primary = load_primary(arena, search, name, &composer->files, error);
    if (!primary || !extend_search_path(&r, primary, &a.overrides, search))
        return false;
    add_offered(arena, a.offered, search, &composer->files);
    if (!cairn_defaults_expand(arena, name, primary, &composition->overrides, &defaults, error))
        return false;
    composition->root = cairn_config_new(arena, CAIRN_CONFIG_MAP, primary->body->origin);
    if (!merge_layers(&r, composition, &defaults.layers) || !apply_edits(&r, composition, defaults.choices)) {
        for (int i = 0; i < composition->warnings.count; i++) /* an ignored header may be the cause */
            cairn_error_advise(error, "%s", composition->warnings.at[i]);
        return false;
    }
    cairn_warn_of_siblings(arena, composition, &defaults.layers);
    return cairn_hydra_finish(arena, composition, name, defaults.choices, error);
}

/* Plug-ins bring configs, but any file may name the plug-ins. So if a config is missing, the rest is composed without
 * it to learn which they are. */
bool cairn_composer_run(cairn_arena *arena, cairn_composer *composer, cairn_overrides overrides, int job,
                        cairn_composition *composition, cairn_error *error) {
    const cairn_config_source *source = &composer->source;
    attempt whole = {composer, overrides, job, .offered = source->offered};
    cairn_error first = {0};
    if (compose_once(arena, whole, composition, &first))
        return true;
    bool lacks = false;
    cairn_composition rest;
    attempt partial = {composer, overrides, CAIRN_OUTLINE, .lacks = &lacks};
    if (source->offer && compose_once(arena, partial, &rest, &(cairn_error){0}) && lacks)
        return source->offer(arena, &rest, &whole.offered, error) && compose_once(arena, whole, composition, error);
    cairn_error_set(error, first.status, "%s", first.message);
    return false;
}

static bool parse_single_run(cairn_arena *arena, cairn_names arguments, cairn_overrides *overrides,
                             cairn_error *error) {
    return cairn_overrides_parse(arena, arguments, overrides, error) && cairn_overrides_refuse_sweeps(overrides, error);
}

bool cairn_compose(cairn_arena *arena, const cairn_config_source *source, cairn_names arguments,
                   cairn_composition *composition, cairn_error *error) {
    cairn_composer composer = cairn_composer_start(arena, source);
    cairn_overrides overrides;
    return parse_single_run(arena, arguments, &overrides, error) &&
           cairn_composer_run(arena, &composer, overrides, CAIRN_SINGLE_RUN, composition, error);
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
    cairn_overrides asked = {0};
    if (!mark_choices(arena, &search, composition, &asked, error))
        return false;
    if (!asked.count)
        return true;
    cairn_composer composer = cairn_composer_start(arena, source);
    if (source->offer && !source->offer(arena, composition, &composer.source.offered, error))
        return false;
    composer.source.offer = NULL;
    add_offered(arena, composer.source.offered, &search, &composer.files);
    choose_saved_components(arena, &search, composition->root, &fresh.overrides);
    int first = fresh.overrides.count;
    for (int i = 0; i < asked.count; i++)
        CAIRN_PUSH(arena, &fresh.overrides, asked.at[i]);
    bool ok = cairn_composer_run(arena, &composer, fresh.overrides, CAIRN_SINGLE_RUN, &fresh, error);
    for (int i = first; ok && i < fresh.overrides.count; i++)
        ok = replace_node(arena, &fresh.overrides.at[i], &fresh, composition->root, choices, error);
    return ok;
}

static void rename_former_key(cairn_arena *arena, cairn_config *saved, const char *former, const char *key) {
    const cairn_config *value = cairn_config_remove(saved, former);
    if (value)
        cairn_config_set(arena, saved, key, cairn_config_copy(arena, value));
}

/* It comes before the choices, which may be among the plug-ins' components. */
static void take_named_plugins(cairn_arena *arena, cairn_composition *composition) {
    composition->saved_plugins = true;
    for (int i = 0; i < composition->overrides.count; i++) {
        const cairn_override *override = &composition->overrides.at[i];
        bool sets = override->action == CAIRN_OVERRIDE_CHANGE || override->action == CAIRN_OVERRIDE_FORCE;
        if (sets && !override->extends && !override->package && !strcmp(override->key, CAIRN_PLUGINS_KEY)) {
            cairn_config_put(arena, composition->root, CAIRN_PLUGINS_KEY, cairn_config_copy(arena, override->value));
            composition->saved_plugins = false;
        }
    }
}

bool cairn_recompose(cairn_arena *arena, const cairn_config_source *source, const cairn_config *saved,
                     cairn_names arguments, cairn_composition *composition, cairn_error *error) {
    if (saved->kind != CAIRN_CONFIG_MAP)
        return cairn_refuse_at(error, saved->origin, "a config must be a map, not %s", cairn_config_kind_name(saved));
    *composition = (cairn_composition){.root = cairn_config_copy(arena, saved), .job = CAIRN_SINGLE_RUN};
    rename_former_key(arena, composition->root, "predict.colour", "predict.picture");
    timespec_get(&composition->now, TIME_UTC);
    cairn_config *choices = cairn_config_new(arena, CAIRN_CONFIG_MAP, saved->origin);
    cairn_resolver r = cairn_composition_resolver(arena, composition, error);
    if (!parse_single_run(arena, arguments, &composition->overrides, error))
        return false;
    take_named_plugins(arena, composition);
    return replace_chosen_nodes(arena, source, composition, choices, error) && apply_edits(&r, composition, choices) &&
           cairn_hydra_finish(arena, composition, primary_name(source), choices, error);
}
