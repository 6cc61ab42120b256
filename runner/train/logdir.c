#include "runner/train/logdir.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* N of a name that is PREFIX, the digits of N, and SUFFIX; otherwise -1. */
static int64_t number_in(const char *name, const char *prefix, const char *suffix) {
    if (strncmp(name, prefix, strlen(prefix)))
        return -1;
    const char *digits = name + strlen(prefix);
    size_t length = strspn(digits, "0123456789");
    return length && length <= 18 && !strcmp(digits + length, suffix) ? strtoll(digits, NULL, 10) : -1;
}

static const char *join(cairn_arena *arena, const char *folder, const char *name) {
    return cairn_arena_printf(arena, "%s%s%s", folder, cairn_has_suffix(folder, "/") ? "" : "/", name);
}

const char *cairn_logdir_claim(cairn_arena *arena, const char *parent, const char *name, cairn_error *error) {
    cairn_names taken;
    if (!cairn_make_folders(parent, error) || !cairn_list_folder(arena, parent, &taken, error))
        return NULL;
    const char *prefix = cairn_arena_printf(arena, "%s#", name);
    int64_t next = 0;
    for (int i = 0; i < taken.count; i++) {
        int64_t number = number_in(taken.at[i], prefix, "");
        next = number >= next ? number + 1 : next;
    }
    for (;; next++) {
        const char *path = cairn_arena_printf(arena, "%s%" PRId64, join(arena, parent, prefix), next);
        if (!mkdir(path, 0777))
            return path;
        if (errno != EEXIST) {
            cairn_error_set(error, CAIRN_FAILED, "cannot make the folder %s: %s", path, strerror(errno));
            return NULL;
        }
    }
}

bool cairn_is_logdir(const char *path) {
    cairn_arena arena = {0};
    bool found = cairn_is_file(cairn_logdir_config(&arena, path));
    cairn_arena_free(&arena);
    return found;
}

typedef struct {
    const char *path;
    double written;
} dated_logdir;

static double time_written(const char *path) {
    struct stat status;
    return stat(path, &status) ? 0 : (double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec;
}

static int newest_first(const void *first, const void *second) {
    const dated_logdir *a = first, *b = second;
    return a->written == b->written ? strverscmp(b->path, a->path) : a->written < b->written ? 1 : -1;
}

bool cairn_logdir_list(cairn_arena *arena, const char *parent, cairn_names *logdirs, cairn_error *error) {
    cairn_names names = {0};
    if (cairn_is_folder(parent) && !cairn_list_folder(arena, parent, &names, error))
        return false;
    dated_logdir *dated = CAIRN_NEW(arena, dated_logdir, names.count + 1);
    for (int i = 0; i < names.count; i++) {
        const char *path = join(arena, parent, names.at[i]);
        dated[i] = (dated_logdir){path, time_written(join(arena, path, "run.json"))};
    }
    qsort(dated, (size_t)names.count, sizeof *dated, newest_first);
    *logdirs = (cairn_names){0};
    for (int i = 0; i < names.count; i++)
        if (cairn_is_logdir(dated[i].path))
            CAIRN_PUSH(arena, logdirs, dated[i].path);
    return true;
}

static bool take_lock(FILE *lock, const char *logdir, cairn_error *error) {
    if (flock(fileno(lock), LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
        char holder[HOST_NAME_MAX + 32];
        return cairn_refuse(error, "%s is in use by %s\n  stop that run first, or wait for it to end", logdir,
                            fgets(holder, sizeof holder, lock) ? holder : "another process");
    }
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    if (ftruncate(fileno(lock), 0) || fprintf(lock, "process %d on %s", getpid(), host) < 0 || fflush(lock))
        return cairn_fail(error, "cannot write in %s: %s", logdir, strerror(errno));
    return true;
}

FILE *cairn_logdir_lock(const char *logdir, cairn_error *error) {
    cairn_arena arena = {0};
    FILE *lock = fopen(join(&arena, logdir, ".lock"), "a+e");
    if (!lock)
        cairn_error_set(error, CAIRN_FAILED, "cannot write in %s: %s", logdir, strerror(errno));
    cairn_arena_free(&arena);
    if (lock && !take_lock(lock, logdir, error)) {
        fclose(lock);
        return NULL;
    }
    return lock;
}

const char *cairn_logdir_config(cairn_arena *arena, const char *logdir) {
    return join(arena, logdir, "config.yaml");
}

const char *cairn_logdir_best(cairn_arena *arena, const char *logdir) {
    return join(arena, logdir, "best.h5");
}

const char *cairn_logdir_checkpoint(cairn_arena *arena, const char *logdir, int64_t step) {
    return join(arena, logdir, cairn_arena_printf(arena, "checkpoints/step-%08" PRId64 ".h5", step));
}

static int rising(const void *first, const void *second) {
    int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

bool cairn_logdir_steps(cairn_arena *arena, const char *logdir, cairn_steps *steps, cairn_error *error) {
    const char *folder = join(arena, logdir, "checkpoints");
    cairn_names names = {0};
    if (cairn_is_folder(folder) && !cairn_list_folder(arena, folder, &names, error))
        return false;
    *steps = (cairn_steps){0};
    for (int i = 0; i < names.count; i++) {
        int64_t step = number_in(names.at[i], "step-", ".h5");
        if (step >= 0 && cairn_has_suffix(cairn_logdir_checkpoint(arena, logdir, step), names.at[i]))
            CAIRN_PUSH(arena, steps, step);
    }
    if (steps->count)
        qsort(steps->at, (size_t)steps->count, sizeof *steps->at, rising);
    return true;
}

static void remove_drafts(const char *path) {
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));)
        if (number_in(entry->d_name, ".step-", ".h5.draft") >= 0)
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
    remove_drafts(join(&arena, logdir, "checkpoints"));
    cairn_arena_free(&arena);
    return ok;
}
