/* Plans the training step so that it fits in memory: by recomputing, and by taking the batch in smaller parts. */
#pragma once

#include "runner/experiment/learner.h"

/* Heeds trainer.recompute and trainer.memory_limit, and refuses a limit that nothing meets. It sets the learner's
 * portion, batch_shapes and costs. */
bool cairn_fit_step(cairn_learner *learner, cairn_error *error);

/* The largest micro-batch with which the run takes at most `limit` bytes, recomputing only under trainer.recompute; 0
 * if there is none. It leaves the learner planned for some other size. */
bool cairn_largest_micro_batch(cairn_learner *learner, double limit, int *size, cairn_error *error);
