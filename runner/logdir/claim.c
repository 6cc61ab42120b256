#include "runner/logdir/claim.h"

#include "runner/config/text.h"
#include "runner/logdir/lock.h"
#include "runner/logdir/logdir.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool cairn_place_compose(cairn_arena *arena, const cairn_composition *composition, const char *key, cairn_place *place,
                         cairn_error *error) {
    enum { EVERY_FIELD_OF_A_DATE = ((400 * 24 + 13) * 60 + 1) * 60 + 1 };
    cairn_composition later = *composition;
    later.now.tv_sec += EVERY_FIELD_OF_A_DATE;
    later.now.tv_nsec = later.now.tv_nsec < 1000 ? 1000 : 0;
    return cairn_composition_folder(arena, composition, key, &place->wanted, error) &&
           cairn_composition_folder(arena, &later, key, &place->wanted_later, error);
}

/* A place, in the terms that both of its forms share. */
typedef struct {
    const char *parent, *name;
    const char *stem; /* the path, without #N */
} spot;

static spot spot_of(cairn_arena *arena, const cairn_place *place) {
    if (!place->wanted)
        return (spot){place->parent, place->name, cairn_logdir_join(arena, place->parent, place->name)};
    char *stem = cairn_arena_printf(arena, "%s", place->wanted);
    for (size_t length = strlen(stem); length > 1 && stem[length - 1] == '/';)
        stem[--length] = '\0';
    return (spot){dirname(cairn_arena_printf(arena, "%s", stem)), basename(cairn_arena_printf(arena, "%s", stem)),
                  stem};
}

static bool exists(const char *path) {
    return !lstat(path, &(struct stat){0});
}

bool cairn_place_check(cairn_arena *arena, const cairn_place *place, cairn_error *error) {
    spot at = spot_of(arena, place);
    char *nearest = cairn_arena_printf(arena, "%s", place->wanted && cairn_is_folder(at.stem) ? at.stem : at.parent);
    while (!exists(nearest) && strcmp(nearest, "."))
        nearest = dirname(nearest);
    if (!cairn_is_folder(nearest))
        return cairn_refuse(error, "the results cannot go to %s: %s is not a folder", at.stem, nearest);
    return !access(nearest, W_OK | X_OK) ||
           cairn_refuse(error, "the results cannot go to %s: %s: %s", at.stem, nearest, strerror(errno));
}

static bool write_files(cairn_arena *arena, const char *folder, const cairn_first_file *files, cairn_error *error) {
    for (const cairn_first_file *file = files; file->name; file++)
        if (!cairn_write_file(cairn_logdir_join(arena, folder, file->name), file->text, strlen(file->text), error))
            return false;
    return true;
}

static bool is_taken(cairn_arena *arena, const char *folder, cairn_names needed) {
    static const char *const marks[] = {"config.yaml", "run.json", "metrics.jsonl", "train.log",  "checkpoints",
                                        "best.h5",     "pictures", "sweep.json",    "summary.csv"};
    for (int i = 0; i < CAIRN_COUNT(marks) + needed.count; i++)
        if (exists(cairn_logdir_join(arena, folder,
                                     i < CAIRN_COUNT(marks) ? marks[i] : needed.at[i - CAIRN_COUNT(marks)])))
            return true;
    return false;
}

/* Such a folder may be the working directory or a mount point, so nothing can be renamed to it. */
static cairn_lock *lock_if_vacant(cairn_arena *arena, const char *folder, cairn_names needed, cairn_error *error) {
    if (is_taken(arena, folder, needed))
        return NULL;
    cairn_error reason = {0};
    cairn_lock *lock = cairn_lock_folder(folder, &reason);
    if (reason.status == CAIRN_FAILED)
        *error = reason;
    if (!lock || !is_taken(arena, folder, needed))
        return lock;
    cairn_lock_release(lock);
    return NULL;
}

static const char *make_draft(cairn_arena *arena, const char *parent, cairn_error *error) {
    for (int attempt = 0;; attempt++) {
        const char *draft = cairn_arena_printf(arena, "%s/.%d-%d.draft", parent, getpid(), attempt);
        if (!mkdir(draft, 0777))
            return draft;
        if (errno != EEXIST) {
            cairn_error_set(error, CAIRN_FAILED, "cannot make a folder in %s: %s", parent, strerror(errno));
            return NULL;
        }
    }
}

