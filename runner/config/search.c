#include "runner/config/search.h"

#include "core/suggest.h"
#include "runner/config/node.h"
#include "runner/config/shipped.h"
#include "runner/config/synonyms.h"
#include "runner/config/text.h"

#include <string.h>
#include <strings.h>

#define SUFFIX ".yaml"

/* It ends the walk through a folder that links to itself. */
enum { DEEPEST_GROUP = 4 };

void cairn_search_add(cairn_arena *arena, cairn_search_path *search, const char *folder) {
    CAIRN_PUSH(arena, search, (cairn_search_root){.folder = folder});
    const char *experiments = cairn_config_join(arena, folder, '/', "experiments");
    if (search->at[0].shipped && cairn_is_folder(experiments))
        CAIRN_PUSH(arena, search, (cairn_search_root){.folder = experiments, .group = "experiment"});
}

static const char own_file_advice[] = "-cd DIR experiment=NAME adds DIR/experiment/NAME.yaml to Cairn's configs; -cp "
                                      "DIR -cn NAME takes DIR/NAME.yaml alone";

static bool add_folder(cairn_arena *arena, cairn_search_path *search, const char *flag, const char *folder,
                       cairn_error *error) {
    if (cairn_is_file(folder))
        return cairn_refuse(error, "%s %s is a file, but must be a folder\n  %s", flag, folder, own_file_advice);
    if (!cairn_is_folder(folder))
        return cairn_refuse(error, "%s %s: there is no such folder", flag, folder);
    cairn_search_add(arena, search, folder);
    return true;
}

bool cairn_search_open(cairn_arena *arena, const cairn_config_source *source, cairn_search_path *search,
                       cairn_error *error) {
    *search = (cairn_search_path){0};
    const char *configs = cairn_shipped_folder(arena, "configs");
    if (!source->path && !cairn_is_folder(configs))
        return cairn_fail(error, "Cairn's own configs are missing from %s\n  install or build it again", configs);
    if (!source->path || cairn_same_file(source->path, configs)) {
        CAIRN_PUSH(arena, search, (cairn_search_root){configs, .shipped = true});
        CAIRN_PUSH(arena, search,
                   (cairn_search_root){cairn_shipped_folder(arena, "experiments"), "experiment", .shipped = true});
    } else if (!add_folder(arena, search, "--config-path", source->path, error)) {
        return false;
    }
    return !source->dir || add_folder(arena, search, "--config-dir", source->dir, error);
}

/* Where a root would keep a group or a config, or NULL if that lies outside the root's one group. */
static const char *locate(cairn_arena *arena, const cairn_search_root *root, const char *name) {
    size_t skipped = root->group ? strlen(root->group) : 0;
    if (root->option || (root->group && !cairn_path_within(name, root->group, '/')))
        return NULL;
    return cairn_config_join(arena, root->folder, '/', name + skipped + (name[skipped] == '/'));
}

/* The length of a file's name without ".yaml", or 0 if it does not end so. */
static size_t stem_length(const char *name) {
    size_t length = strlen(name), suffix = strlen(SUFFIX);
    return length > suffix && !strcmp(name + length - suffix, SUFFIX) ? length - suffix : 0;
}

const char *cairn_search_file(cairn_arena *arena, const cairn_search_path *search, const char *config) {
    const char *name = stem_length(config) ? config : cairn_arena_printf(arena, "%s" SUFFIX, config);
    for (int i = 0; i < search->count; i++) {
        const cairn_search_root *root = &search->at[i];
        const char *path = locate(arena, root, name);
        if (path && cairn_is_file(path))
            return path;
        if (root->option && !strcasecmp(config, cairn_config_join(arena, root->group, '/', root->option)))
            return root->folder;
    }
    return NULL;
}

bool cairn_search_ships(const cairn_search_path *search, const char *file) {
    for (int i = 0; i < search->count; i++)
        if (search->at[i].shipped && cairn_path_within(file, search->at[i].folder, '/'))
            return true;
    return false;
}

const char *cairn_search_hidden(cairn_arena *arena, const cairn_search_path *search, const char *config,
                                const char *file) {
    cairn_search_path own = *search;
    for (; own.count && own.at->shipped; own.count--)
        own.at++;
    const char *hidden = cairn_search_ships(search, file) ? cairn_search_file(arena, &own, config) : NULL;
    return hidden && !cairn_same_file(hidden, file) ? hidden : NULL;
}

bool cairn_search_has_group(cairn_arena *arena, const cairn_search_path *search, const char *group) {
    for (int i = 0; i < search->count; i++) {
        const cairn_search_root *root = &search->at[i];
        const char *path = locate(arena, root, group);
        if (path && (cairn_is_folder(path) || (root->group && !strcmp(root->group, group))))
            return true;
    }
    return false;
}

