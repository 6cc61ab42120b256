#include "runner/plugins/plugins.h"

#include "datasets/dataset.h"
#include "models/model.h"
#include "optim/optimizer.h"
#include "optim/scheduler.h"
#include "runner/config/option.h"
#include "runner/config/print.h"
#include "runner/plugins/library.h"
#include "runner/plugins/stamp.h"
#include "tasks/plain.h"

typedef CAIRN_LIST(const cairn_library *) libraries;

/* The registries */

static const cairn_library *owner_of(libraries all, const cairn_component *component) {
    for (int i = 0; i < all.count; i++)
        for (int k = 0; k < all.at[i]->offered.count; k++)
            if (all.at[i]->offered.at[k].component == component)
                return all.at[i];
    return NULL;
}

static bool add_member(cairn_arena *lists, libraries all, cairn_offered offered, cairn_error *error) {
    cairn_registry *registry = offered.registry;
    const cairn_component *namesake = cairn_registry_find(registry, offered.component->name);
    if (namesake) {
        const cairn_library *other = owner_of(all, namesake);
        return cairn_refuse(error, "the plug-in %s has a %s named %s, and so has %s\n  give it another name",
                            owner_of(all, offered.component)->path, registry->group, offered.component->name,
                            other ? other->path : "Cairn");
    }
    int count = 0;
    while (registry->members[count])
        count++;
    const cairn_component **members = CAIRN_NEW(lists, const cairn_component *, count + 2);
    for (int i = 0; i < count; i++)
        members[i] = registry->members[i];
    members[count] = offered.component;
    registry->members = members;
    return true;
}

static bool register_only(libraries all, cairn_error *error) {
    static cairn_registry *const registries[] = {&cairn_models, &cairn_datasets, &cairn_optimizers, &cairn_schedulers};
    static const cairn_component *const *built_in[CAIRN_COUNT(registries)];
    static cairn_arena lists;
    for (int i = 0; i < CAIRN_COUNT(registries); i++) {
        if (!built_in[i])
            built_in[i] = registries[i]->members;
        registries[i]->members = built_in[i];
    }
    cairn_arena_free(&lists);
    for (int i = 0; i < all.count; i++)
        for (int k = 0; k < all.at[i]->offered.count; k++)
            if (!add_member(&lists, all, all.at[i]->offered.at[k], error))
                return false;
    return true;
}

/* The config's list */

typedef struct {
    cairn_strings plugins;
} listing;

const cairn_option cairn_plugins_options[] = {
    CAIRN_STRING_LIST(listing, plugins, "shared libraries with components of your own: plugins=[./libmine.so]"),
    {0},
};

static bool read_paths(cairn_arena *arena, const cairn_composition *composition, cairn_strings *paths,
                       cairn_error *error) {
    *paths = (cairn_strings){0};
    const cairn_config *node = cairn_config_child(composition->root, CAIRN_PLUGINS_KEY);
    if (!node || node->kind == CAIRN_CONFIG_NULL)
        return true;
    cairn_resolver r = cairn_composition_resolver(arena, composition, error);
    cairn_config *list = cairn_resolve(&r, node);
    if (list)
        list->place = node->place; /* for the key in a message */
    return list && cairn_option_store(arena, cairn_plugins_options, list, (char *)paths, error);
}

/* None is opened until all have passed, since opening one runs its code. */
static bool check_saved(cairn_arena *arena, const cairn_config *root, const cairn_strings *paths, cairn_error *error) {
    for (int i = 0; i < paths->count; i++) {
        const cairn_config *stamp = cairn_config_get(root, cairn_arena_printf(arena, CAIRN_STAMPS_KEY ".%d", i));
        if (!cairn_is_file(paths->at[i]))
            return cairn_refuse(error,
                                "the run was saved with the plug-in %s, which is not there\n"
                                "  say where it is now: plugins=[FILE]",
                                paths->at[i]);
        if (!cairn_plugin_check_saved(arena, paths->at[i], stamp ? stamp->text : NULL, error))
            return false;
    }
    return true;
}

static bool is_among(libraries all, const cairn_library *library) {
    for (int i = 0; i < all.count; i++)
        if (all.at[i] == library)
            return true;
    return false;
}

