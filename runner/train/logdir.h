/* A run's folder: its number, its lock, and the checkpoints in it. */
#pragma once

#include "core/files.h"

#include <stdint.h>
#include <stdio.h>

/* Makes PARENT/NAME#N, with N one above the highest there. Processes that ask at once get different ones. */
const char *cairn_logdir_claim(cairn_arena *arena, const char *parent, const char *name, cairn_error *error);

/* The folders directly under `parent` that hold a run, the one written to last first. None if there is no `parent`. */
bool cairn_logdir_list(cairn_arena *arena, const char *parent, cairn_names *logdirs, cairn_error *error);

/* Whether the folder holds a run. */
bool cairn_is_logdir(const char *path);

/* Makes this process the only writer until it closes the file returned, or ends. If another holds the lock, it is
 * refused and told who. Where the file system has no locks, it succeeds. */
FILE *cairn_logdir_lock(const char *logdir, cairn_error *error);

const char *cairn_logdir_config(cairn_arena *arena, const char *logdir);
const char *cairn_logdir_best(cairn_arena *arena, const char *logdir);
const char *cairn_logdir_checkpoint(cairn_arena *arena, const char *logdir, int64_t step);

/* The steps that have a file in checkpoints/, in rising order. */
typedef CAIRN_LIST(int64_t) cairn_steps;
bool cairn_logdir_steps(cairn_arena *arena, const char *logdir, cairn_steps *steps, cairn_error *error);

/* Removes all but the last `keep` checkpoints (0 keeps all), and the drafts of saves that were killed. */
bool cairn_logdir_prune(const char *logdir, int keep, cairn_error *error);
