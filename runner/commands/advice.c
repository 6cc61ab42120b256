#include "runner/commands/advice.h"

#include "runner/experiment/sections.h"
#include "runner/logdir/logdir.h"

#include <libgen.h>
#include <string.h>

const char *cairn_group_of_component(const char *name) {
    for (const cairn_listed_group *group = cairn_listed_groups; cairn_listed_name(group); group++)
        if (group->registry && cairn_registry_find(group->registry, name))
            return group->registry->group;
    return NULL;
}

static const char *advice_on_path(const char *word) {
    if (cairn_is_logdir(word))
        return "`run resume LOGDIR` continues a run, and `-cp LOGDIR -cn config` takes its config";
    if (cairn_has_suffix(word, ".yaml") || cairn_has_suffix(word, ".yml"))
        return "-cp DIR -cn NAME composes DIR/NAME.yaml, and -cd DIR experiment=NAME adds DIR/experiment/NAME.yaml";
    return cairn_is_folder(word) ? "a folder of data is given as dataset=NAME dataset.root=DIR" : NULL;
}

static bool advise_component(const char *word, cairn_error *error) {
    const char *group = cairn_group_of_component(word);
    if (group)
        cairn_error_advise(error, "did you mean %s=%s?", group, word);
    return group;
}

bool cairn_check_override_words(cairn_names words, cairn_error *error) {
    for (int i = 0; i < words.count; i++) {
        const char *word = words.at[i];
        if (strpbrk(word, "=~") || !(cairn_group_of_component(word) || advice_on_path(word)))
            continue;
        cairn_error_set(error, CAIRN_REFUSED,
                        "argument %s: an override is key=value, with no spaces around the =", word);
        if (!advise_component(word, error))
            cairn_error_advise(error, "%s", advice_on_path(word));
        return false;
    }
    return true;
}

static const char *newest_starting_with(cairn_arena *arena, const char *folder, const char *start) {
    cairn_names runs = {0};
    cairn_logdir_list(arena, folder, &runs, &(cairn_error){0});
    for (int i = 0; i < runs.count; i++)
        if (!strncmp(strrchr(runs.at[i], '/') + 1, start, strlen(start)))
            return runs.at[i];
    return NULL;
}

const char *cairn_likely_run(cairn_arena *arena, const char *path) {
    const char *folder = dirname(cairn_arena_printf(arena, "%s", path));
    const char *name = basename(cairn_arena_printf(arena, "%s", path));
    if (cairn_is_folder(path))
        return !strcmp(name, "checkpoints") && cairn_is_logdir(folder) ? folder : newest_starting_with(arena, path, "");
    if (cairn_is_file(path))
        return !strcmp(name, "config.yaml") ? folder : NULL;
    const char *beside = newest_starting_with(arena, folder, name);
    return beside ? beside : newest_starting_with(arena, "logs", name);
}

bool cairn_refuse_path(cairn_arena *arena, const char *path, const char *reason, cairn_error *error) {
    cairn_error_set(error, CAIRN_REFUSED, "%s %s", path, reason);
    const char *run = cairn_likely_run(arena, path);
    if (run)
        cairn_error_advise(error, "did you mean '%s'?", run);
    else if (!cairn_is_folder(path))
        advise_component(path, error);
    return false;
}
