/* One pass over a validation set. */
#pragma once

#include "runner/evaluate/samples.h"
#include "runner/experiment/learner.h"

typedef struct {
    const cairn_source *set;
    int64_t step;           /* after which the weights stand */
    const char *pictures;   /* optional: a folder in which to draw the first few samples */
    cairn_samples *samples; /* optional: it gets each sample */
} cairn_validation;

/* A signal to stop ends it early, with fewer samples than the set has. Every rank calls it, and rank 0 gets the
 * metrics. */
bool cairn_validate(cairn_learner *learner, const cairn_validation *request, cairn_val_metrics *metrics,
                    cairn_error *error);

/* "kitti2015, 200 samples:  loss 3.1  epe 1.9" */
const char *cairn_val_text(cairn_arena *arena, const cairn_val_metrics *metrics);
