/* The lock around libhdf5, its errors, and the life of a file. */
#include "formats/hdf5_call.h"

#include "formats/seal.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Calls are served in the order of their arrival. A plain mutex would let a save, which comes straight back for its
 * next tensor, keep a loader waiting until its last. */
static struct {
    pthread_mutex_t mutex;
    pthread_cond_t moved;
    uint64_t tickets, serving;
} queue = {.mutex = PTHREAD_MUTEX_INITIALIZER, .moved = PTHREAD_COND_INITIALIZER};

static void await_turn(void) {
    pthread_mutex_lock(&queue.mutex);
    for (uint64_t ticket = queue.tickets++; ticket != queue.serving;)
        pthread_cond_wait(&queue.moved, &queue.mutex);
    pthread_mutex_unlock(&queue.mutex);
}

static void end_turn(void) {
    pthread_mutex_lock(&queue.mutex);
    queue.serving++;
    pthread_cond_broadcast(&queue.moved);
    pthread_mutex_unlock(&queue.mutex);
}

static struct {
    hid_t held[16];
    int held_count;
    char reason[256]; /* of the library's first failure in this call */
} call;

/* The library describes a failed system call at length, with its errno in the text. */
static herr_t note_reason(unsigned depth, const H5E_error2_t *entry, void *unused) {
    (void)depth, (void)unused;
    if (call.reason[0] || !entry->desc)
        return 0;
    const char *code = strstr(entry->desc, "errno = ");
    snprintf(call.reason, sizeof call.reason, "%s",
             code ? strerror((int)strtol(code + strlen("errno = "), NULL, 10)) : entry->desc);
    return 0;
}

static herr_t note_failure(hid_t stack, void *unused) {
    return H5Ewalk2(stack, H5E_WALK_UPWARD, note_reason, unused);
}

void cairn_hdf5_enter(void) {
    await_turn();
    call.reason[0] = '\0';
    H5dont_atexit(); /* the library's exit handler crashes on a file that a full disk kept from closing */
    H5Eset_auto2(H5E_DEFAULT, note_failure, NULL); /* a thread-safe build keeps this for each thread */
}

hid_t cairn_hdf5_hold(hid_t id) {
    assert(call.held_count < CAIRN_COUNT(call.held));
    if (id >= 0)
        call.held[call.held_count++] = id;
    return id;
}

bool cairn_hdf5_leave(bool ok, const cairn_hdf5 *file, const char *verb, const char *object, cairn_error *error) {
    while (call.held_count)
        ok = H5Idec_ref(call.held[--call.held_count]) >= 0 && ok; /* closing a dataset may write */
    if (!ok && object)
        cairn_fail(error, "cannot %s %s in %s: %s", verb, object, file->path, call.reason);
    else if (!ok)
        cairn_fail(error, "cannot %s %s: %s", verb, file->path, call.reason);
    H5Eclear2(H5E_DEFAULT);
    end_turn();
    return ok;
}

hid_t cairn_hdf5_space(cairn_shape shape) {
    hsize_t dims[CAIRN_MAX_RANK];
    for (int axis = 0; axis < shape.rank; axis++)
        dims[axis] = (hsize_t)shape.dim[axis];
    return cairn_hdf5_hold(shape.rank ? H5Screate_simple(shape.rank, dims, NULL) : H5Screate(H5S_SCALAR));
}

hid_t cairn_hdf5_select(hid_t dataset, int64_t first, int64_t count) {
    hid_t space = cairn_hdf5_hold(H5Dget_space(dataset));
    hsize_t start[H5S_MAX_RANK] = {(hsize_t)first}, counts[H5S_MAX_RANK];
    if (H5Sget_simple_extent_dims(space, counts, NULL) < 1)
        return H5I_INVALID_HID;
    counts[0] = (hsize_t)count;
    return H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, counts, NULL) < 0 ? H5I_INVALID_HID : space;
}

static cairn_hdf5 *new_file(const char *path) {
    cairn_arena arena = {0};
    cairn_hdf5 *file = CAIRN_NEW(&arena, cairn_hdf5, 1);
    file->path = cairn_arena_printf(&arena, "%s", path);
    file->id = H5I_INVALID_HID;
    file->arena = arena;
    return file;
}

