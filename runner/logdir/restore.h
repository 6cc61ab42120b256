/* Finds the checkpoint that a logdir goes on from. */
#pragma once

#include "runner/logdir/checkpoint.h"

typedef struct {
    const char *path;        /* NULL if the run has no checkpoint yet */
    cairn_progress progress; /* that file's, with the best score of best.h5 */
    cairn_classes classes;   /* that file's */
    bool unchecked;          /* whether that file has no checksum */
    cairn_names damaged;     /* the newer files that could not be read, */
    cairn_names reasons;     /* and why */
} cairn_restored;

/* Restores the latest checkpoint that can be read, be it best.h5. It changes no file. If there are checkpoints and none
 * can be read, it fails: starting over would discard the run's history. */
bool cairn_restore_latest(cairn_arena *arena, const char *logdir, cairn_optimizer *optimizer, cairn_restored *restored,
                          cairn_error *error);

/* The same among the checkpoints before `step`. */
bool cairn_restore_before(cairn_arena *arena, const char *logdir, int64_t step, cairn_optimizer *optimizer,
                          cairn_restored *restored, cairn_error *error);

/* Renames the damaged files to NAME.damaged, out of the way of saving and pruning, and adds a note on each. */
bool cairn_restore_set_aside(cairn_arena *arena, const cairn_restored *restored, cairn_names *notes,
                             cairn_error *error);