static bool load(cairn_arena *arena, const cairn_composition *composition, libraries *all, cairn_error *error) {
    cairn_strings paths;
    if (!read_paths(arena, composition, &paths, error) ||
        (composition->saved_plugins && !check_saved(arena, composition->root, &paths, error)))
        return false;
    for (int i = 0; i < paths.count; i++) {
        const cairn_library *library = cairn_library_open(paths.at[i], error);
        if (!library)
            return false;
        if (!is_among(*all, library))
            CAIRN_PUSH(arena, all, library);
    }
    return register_only(*all, error);
}

bool cairn_plugins_load(cairn_arena *arena, const cairn_composition *composition, cairn_error *error) {
    return load(arena, composition, &(libraries){0}, error);
}

bool cairn_plugins_settle(cairn_arena *arena, const cairn_composition *composition, cairn_config *to_save,
                          cairn_error *error) {
    libraries all = {0};
    if (!load(arena, composition, &all, error))
        return false;
    cairn_config_remove(to_save, CAIRN_STAMPS_KEY);
    if (!all.count)
        return true;
    cairn_origin origin = cairn_config_child(to_save, CAIRN_PLUGINS_KEY)->origin;
    cairn_config *paths = cairn_config_new(arena, CAIRN_CONFIG_LIST, origin);
    cairn_config *stamps = cairn_config_new(arena, CAIRN_CONFIG_LIST, origin);
    for (int i = 0; i < all.count; i++) {
        cairn_config_append(arena, paths, cairn_config_text(arena, all.at[i]->path, origin));
        cairn_config_append(arena, stamps, cairn_config_text(arena, all.at[i]->stamp, origin));
    }
    cairn_config_put(arena, to_save, CAIRN_PLUGINS_KEY, paths);
    cairn_config_put(arena, to_save, CAIRN_STAMPS_KEY, stamps);
    return true;
}

/* The components' configs */

static void add_override(cairn_arena *arena, cairn_config *defaults, const char *group, const char *option) {
    cairn_config *entry = cairn_config_new(arena, CAIRN_CONFIG_MAP, defaults->origin);
    cairn_config_put(arena, entry, cairn_arena_printf(arena, "override /%s", group),
                     cairn_config_text(arena, option, defaults->origin));
    cairn_config_append(arena, defaults, entry);
}

/* Like a shipped model's file, it chooses a dataset and the task's options for prediction. */
static const char *model_yaml(cairn_arena *arena, const cairn_model *model, cairn_config *node, cairn_error *error) {
    cairn_config *root = cairn_config_new(arena, CAIRN_CONFIG_MAP, node->origin);
    cairn_config *defaults =
        cairn_config_put(arena, root, "defaults", cairn_config_new(arena, CAIRN_CONFIG_LIST, node->origin));
    if (model->dataset)
        add_override(arena, defaults, "dataset", model->dataset);
    if (!cairn_is_plain(model->task))
        add_override(arena, defaults, "predict", model->task->predict.name);
    cairn_config_put(arena, root, "model", node);
    const char *yaml = cairn_config_yaml(arena, root, error);
    return yaml ? cairn_arena_printf(arena, "# @package _global_\n%s", yaml) : NULL;
}

static bool add_config(cairn_arena *arena, const char *path, cairn_offered offered, cairn_search_path *search,
                       cairn_error *error) {
    cairn_search_root root = {.group = offered.registry->group, .option = offered.component->name};
    root.folder = cairn_arena_printf(arena, "%s(%s/%s)", path, root.group, root.option);
    cairn_config *node = cairn_component_preset(arena, offered.component, (cairn_origin){root.folder, 0});
    root.text = offered.registry == &cairn_models
                    ? model_yaml(arena, (const cairn_model *)offered.component, node, error)
                    : cairn_config_yaml(arena, node, error);
    CAIRN_PUSH(arena, search, root);
    return root.text;
}

bool cairn_plugins_offer(cairn_arena *arena, const cairn_composition *composition, cairn_search_path *offered,
                         cairn_error *error) {
    libraries all = {0};
    bool ok = load(arena, composition, &all, error);
    for (int i = 0; ok && i < all.count; i++)
        for (int k = 0; ok && k < all.at[i]->offered.count; k++)
            ok = add_config(arena, all.at[i]->path, all.at[i]->offered.at[k], offered, error);
    return ok;
}
