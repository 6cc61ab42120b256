/* These are the locks of open file descriptions. Unlike flock's, they can be tested without being taken. */
#include "runner/train/lock.h"

#include "core/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

static const char *lock_path(cairn_arena *arena, const char *folder) {
    return cairn_arena_printf(arena, "%s/.lock", folder);
}

const char *cairn_lock_holder(cairn_arena *arena, const char *folder) {
    cairn_bytes text;
    bool known = cairn_read_file(arena, lock_path(arena, folder), HOST_NAME_MAX + 32, &text, &(cairn_error){0});
    return known && text.size ? text.data : "another process";
}

static bool take(cairn_arena *arena, FILE *lock, const char *folder, cairn_error *error) {
    if (fcntl(fileno(lock), F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) && (errno == EAGAIN || errno == EACCES))
        return cairn_refuse(error, "%s is in use by %s\n  stop that run first, or wait for it to end", folder,
                            cairn_lock_holder(arena, folder));
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    if (ftruncate(fileno(lock), 0) || fprintf(lock, "process %d on %s", getpid(), host) < 0 || fflush(lock))
        return cairn_fail(error, "cannot write in %s: %s", folder, strerror(errno));
    return true;
}

struct cairn_lock {
    cairn_arena arena;
    FILE *file;
};

cairn_lock *cairn_lock_folder(const char *folder, cairn_error *error) {
    cairn_arena arena = {0};
    cairn_lock *lock = CAIRN_NEW(&arena, cairn_lock, 1);
    lock->arena = arena;
    lock->file = fopen(lock_path(&lock->arena, folder), "ae");
    if (!lock->file)
        cairn_error_set(error, CAIRN_FAILED, "cannot write in %s: %s", folder, strerror(errno));
    else if (take(&lock->arena, lock->file, folder, error))
        return lock;
    cairn_lock_release(lock);
    return NULL;
}

void cairn_lock_release(cairn_lock *lock) {
    if (!lock)
        return;
    if (lock->file)
        fclose(lock->file);
    cairn_arena arena = lock->arena;
    cairn_arena_free(&arena);
}

FILE *cairn_lock_wait(const char *path, cairn_error *error) {
    FILE *lock = fopen(path, "ae");
    if (lock)
        fcntl(fileno(lock), F_OFD_SETLKW, &(struct flock){.l_type = F_WRLCK});
    else
        cairn_error_set(error, CAIRN_FAILED, "cannot write %s: %s", path, strerror(errno));
    return lock;
}

cairn_lock_state cairn_lock_test(const char *folder) {
    cairn_arena arena = {0};
    int file = open(lock_path(&arena, folder), O_RDONLY | O_CLOEXEC), reason = errno;
    cairn_arena_free(&arena);
    if (file < 0)
        return reason == ENOENT ? CAIRN_LOCK_FREE : CAIRN_LOCK_UNKNOWN;
    struct flock holder = {.l_type = F_RDLCK};
    bool answered = !fcntl(file, F_OFD_GETLK, &holder);
    close(file);
    return !answered ? CAIRN_LOCK_UNKNOWN : holder.l_type == F_UNLCK ? CAIRN_LOCK_FREE : CAIRN_LOCK_HELD;
}
