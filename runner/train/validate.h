/* One pass over a validation set. */
#pragma once

#include "runner/train/learner.h"

/* Scores the weights as they are after `step`. With a folder of `pictures`, it draws the first few samples there. A
 * signal to stop ends it early, with fewer samples than the source has. Every rank calls it, and rank 0 gets the
 * metrics. */
bool cairn_validate(cairn_learner *learner, const cairn_source *source, int64_t step, const char *pictures,
                    cairn_val_metrics *metrics, cairn_error *error);

/* "kitti2015, 200 samples:  loss 3.1  epe 1.9" */
const char *cairn_val_text(cairn_arena *arena, const cairn_val_metrics *metrics);
