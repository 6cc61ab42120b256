/* The account of the training samples that dataloader.skip_damaged has replaced. */
#pragma once

#include "runner/experiment/learner.h"
#include "runner/logdir/checkpoint.h"
#include "runner/logdir/log.h"

/* Every rank calls it with its batch, before the step. Rank 0 enters what they replaced in `progress`, and names in the
 * log the samples that are new to it. If they are too many, all ranks fail and `progress` stays as it was. */
bool cairn_count_damaged(const cairn_learner *learner, const cairn_batch *batch, cairn_progress *progress,
                         const cairn_log *log, cairn_error *error);
