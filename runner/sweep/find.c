#include "runner/sweep/find.h"

#include "core/order.h"
#include "runner/logdir/logdir.h"

#include <stdlib.h>
#include <string.h>

/* Enough for Hydra's outputs/DATE/TIME under a folder of projects. */
enum { MAX_DEPTH = 4 };

/* A folder of configs may have a config.yaml too. */
static bool is_run(cairn_arena *arena, const char *folder) {
    return cairn_is_logdir(folder) && (cairn_is_file(cairn_logdir_join(arena, folder, "run.json")) ||
                                       cairn_is_file(cairn_logdir_join(arena, folder, "overrides.yaml")));
}

/* `prefix` goes before the names of what lies in the folder: it is empty, or ends in a slash. */
static bool add_folder(cairn_table *table, const char *folder, const char *prefix, int depth, cairn_error *error) {
    cairn_arena *arena = table->arena;
    if (cairn_is_sweep(folder)) {
        cairn_sweep *sweep = CAIRN_NEW(arena, cairn_sweep, 1);
        sweep->arena = arena;
        if (!cairn_sweep_read(sweep, folder, error))
            return false;
        cairn_table_add_sweep(table, prefix, sweep);
        return true;
    }
    if (is_run(arena, folder)) {
        cairn_table_add_run(
            table, *prefix ? cairn_arena_printf(arena, "%.*s", (int)strlen(prefix) - 1, prefix) : folder, folder);
        return true;
    }
    cairn_names names = {0};
    if (depth < MAX_DEPTH && !cairn_list_folder(arena, folder, &names, error))
        return false;
    if (names.count)
        qsort(names.at, (size_t)names.count, sizeof *names.at, cairn_by_counting_order);
    for (int i = 0; i < names.count; i++) {
        const char *path = cairn_logdir_join(arena, folder, names.at[i]);
        cairn_error reason = {0};
        if (cairn_is_folder(path) &&
            !add_folder(table, path, cairn_arena_printf(arena, "%s%s/", prefix, names.at[i]), depth + 1, &reason))
            fprintf(stderr, "warning: %s\n", reason.message);
    }
    return true;
}

bool cairn_find_runs(cairn_table *table, cairn_names folders, cairn_error *error) {
    if (!folders.count && cairn_is_folder("logs") && !add_folder(table, "logs", "", 0, error))
        return false;
    for (int i = 0; i < folders.count; i++) {
        const char *folder = folders.at[i];
        if (!cairn_is_folder(folder))
            return cairn_refuse(error, "%s is not a folder\n  name a logdir, a sweep, or a folder of them", folder);
        if (!add_folder(table, folder, folders.count > 1 ? cairn_logdir_join(table->arena, folder, "") : "", 0, error))
            return false;
    }
    cairn_table_fill(table);
    return true;
}
