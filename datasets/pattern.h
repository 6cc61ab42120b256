/* Finds files by a pattern: a relative path, each of whose parts may hold one star, which stands for any text. Letter
 * case is ignored, and hidden files are passed over. */
#pragma once

#include "core/files.h"

typedef struct {
    const char *path;
    const char *key; /* what the stars stood for, joined by slashes */
} cairn_match;

typedef CAIRN_LIST(cairn_match) cairn_matches;

/* Adds the files under `folder` that fit the pattern. A folder that is not there has none. */
bool cairn_pattern_find(const char *folder, const char *pattern, cairn_arena *arena, cairn_matches *matches,
                        cairn_error *error);

/* Whether any file fits. */
bool cairn_pattern_occurs(const char *folder, const char *pattern);

/* Whether the folders that come before the pattern's first star are there. */
bool cairn_pattern_has_start(const char *folder, const char *pattern);

/* The pattern with the parts of a key in place of its stars. */
const char *cairn_pattern_fill(const char *pattern, const char *key, cairn_arena *arena);

/* The path of the file or folder `name` in `folder`, in any letter case, or NULL. */
const char *cairn_find_entry(const char *folder, const char *name, cairn_arena *arena);

/* That path if it is a folder, and otherwise `folder`: for a root that may be given with or without its last part. */
const char *cairn_enter_folder(const char *folder, const char *name, cairn_arena *arena);

/* `path` itself if it is absolute, and otherwise the path that it means from within `folder`. */
const char *cairn_path_from(const char *folder, const char *path, cairn_arena *arena);
