/* The holder locks the folder's .lock, writes who it is into it, and keeps touching it. The kernel's lock is that of an
 * open file description, which unlike flock's can be tested without being taken. Where it is missing or may not reach
 * the holder, a holder on this machine is looked up in /proc, and one elsewhere is watched for its next touch. */
#include "runner/logdir/lock.h"

#include "core/clock.h"
#include "core/files.h"
#include "core/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <semaphore.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TOUCH_SECONDS = 2, MAX_CLOCK_SKEW_SECONDS = 300, MAX_TURN_SECONDS = 5, POLL_MICROSECONDS = 50000 };

/* "process 12 on node3", then a line each for its kernel, its process namespace, and its /proc link to the file. It is
 * empty once the lock is released. */
typedef struct {
    char text[HOST_NAME_MAX + 192];
    double touched;
} record;

struct cairn_lock {
    cairn_arena arena;
    int file;
    record own;
    bool touching;
    pthread_t thread;
    sem_t released;
};

static const char *lock_path(cairn_arena *arena, const char *folder) {
    return cairn_arena_printf(arena, "%s/.lock", folder);
}

static record record_in(int file) {
    record found = {0};
    struct stat status;
    if (!fstat(file, &status) && pread(file, found.text, sizeof found.text - 1, 0) > 0)
        found.touched = (double)status.st_mtime;
    return found;
}

/* NFS shows another machine's changes only to a new open. */
static record record_at(const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return (record){0};
    record found = record_in(file);
    close(file);
    return found;
}

static record own_record(int file) {
    record boot = record_at("/proc/sys/kernel/random/boot_id"), own = {0};
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    struct stat space = {0};
    stat("/proc/self/ns/pid", &space);
    snprintf(own.text, sizeof own.text, "process %d on %s\n%.36s\n%ju\n/proc/%d/fd/%d\n", getpid(), host,
             *boot.text ? boot.text : "unknown", (uintmax_t)space.st_ino, getpid(), file);
    return own;
}

static const char *holder_in(cairn_arena *arena, const record *holder) {
    int length = (int)strcspn(holder->text, "\n");
    return length ? cairn_arena_printf(arena, "%.*s", length, holder->text) : "another process";
}

const char *cairn_lock_holder(cairn_arena *arena, const char *folder) {
    record holder = record_at(lock_path(arena, folder));
    return holder_in(arena, &holder);
}

typedef struct {
    char kernel[40], space[24], link[48];
} whereabouts;

static bool locate(const record *holder, whereabouts *place) {
    return sscanf(holder->text, "%*[^\n] %39s %23s %47s", place->kernel, place->space, place->link) == 3;
}

/* What this machine can tell of a holder that no lock of the kernel speaks for. */
static cairn_lock_state look_up(const record *holder, const char *path, bool has_locks) {
    record own = own_record(0);
    whereabouts there, here;
    if (!locate(holder, &there))
        return CAIRN_LOCK_FREE;
    if (!locate(&own, &here) || strcmp(there.kernel, here.kernel))
        return CAIRN_LOCK_UNKNOWN;
    if (has_locks)
        return CAIRN_LOCK_FREE;
    if (strcmp(there.space, here.space) || (access(there.link, F_OK) && errno == EACCES))
        return CAIRN_LOCK_UNKNOWN;
    return cairn_same_file(there.link, path) ? CAIRN_LOCK_HELD : CAIRN_LOCK_FREE;
}

static double age(const record *holder) {
    return (double)time(NULL) - holder->touched;
}

/* The time in the file comes from another machine's clock, so only a great age is taken at its word. */
static bool shows_life(const record *holder, const char *path) {
    if (age(holder) > MAX_CLOCK_SKEW_SECONDS)
        return false;
    cairn_arena arena = {0};
    fprintf(stderr, "waiting up to %d s to see whether %s still holds %s\n", CAIRN_LEASE_SECONDS,
            holder_in(&arena, holder), path);
    cairn_arena_free(&arena);
    for (double end = cairn_seconds() + CAIRN_LEASE_SECONDS; cairn_seconds() < end; usleep(POLL_MICROSECONDS)) {
        record now = record_at(path);
        if (!*now.text || now.touched != holder->touched)
            return *now.text;
    }
    return false;
}

static bool write_record(const cairn_lock *lock) {
    return !ftruncate(lock->file, 0) && dprintf(lock->file, "%s", lock->own.text) > 0 && !fsync(lock->file);
}

/* Making a folder is atomic on every file system. One that stays was left by a process killed in its turn. */
static void await_turn(const char *turn) {
    double end = cairn_seconds() + MAX_TURN_SECONDS;
    while (mkdir(turn, 0777) && errno == EEXIST && cairn_seconds() < end)
        usleep(POLL_MICROSECONDS);
}

