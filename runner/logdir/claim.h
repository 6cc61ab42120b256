/* A new folder for a run or a sweep. It never holds earlier work, and processes that ask at once get different ones. */
#pragma once

#include "runner/config/compose.h"
#include "runner/logdir/lock.h"

typedef struct {
    const char *wanted;        /* the folder that the user named, or NULL; if it is taken, WANTED#N, from 1 */
    const char *wanted_later;  /* what that name would be at another time: it differs if it holds ${now:...} */
    const char *parent, *name; /* without `wanted`: PARENT/NAME#N, with N one above the highest there, from 0 */
} cairn_place;

/* Sets `wanted` and `wanted_later` from the setting hydra.KEY. */
bool cairn_place_compose(cairn_arena *arena, const cairn_composition *composition, const char *key, cairn_place *place,
                         cairn_error *error);

/* For a dry run: refuses a place where a claim could make no folder. */
bool cairn_place_check(cairn_arena *arena, const cairn_place *place, cairn_error *error);

typedef struct {
    const char *name, *text;
} cairn_first_file;

/* Makes the folder, locked and with the `files` in it, in one step: a kill leaves all of that or no folder. A wanted
 * folder that exists is used if it holds nothing of a run or a sweep and none of the paths in `needed`; there the files
 * appear in their order. `files` ends with {0}. */
const char *cairn_claim(cairn_arena *arena, const cairn_place *place, const cairn_first_file *files, cairn_names needed,
                        cairn_lock **lock, cairn_error *error);

/* The runs and sweeps that earlier claims of this place may have made, the one written to last first. */
bool cairn_claimed(cairn_arena *arena, const cairn_place *place, cairn_names *folders, cairn_error *error);