/* Locks fail on many cluster file systems, and a file that is published by rename needs none. */
static hid_t unlocked_access(void) {
    hid_t access = cairn_hdf5_hold(H5Pcreate(H5P_FILE_ACCESS));
    H5Pset_file_locking(access, false, true);
    return access;
}

cairn_hdf5 *cairn_hdf5_open(const char *path, cairn_error *error) {
    if (!cairn_is_file(path)) {
        cairn_fail(error, "cannot read %s: there is no such file", path);
        return NULL;
    }
    cairn_hdf5 *file = new_file(path);
    cairn_hdf5_enter();
    file->id = H5Fopen(path, H5F_ACC_RDONLY, unlocked_access());
    if (cairn_hdf5_leave(file->id >= 0, file, "read the HDF5 file", NULL, error))
        return file;
    cairn_hdf5_close(file);
    return NULL;
}

/* The library leaks memory when it cannot write even a new file's header. */
static bool has_room_to_start(const cairn_hdf5 *file, cairn_error *error) {
    static const char header[CAIRN_SEAL_BYTES + 512];
    FILE *draft = fopen(file->draft, "wbe");
    bool written = draft && fwrite(header, sizeof header, 1, draft) == 1;
    return (draft && !fclose(draft) && written) ||
           cairn_fail(error, "cannot write %s: %s", file->path, strerror(errno));
}

static bool start_draft(cairn_hdf5 *file, cairn_error *error) {
    cairn_hdf5_enter();
    hid_t creation = cairn_hdf5_hold(H5Pcreate(H5P_FILE_CREATE)), access = unlocked_access();
    H5Pset_obj_track_times(creation, false);
    H5Pset_userblock(creation, file->sealed ? CAIRN_SEAL_BYTES : 0);
    /* Without buffers a full disk fails a write. With them it fails a close, which leaves the file open for good. */
    H5Pset_sieve_buf_size(access, 0);
    H5Pset_cache(access, 0, 0, 0, 0);
    file->id = H5Fcreate(file->draft, H5F_ACC_TRUNC, creation, access);
    return cairn_hdf5_leave(file->id >= 0, file, "write", NULL, error);
}

static cairn_hdf5 *create(const char *path, bool sealed, cairn_error *error) {
    cairn_hdf5 *file = new_file(path);
    file->sealed = sealed;
    file->draft = cairn_draft_path(&file->arena, path);
    if (has_room_to_start(file, error) && start_draft(file, error))
        return file;
    cairn_hdf5_close(file);
    return NULL;
}

cairn_hdf5 *cairn_hdf5_create(const char *path, cairn_error *error) {
    return create(path, false, error);
}

cairn_hdf5 *cairn_hdf5_create_sealed(const char *path, cairn_error *error) {
    return create(path, true, error);
}

/* A close that cannot write leaks the file's whole cache, so a draft that is being dropped writes to nowhere. */
static void abandon_writes(const cairn_hdf5 *file) {
    int *descriptor, nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nowhere < 0)
        return;
    if (H5Fget_vfd_handle(file->id, H5P_DEFAULT, (void **)&descriptor) >= 0)
        dup2(nowhere, *descriptor);
    close(nowhere);
}

bool cairn_hdf5_publish(cairn_hdf5 *file, cairn_error *error) {
    assert(file->draft);
    cairn_hdf5_enter();
    bool ok = H5Fflush(file->id, H5F_SCOPE_LOCAL) >= 0;
    if (ok) {
        cairn_hdf5_hold(file->id);
        file->id = H5I_INVALID_HID;
    }
    ok = cairn_hdf5_leave(ok, file, "write", NULL, error) &&
         (!file->sealed || cairn_seal_draft(file->draft, file->path, error)) &&
         cairn_publish(file->draft, file->path, error);
    cairn_hdf5_close(file);
    return ok;
}

void cairn_hdf5_close(cairn_hdf5 *file) {
    if (!file)
        return;
    cairn_hdf5_enter();
    if (file->draft && file->id >= 0)
        abandon_writes(file);
    cairn_hdf5_hold(file->id);
    cairn_hdf5_leave(true, file, "close", NULL, &(cairn_error){0}); /* nothing that is kept depends on it */
    if (file->draft)
        unlink(file->draft);
    cairn_arena_free(&file->arena);
}
