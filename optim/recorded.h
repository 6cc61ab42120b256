/* Runs an optimizer that records its update. Each weight has a plan of its own, so they share a small workspace. */
#pragma once

#include "optim/optimizer.h"

/* Sets `optimizer->recorded`. */
bool cairn_record_updates(cairn_optimizer *optimizer, cairn_error *error);

/* Waits for the verdict on the gradients, which has been queued. Unless that skips the step, it queues the plans. */
bool cairn_replay_updates(const cairn_optimizer *optimizer, cairn_error *error);

void cairn_release_updates(struct cairn_recorded_updates *recorded); /* takes NULL too */