/* A root need not have the group, so a folder that cannot be listed is empty. */
static cairn_names list_group(cairn_arena *arena, const cairn_search_root *root, const char *group) {
    const char *folder = locate(arena, root, group);
    cairn_names names = {0};
    if (folder)
        cairn_list_folder(arena, folder, &names, &(cairn_error){0});
    return names;
}

static void add_groups(cairn_arena *arena, const cairn_search_root *root, const char *parent, int depth,
                       cairn_names *groups) {
    if (*parent)
        CAIRN_PUSH(arena, groups, parent);
    cairn_names names = depth < DEEPEST_GROUP ? list_group(arena, root, parent) : (cairn_names){0};
    for (int i = 0; i < names.count; i++) {
        const char *group = cairn_config_join(arena, parent, '/', names.at[i]);
        if (cairn_is_folder(locate(arena, root, group)))
            add_groups(arena, root, group, depth + 1, groups);
    }
}

cairn_names cairn_search_groups(cairn_arena *arena, const cairn_search_path *search) {
    cairn_names groups = {0};
    for (int i = 0; i < search->count; i++)
        add_groups(arena, &search->at[i], search->at[i].group ? search->at[i].group : "", 0, &groups);
    return cairn_sorted_set(groups);
}

static void add_options(cairn_arena *arena, const cairn_search_root *root, const char *group, cairn_names *options) {
    if (root->option && !strcmp(root->group, group))
        CAIRN_PUSH(arena, options, root->option);
    cairn_names names = list_group(arena, root, group);
    for (int i = 0; i < names.count; i++)
        if (stem_length(names.at[i]))
            CAIRN_PUSH(arena, options, cairn_arena_printf(arena, "%.*s", (int)stem_length(names.at[i]), names.at[i]));
}

cairn_names cairn_search_options(cairn_arena *arena, const cairn_search_path *search, const char *group) {
    cairn_names options = {0};
    for (int i = 0; i < search->count; i++)
        add_options(arena, &search->at[i], group, &options);
    return cairn_sorted_set(options);
}

const char *cairn_search_spelling(cairn_arena *arena, const cairn_search_path *search, const char *group,
                                  const char *option) {
    if (cairn_search_file(arena, search, cairn_config_join(arena, group, '/', option)))
        return option;
    cairn_names shipped = {0};
    for (int i = 0; i < search->count; i++)
        if (search->at[i].shipped)
            add_options(arena, &search->at[i], group, &shipped);
    for (int i = 0; i < shipped.count; i++)
        if (!strcasecmp(shipped.at[i], option))
            return shipped.at[i];
    return option;
}

/* For a path that stands where a name belongs, as in -cn my/train.yaml and dataset=/data/kitti. */
static void advise_on_path(const char *config, cairn_error *error) {
    const char *option = strchr(config, '/');
    if (cairn_is_file(config) || (option && cairn_is_file(option + 1)))
        cairn_error_advise(error, "%s", own_file_advice);
    else if (option && cairn_is_folder(option + 1) && cairn_path_within(config, "dataset", '/'))
        cairn_error_advise(error, "a folder of data is given as dataset=NAME dataset.root=%s", option + 1);
}

static bool takes_plugins(const char *group) {
    return !strcmp(group, "model") || !strcmp(group, "dataset") || !strcmp(group, "optimizer") ||
           !strcmp(group, "scheduler");
}

void cairn_search_advise(cairn_arena *arena, const cairn_search_path *search, const char *config, cairn_error *error) {
    if (cairn_advise_synonym(config, error))
        return;
    advise_on_path(config, error);
    const char *slash = strrchr(config, '/'), *name = slash ? slash + 1 : config;
    const char *group = cairn_arena_printf(arena, "%.*s", slash ? (int)(slash - config) : 0, config);
    cairn_names options = cairn_search_options(arena, search, group);
    for (int i = 0; i < search->count; i++) {
        const char *misnamed = locate(arena, &search->at[i], cairn_arena_printf(arena, "%s.yml", config));
        if (misnamed && cairn_is_file(misnamed))
            cairn_error_advise(error, "%s is not read, as in Hydra: rename it to end in " SUFFIX, misnamed);
    }
    cairn_suggestion suggestion = {.word = name};
    for (int i = 0; i < options.count; i++)
        cairn_suggest(&suggestion, options.at[i]);
    if (suggestion.best)
        cairn_error_advise(error, "did you mean %s?", cairn_config_join(arena, group, '=', suggestion.best));
    if (options.count)
        cairn_error_advise(error, "the choices are %s", cairn_text_join(arena, options.at, options.count, ", "));
    if (!suggestion.best && takes_plugins(group))
        cairn_error_advise(error, "if it is a plug-in's, name the library: 'plugins=[./lib%s.so]'", name);
    for (int i = 0; !suggestion.best && i < search->count; i++)
        if (locate(arena, &search->at[i], config))
            cairn_error_advise(error, "looked for %s%s", locate(arena, &search->at[i], config),
                               stem_length(config) ? "" : SUFFIX);
}
