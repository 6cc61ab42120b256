#include "runner/logdir/logdir.h"

#include "core/order.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int64_t cairn_logdir_number(const char *name, const char *prefix, const char *suffix) {
    if (strncmp(name, prefix, strlen(prefix)))
        return -1;
    const char *digits = name + strlen(prefix);
    size_t length = strspn(digits, "0123456789");
    return length && length <= 18 && !strcmp(digits + length, suffix) ? strtoll(digits, NULL, 10) : -1;
}

const char *cairn_logdir_join(cairn_arena *arena, const char *folder, const char *name) {
    return cairn_arena_printf(arena, "%s%s%s", folder, cairn_has_suffix(folder, "/") ? "" : "/", name);
}

static bool has_file(const char *folder, const char *name) {
    cairn_arena arena = {0};
    bool found = cairn_is_file(cairn_logdir_join(&arena, folder, name));
    cairn_arena_free(&arena);
    return found;
}

bool cairn_is_logdir(const char *path) {
    return has_file(path, "config.yaml");
}

bool cairn_is_sweep(const char *path) {
    return has_file(path, "sweep.json");
}

typedef struct {
    const char *path;
    double written;
} dated_logdir;

/* A run that was killed at its very start has only the file that it was made with, and so has such a sweep. */
static double time_written(cairn_arena *arena, const char *folder) {
    static const char *const files[] = {"run.json", "summary.csv", "config.yaml", "sweep.json"};
    struct stat status;
    for (int i = 0; i < CAIRN_COUNT(files); i++)
        if (!stat(cairn_logdir_join(arena, folder, files[i]), &status))
            return (double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec;
    return 0;
}

static int newest_first(const void *first, const void *second) {
    const dated_logdir *a = first, *b = second;
    return a->written == b->written ? cairn_counting_order(b->path, a->path) : a->written < b->written ? 1 : -1;
}

cairn_names cairn_logdir_newest_first(cairn_arena *arena, cairn_names paths) {
    dated_logdir *dated = CAIRN_NEW(arena, dated_logdir, paths.count + 1);
    for (int i = 0; i < paths.count; i++)
        dated[i] = (dated_logdir){paths.at[i], time_written(arena, paths.at[i])};
    qsort(dated, (size_t)paths.count, sizeof *dated, newest_first);
    cairn_names logdirs = {0};
    for (int i = 0; i < paths.count; i++)
        if (cairn_is_logdir(dated[i].path) || cairn_is_sweep(dated[i].path))
            CAIRN_PUSH(arena, &logdirs, dated[i].path);
    return logdirs;
}

bool cairn_logdir_list(cairn_arena *arena, const char *parent, cairn_names *logdirs, cairn_error *error) {
    cairn_names paths = {0};
    if (cairn_is_folder(parent) && !cairn_list_folder(arena, parent, &paths, error))
        return false;
    for (int i = 0; i < paths.count; i++)
        paths.at[i] = cairn_logdir_join(arena, parent, paths.at[i]);
    *logdirs = cairn_logdir_newest_first(arena, paths);
    return true;
}

const char *cairn_logdir_config(cairn_arena *arena, const char *logdir) {
    return cairn_logdir_join(arena, logdir, "config.yaml");
}

const char *cairn_logdir_best(cairn_arena *arena, const char *logdir) {
    return cairn_logdir_join(arena, logdir, "best.h5");
}

const char *cairn_logdir_checkpoint(cairn_arena *arena, const char *logdir, int64_t step) {
    return cairn_logdir_join(arena, logdir, cairn_arena_printf(arena, "checkpoints/step-%08" PRId64 ".h5", step));
}

static int rising(const void *first, const void *second) {
    int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

bool cairn_logdir_steps(cairn_arena *arena, const char *logdir, cairn_steps *steps, cairn_error *error) {
    const char *folder = cairn_logdir_join(arena, logdir, "checkpoints");
    cairn_names names = {0};
    if (cairn_is_folder(folder) && !cairn_list_folder(arena, folder, &names, error))
        return false;
    *steps = (cairn_steps){0};
    for (int i = 0; i < names.count; i++) {
        int64_t step = cairn_logdir_number(names.at[i], "step-", ".h5");
        if (step >= 0 && cairn_has_suffix(cairn_logdir_checkpoint(arena, logdir, step), names.at[i]))
            CAIRN_PUSH(arena, steps, step);
    }
    if (steps->count)
        qsort(steps->at, (size_t)steps->count, sizeof *steps->at, rising);
    return true;
}

void cairn_logdir_remove_drafts(const char *logdir) {
    cairn_arena arena = {0};
    unlink(cairn_draft_path(&arena, cairn_logdir_best(&arena, logdir)));
    DIR *folder = opendir(cairn_logdir_join(&arena, logdir, "checkpoints"));
    cairn_arena_free(&arena);
    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));)
        if (cairn_logdir_number(entry->d_name, ".step-", ".h5.draft") >= 0)
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}

bool cairn_logdir_prune(const char *logdir, int keep, cairn_error *error) {
    cairn_arena arena = {0};
    cairn_steps steps;
    bool ok = cairn_logdir_steps(&arena, logdir, &steps, error);
    for (int i = 0; ok && i < steps.count; i++) {
        if (!keep || steps.count - i <= keep)
            break;
        const char *path = cairn_logdir_checkpoint(&arena, logdir, steps.at[i]);
        ok = !unlink(path) || errno == ENOENT || cairn_fail(error, "cannot remove %s: %s", path, strerror(errno));
    }
    cairn_arena_free(&arena);
    return ok;
}
