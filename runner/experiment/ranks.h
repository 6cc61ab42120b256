/* What the ranks of any command do together before they work. Every rank calls each of these. */
#pragma once

#include "runner/experiment/learner.h"

/* Starts the compute threads, as many on each rank as on rank 0, and gives their number. With `wanted` 0, the ranks
 * that have the same cores divide them, unless OMP_NUM_THREADS is set. */
bool cairn_ranks_start_threads(cairn_group *group, int wanted, int *threads, cairn_error *error);

/* Refuses a source whose size differs among the ranks, as that of an unfinished copy on one machine does. They would
 * draw different batches, and wait for each other in different rounds of a pass. */
bool cairn_ranks_compare_data(cairn_group *group, const cairn_source *source, cairn_error *error);
bool cairn_ranks_compare_sets(cairn_group *group, cairn_source_list sets, cairn_error *error);

/* Gives every rank's learner the weights of rank 0 and, for training, its optimizer's state, and joins their back ends.
 * It comes after loading and before the first step. */
bool cairn_ranks_share_learner(cairn_learner *learner, cairn_error *error);
