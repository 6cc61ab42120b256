/* One writer for each folder. A lock lasts until it is released or its process ends, however it ends. It also holds
 * where the file system has no locks, or has them only within each machine. */
#pragma once

#include "core/arena.h"

#include <stdio.h>

/* A holder on another machine counts as dead once it has given no sign of life for this long. */
enum { CAIRN_LEASE_SECONDS = 30 };

typedef struct cairn_lock cairn_lock;

/* If another process holds the folder, it is refused and told who. It may wait up to a lease to find that out. */
cairn_lock *cairn_lock_folder(const char *folder, cairn_error *error);
void cairn_lock_release(cairn_lock *lock); /* takes NULL too */

/* Fails if another process has taken this one for dead, and `folder` from it. */
bool cairn_lock_check(const cairn_lock *lock, const char *folder, cairn_error *error);

/* Waits until no other process holds the file at `path`, which it makes if need be. Closing the file releases it. Where
 * the file system has no locks, it does not wait. */
FILE *cairn_lock_wait(const char *path, cairn_error *error);

typedef enum { CAIRN_LOCK_FREE, CAIRN_LOCK_HELD, CAIRN_LOCK_UNKNOWN } cairn_lock_state;

/* It only asks, so it is never in the way of a process that wants the lock. */
cairn_lock_state cairn_lock_test(const char *folder);

/* "process 12 on node3" */
const char *cairn_lock_holder(cairn_arena *arena, const char *folder);
