/* Whole files and folders. Every error names the path and the system's reason. */
#pragma once

#include "cairn/files.h"
#include "core/arena.h"

typedef struct {
    char *data; /* followed by a NUL */
    size_t size;
} cairn_bytes;

/* Sorts by byte value, and drops repeats. */
cairn_names cairn_sorted_set(cairn_names names);

/* Whether both paths lead to one existing file or folder. */
bool cairn_same_file(const char *a, const char *b);

/* Whether the name ends in `suffix` (".h5"), in any letter case. */
bool cairn_has_suffix(const char *path, const char *suffix);

/* Fails for anything but a regular file. */
bool cairn_file_size(const char *path, size_t *size, cairn_error *error);

/* Reads a regular file of at most `limit` bytes. */
bool cairn_read_file(cairn_arena *arena, const char *path, size_t limit, cairn_bytes *bytes, cairn_error *error);

/* Makes the folder and its missing parents. */
bool cairn_make_folders(const char *path, cairn_error *error);

/* A file is never rewritten in place: it is written under a hidden name beside it, synced, and renamed. After a
 * failure the draft is gone and an older file at `path` is as it was. */
const char *cairn_draft_path(cairn_arena *arena, const char *path);
bool cairn_publish(const char *draft, const char *path, cairn_error *error);
bool cairn_write_file(const char *path, const void *data, size_t size, cairn_error *error); /* both steps */

/* Gives a published file a second name in the same way. Not every file system can. */
bool cairn_publish_link(const char *published, const char *path, cairn_error *error);
bool cairn_publish_copy(const char *published, const char *path, cairn_error *error); /* for those that cannot */

/* Writes without the sync, which takes milliseconds. After a power cut the file may be empty, so it is for copies. */
bool cairn_write_unsynced(const char *path, const char *text, cairn_error *error);
