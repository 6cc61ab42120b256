#include "core/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

bool cairn_is_file(const char *path) {
    struct stat status;
    return !stat(path, &status) && S_ISREG(status.st_mode);
}

bool cairn_is_folder(const char *path) {
    struct stat status;
    return !stat(path, &status) && S_ISDIR(status.st_mode);
}

bool cairn_same_file(const char *a, const char *b) {
    struct stat first, second;
    return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

char *cairn_path_stem(cairn_arena *arena, const char *path) {
    char *stem = basename(cairn_arena_printf(arena, "%s", path)), *dot = strrchr(stem, '.');
    if (dot)
        *dot = '\0';
    return stem;
}

bool cairn_has_suffix(const char *path, const char *suffix) {
    size_t length = strlen(path), suffix_length = strlen(suffix);
    return length >= suffix_length && !strcasecmp(path + length - suffix_length, suffix);
}

bool cairn_file_size(const char *path, size_t *size, cairn_error *error) {
    struct stat status;
    if (stat(path, &status))
        return cairn_fail(error, "cannot read %s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return cairn_fail(error, "cannot read %s: it is not a regular file", path);
    *size = (size_t)status.st_size;
    return true;
}

bool cairn_read_file(cairn_arena *arena, const char *path, size_t limit, cairn_bytes *bytes, cairn_error *error) {
    size_t size;
    if (!cairn_file_size(path, &size, error))
        return false;
    if (size > limit)
        return cairn_fail(error, "%s has %zu bytes; the limit is %zu", path, size, limit);
    *bytes = (cairn_bytes){cairn_arena_buffer(arena, size + 1, error), size};
    if (!bytes->data)
        return false;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return cairn_fail(error, "cannot read %s: %s", path, strerror(errno));
    bool ok = fread(bytes->data, 1, size, file) == size ||
              cairn_fail(error, "cannot read %s: %s", path, ferror(file) ? strerror(errno) : "it ended early");
    fclose(file);
    return ok;
}

static int by_name(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

cairn_names cairn_sorted_set(cairn_names names) {
    if (!names.count)
        return names;
    qsort(names.at, (size_t)names.count, sizeof *names.at, by_name);
    int kept = 1;
    for (int i = 1; i < names.count; i++)
        if (strcmp(names.at[i], names.at[kept - 1]))
            names.at[kept++] = names.at[i];
    names.count = kept;
    return names;
}

bool cairn_list_folder(cairn_arena *arena, const char *path, cairn_names *names, cairn_error *error) {
    *names = (cairn_names){0};
    DIR *folder = opendir(path);
    if (!folder)
        return cairn_fail(error, "cannot list %s: %s", path, strerror(errno));
    for (struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            CAIRN_PUSH(arena, names, cairn_arena_printf(arena, "%s", entry->d_name));
    closedir(folder);
    *names = cairn_sorted_set(*names);
    return true;
}

bool cairn_make_folders(const char *path, cairn_error *error) {
    cairn_arena arena = {0};
    char *prefix = cairn_arena_printf(&arena, "%s/", path);
    bool ok = true;
    for (char *slash = prefix; ok && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        int reason = mkdir(prefix, 0777) ? errno : 0;
        if (reason && !cairn_is_folder(prefix))
            ok = cairn_fail(error, "cannot make the folder %s: %s", prefix, strerror(reason));
        *slash = '/';
    }
    cairn_arena_free(&arena);
    return ok;
}

const char *cairn_draft_path(cairn_arena *arena, const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    return cairn_arena_printf(arena, "%.*s.%s.draft", (int)(name - path), path, name);
}

static bool sync_path(const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool synced = !fsync(file);
    return !close(file) && synced;
}

static bool discard(const char *draft, const char *path, cairn_error *error) {
    cairn_fail(error, "cannot write %s: %s", path, strerror(errno));
    unlink(draft);
    return false;
}

bool cairn_publish(const char *draft, const char *path, cairn_error *error) {
    if (!sync_path(draft) || rename(draft, path))
        return discard(draft, path, error);
    cairn_arena arena = {0};
    sync_path(dirname(cairn_arena_printf(&arena, "%s", path))); /* not every file system can sync a folder */
    cairn_arena_free(&arena);
    return true;
}

bool cairn_publish_link(const char *published, const char *path, cairn_error *error) {
    cairn_arena arena = {0};
    const char *draft = cairn_draft_path(&arena, path);
    bool ok = link(published, draft) ? discard(draft, path, error) : cairn_publish(draft, path, error);
    cairn_arena_free(&arena);
    return ok;
}

static bool copy_to_draft(const char *source, const char *draft) {
    int from = open(source, O_RDONLY | O_CLOEXEC), to = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    ssize_t sent = from >= 0 && to >= 0 ? 1 : -1;
    while (sent > 0)
        sent = sendfile(to, from, NULL, 1 << 30);
    if (from >= 0)
        close(from);
    return to >= 0 && !close(to) && !sent;
}

bool cairn_publish_copy(const char *published, const char *path, cairn_error *error) {
    cairn_arena arena = {0};
    const char *draft = cairn_draft_path(&arena, path);
    bool ok = copy_to_draft(published, draft) ? cairn_publish(draft, path, error) : discard(draft, path, error);
    cairn_arena_free(&arena);
    return ok;
}

static bool write_draft(const char *draft, const void *data, size_t size) {
    FILE *file = fopen(draft, "wbe");
    if (!file)
        return false;
    bool written = fwrite(data, 1, size, file) == size;
    return !fclose(file) && written;
}

bool cairn_write_file(const char *path, const void *data, size_t size, cairn_error *error) {
    cairn_arena arena = {0};
    const char *draft = cairn_draft_path(&arena, path);
    bool ok = write_draft(draft, data, size) ? cairn_publish(draft, path, error) : discard(draft, path, error);
    cairn_arena_free(&arena);
    return ok;
}

bool cairn_write_unsynced(const char *path, const char *text, cairn_error *error) {
    cairn_arena arena = {0};
    const char *draft = cairn_draft_path(&arena, path);
    bool ok = (write_draft(draft, text, strlen(text)) && !rename(draft, path)) || discard(draft, path, error);
    cairn_arena_free(&arena);
    return ok;
}
