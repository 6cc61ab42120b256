/* Which sample stands at each place of a run's training batches. The answer takes constant time and no state, so a
 * run can start at any step, and any process can work out its own share of a batch. */
#pragma once

#include "datasets/loader.h"

typedef struct {
    int64_t index;       /* in the source */
    cairn_random random; /* for its augmentation */
} cairn_pick;

/* `place` counts through all the batches of the run: steps done times the batch size, plus the place in the batch. */
cairn_pick cairn_training_pick(const cairn_loader_config *config, int64_t samples, uint64_t seed, int64_t place);

/* Another sample, for the place of one that cannot be read. It follows from that pick alone. */
cairn_pick cairn_replacement_pick(cairn_pick damaged, int64_t samples);