static void discard_draft(cairn_arena *arena, const char *draft, const cairn_first_file *files) {
    for (const cairn_first_file *file = files; file->name; file++)
        unlink(cairn_logdir_join(arena, draft, file->name));
    unlink(cairn_logdir_join(arena, draft, ".lock"));
    rmdir(draft);
}

/* A rename never replaces a folder that has files in it, on any file system, and every claimed one has. */
static const char *publish(cairn_arena *arena, const char *draft, const spot *at, bool wanted, cairn_error *error) {
    if (wanted && !exists(at->stem) && !rename(draft, at->stem))
        return at->stem;
    cairn_names taken;
    if (!cairn_list_folder(arena, at->parent, &taken, error))
        return NULL;
    const char *prefix = cairn_arena_printf(arena, "%s#", at->name);
    int64_t next = wanted;
    for (int i = 0; i < taken.count; i++) {
        int64_t number = cairn_logdir_number(taken.at[i], prefix, "");
        next = number >= next ? number + 1 : next;
    }
    for (;; next++) {
        const char *path = cairn_arena_printf(arena, "%s#%" PRId64, at->stem, next);
        if (!rename(draft, path))
            return path;
        int reason = errno;
        if (!exists(path)) {
            cairn_error_set(error, CAIRN_FAILED, "cannot make the folder %s: %s", path, strerror(reason));
            return NULL;
        }
    }
}

static const char *claim_new(cairn_arena *arena, const spot *at, bool wanted, const cairn_first_file *files,
                             cairn_lock **lock, cairn_error *error) {
    const char *draft = cairn_make_folders(at->parent, error) ? make_draft(arena, at->parent, error) : NULL;
    if (!draft)
        return NULL;
    *lock = cairn_lock_folder(draft, error);
    const char *path =
        *lock && write_files(arena, draft, files, error) ? publish(arena, draft, at, wanted, error) : NULL;
    if (!path)
        discard_draft(arena, draft, files);
    else if (wanted && path != at->stem)
        fprintf(stderr, "warning: %s is taken, so the results go to %s\n", at->stem, path);
    return path;
}

const char *cairn_claim(cairn_arena *arena, const cairn_place *place, const cairn_first_file *files, cairn_names needed,
                        cairn_lock **lock, cairn_error *error) {
    spot at = spot_of(arena, place);
    *lock = NULL;
    if (place->wanted && cairn_is_folder(at.stem)) {
        *lock = lock_if_vacant(arena, at.stem, needed, error);
        if (*lock)
            return write_files(arena, at.stem, files, error) ? at.stem : NULL;
        if (!strcmp(at.name, ".") || !strcmp(at.name, "..") || !strcmp(at.name, "/"))
            cairn_error_set(error, CAIRN_REFUSED,
                            "the folder %s has files that the results would replace or mix with\n"
                            "  name another, or continue a run there with `run resume %s`",
                            at.stem, at.stem);
        if (error->status != CAIRN_OK)
            return NULL;
    }
    return claim_new(arena, &at, place->wanted != NULL, files, lock, error);
}

/* The path as a pattern for glob, with * for each name in it that depends on the time. */
static const char *pattern_of(cairn_arena *arena, const char *path, const char *later) {
    char *rest = cairn_arena_printf(arena, "%s", path), *later_rest = cairn_arena_printf(arena, "%s", later);
    cairn_text pattern = {0};
    while (rest) {
        const char *name = strsep(&rest, "/"), *later_name = strsep(&later_rest, "/");
        bool varies = later_name && strcmp(name, later_name);
        cairn_text_add(arena, &pattern, varies ? "*" : cairn_text_escape(arena, name, "*?[\\", "\\"));
        cairn_text_add(arena, &pattern, rest ? "/" : "");
    }
    return cairn_text_take(&pattern);
}

bool cairn_claimed(cairn_arena *arena, const cairn_place *place, cairn_names *folders, cairn_error *error) {
    if (!place->wanted)
        return cairn_logdir_list(arena, place->parent, folders, error);
    const char *stem = spot_of(arena, place).stem;
    const char *pattern = pattern_of(arena, stem, place->wanted_later ? place->wanted_later : stem);
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    glob(cairn_arena_printf(arena, "%s#[0-9]*", pattern), GLOB_APPEND, NULL, &found);
    cairn_names paths = {0};
    for (size_t i = 0; i < found.gl_pathc; i++)
        CAIRN_PUSH(arena, &paths, cairn_arena_printf(arena, "%s", found.gl_pathv[i]));
    globfree(&found);
    *folders = cairn_logdir_newest_first(arena, cairn_sorted_set(paths));
    return true;
}