static bool refuse(cairn_lock *lock, const char *folder, cairn_error *error) {
    return cairn_refuse(error, "%s is in use by %s\n  stop that run first, or wait for it to end", folder,
                        cairn_lock_holder(&lock->arena, folder));
}

static bool cannot_write(const char *folder, cairn_error *error) {
    return cairn_fail(error, "cannot write in %s: %s", folder, strerror(errno));
}

/* Of several processes that found the same holder dead, only the first succeeds. */
static bool replace(cairn_lock *lock, const char *folder, const record *dead, cairn_error *error) {
    record now = record_at(lock_path(&lock->arena, folder));
    if (*now.text && strcmp(now.text, dead->text))
        return refuse(lock, folder, error);
    return write_record(lock) || cannot_write(folder, error);
}

static bool take(cairn_lock *lock, const char *folder, cairn_error *error) {
    const char *path = lock_path(&lock->arena, folder), *turn = cairn_arena_printf(&lock->arena, "%s.turn", path);
    bool has_locks = !fcntl(lock->file, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
    if (!has_locks && (errno == EAGAIN || errno == EACCES))
        return refuse(lock, folder, error);
    record holder = record_at(path);
    cairn_lock_state state = look_up(&holder, path, has_locks);
    if (state == CAIRN_LOCK_HELD || (state == CAIRN_LOCK_UNKNOWN && shows_life(&holder, path)))
        return refuse(lock, folder, error);
    if (!has_locks)
        await_turn(turn);
    bool ok = replace(lock, folder, &holder, error);
    rmdir(turn);
    return ok;
}

static void *keep_touching(void *untyped) {
    cairn_lock *lock = untyped;
    for (;;) {
        struct timespec next;
        clock_gettime(CLOCK_MONOTONIC, &next);
        next.tv_sec += TOUCH_SECONDS;
        if (!sem_clockwait(&lock->released, CLOCK_MONOTONIC, &next))
            return NULL;
        futimens(lock->file, NULL);
    }
}

static bool start_touching(cairn_lock *lock, const char *folder, cairn_error *error) {
    int reason = cairn_thread_start(&lock->thread, keep_touching, lock);
    lock->touching = !reason;
    return !reason || cairn_fail(error, "cannot start the thread that holds %s: %s", folder, strerror(reason));
}

cairn_lock *cairn_lock_folder(const char *folder, cairn_error *error) {
    cairn_arena arena = {0};
    cairn_lock *lock = CAIRN_NEW(&arena, cairn_lock, 1);
    lock->arena = arena;
    sem_init(&lock->released, 0, 0);
    lock->file = open(lock_path(&lock->arena, folder), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock->file < 0) {
        cannot_write(folder, error);
    } else {
        lock->own = own_record(lock->file);
        if (take(lock, folder, error) && start_touching(lock, folder, error))
            return lock;
    }
    cairn_lock_release(lock);
    return NULL;
}

bool cairn_lock_check(const cairn_lock *lock, const char *folder, cairn_error *error) {
    record now = record_in(lock->file);
    if (!strcmp(now.text, lock->own.text))
        return true;
    cairn_arena arena = {0};
    cairn_error_set(error, CAIRN_FAILED, "%s was taken over by %s while this one gave no sign of life", folder,
                    holder_in(&arena, &now));
    cairn_arena_free(&arena);
    return false;
}

void cairn_lock_release(cairn_lock *lock) {
    if (!lock)
        return;
    if (lock->touching) {
        sem_post(&lock->released);
        pthread_join(lock->thread, NULL);
        if (cairn_lock_check(lock, "", &(cairn_error){0}))
            (void)!ftruncate(lock->file, 0); /* a record that stays only makes the next holder look */
    }
    if (lock->file >= 0)
        close(lock->file);
    sem_destroy(&lock->released);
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

static cairn_lock_state test(const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return errno == ENOENT ? CAIRN_LOCK_FREE : CAIRN_LOCK_UNKNOWN;
    struct flock taken = {.l_type = F_RDLCK};
    bool has_locks = !fcntl(file, F_OFD_GETLK, &taken);
    record holder = record_in(file);
    close(file);
    cairn_lock_state state = has_locks && taken.l_type != F_UNLCK ? CAIRN_LOCK_HELD : look_up(&holder, path, has_locks);
    if (state != CAIRN_LOCK_UNKNOWN)
        return state;
    return age(&holder) < CAIRN_LEASE_SECONDS ? CAIRN_LOCK_HELD : CAIRN_LOCK_FREE;
}

cairn_lock_state cairn_lock_test(const char *folder) {
    cairn_arena arena = {0};
    cairn_lock_state state = test(lock_path(&arena, folder));
    cairn_arena_free(&arena);
    return state;
}
