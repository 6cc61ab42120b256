/* The ranks that rank 0 starts for dist.nproc: its own program with its own arguments, once more for each. */
#pragma once

#include "runner/dist/world.h"

#include <sys/types.h>

/* Start it as {0}. */
typedef struct {
    pid_t *pids; /* of rank 1 and up */
    int count;
} cairn_children;

/* `arguments` begin with argv[0]. */
bool cairn_children_start(cairn_children *children, cairn_arena *arena, const cairn_world *world, cairn_names arguments,
                          cairn_error *error);

/* How that rank ended, "signal 9 (Killed)", or NULL if it is no child or is still there after `seconds`. */
const char *cairn_children_fate(const cairn_children *children, cairn_arena *arena, int rank, double seconds);

/* Gives them `seconds` to exit, and kills those that do not. */
void cairn_children_end(cairn_children *children, double seconds);
