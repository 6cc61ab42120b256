/* One writer for each folder. A lock lasts until its file is closed or its process ends, however it ends. Where the
 * file system has no locks, taking one succeeds. */
#pragma once

#include "core/arena.h"

#include <stdio.h>

typedef struct cairn_lock cairn_lock;

/* If another process holds the folder, it is refused and told who. */
cairn_lock *cairn_lock_folder(const char *folder, cairn_error *error);
void cairn_lock_release(cairn_lock *lock); /* takes NULL too */

/* Waits until no other process holds the file at `path`, which it makes if need be. */
FILE *cairn_lock_wait(const char *path, cairn_error *error);

typedef enum { CAIRN_LOCK_FREE, CAIRN_LOCK_HELD, CAIRN_LOCK_UNKNOWN } cairn_lock_state;

/* It only asks, so it is never in the way of a process that wants the lock. */
cairn_lock_state cairn_lock_test(const char *folder);

/* "process 12 on node3" */
const char *cairn_lock_holder(cairn_arena *arena, const char *folder);
