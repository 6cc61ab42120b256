/* The folders of runs and sweeps, and the checkpoints in them. To make one, see claim.h. */
#pragma once

#include "core/files.h"

#include <stdint.h>
#include <stdio.h>

/* Whether the folder holds a run, and whether it holds a sweep. */
bool cairn_is_logdir(const char *path);
bool cairn_is_sweep(const char *path);

/* The runs and sweeps among the paths, the one written to last first. */
cairn_names cairn_logdir_newest_first(cairn_arena *arena, cairn_names paths);

/* The same for all that lies directly under `parent`. None if there is no `parent`. */
bool cairn_logdir_list(cairn_arena *arena, const char *parent, cairn_names *logdirs, cairn_error *error);

/* N of a name that is PREFIX, the digits of N, and SUFFIX; otherwise -1. */
int64_t cairn_logdir_number(const char *name, const char *prefix, const char *suffix);

const char *cairn_logdir_join(cairn_arena *arena, const char *folder, const char *name);
const char *cairn_logdir_config(cairn_arena *arena, const char *logdir);
const char *cairn_logdir_best(cairn_arena *arena, const char *logdir);
const char *cairn_logdir_checkpoint(cairn_arena *arena, const char *logdir, int64_t step);

/* The steps that have a file in checkpoints/, in rising order. */
typedef CAIRN_LIST(int64_t) cairn_steps;
bool cairn_logdir_steps(cairn_arena *arena, const char *logdir, cairn_steps *steps, cairn_error *error);

/* Removes all but the last `keep` checkpoints (0 keeps all). */
bool cairn_logdir_prune(const char *logdir, int keep, cairn_error *error);

/* Removes what saves that were killed have left. The caller holds the logdir. */
void cairn_logdir_remove_drafts(const char *logdir);
