/* The group of a run that has several ranks, from their start to their exit. */
#pragma once

#include "runner/dist/options.h"
#include "runner/dist/watch.h"

typedef struct cairn_ranks cairn_ranks;

/* Joins a world of more than one, whose other ranks it first starts with `arguments` if they are Cairn's own. From
 * then on only rank 0 has a standard output. Settle and close `*made` whether or not it succeeded. */
cairn_group *cairn_ranks_join(cairn_ranks **made, const cairn_world *world, const cairn_dist_config *config,
                              cairn_names arguments, cairn_error *error);

/* Replaces this process's ending with the run's, which is the same on all ranks. `ranks` may be NULL. */
void cairn_ranks_settle(cairn_ranks *ranks, cairn_ending *ending);

/* Call it once the user has been told. No rank that this process started is left afterwards. Takes NULL too. */
void cairn_ranks_close(cairn_ranks *ranks);
