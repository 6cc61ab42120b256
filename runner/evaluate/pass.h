/* One pass over a source for validation or prediction, shared among the ranks. */
#pragma once

#include "runner/experiment/learner.h"

typedef struct {
    cairn_learner *learner;
    const cairn_source *source;
    cairn_mode mode;
    /* Rank 0 gets every batch with its result, in order. The batches are the same on any number of ranks. */
    bool (*visit)(void *context, const cairn_batch *batch, const cairn_result *result, cairn_error *error);
    void *context;
} cairn_pass;

/* Every rank calls it. A signal to stop ends it early. */
bool cairn_pass_run(const cairn_pass *pass, cairn_error *error);
