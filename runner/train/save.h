/* A run's checkpoints and its best.h5. A save copies the state and goes on in a thread of its own, one save at a time;
 * if it fails, the next of these calls does. Only the process that writes the logdir makes them. */
#pragma once

#include "runner/train/run.h"

/* Call it when a validation is done, before its line goes to metrics.jsonl. `score` is the monitored one, or NULL. If
 * it is the best so far, it enters the run's progress, and best.h5 is written by the next call at the latest. */
bool cairn_save_if_best(cairn_run *run, const double *score, bool *best, cairn_error *error);

/* Call it after every step and its validation. It starts a save if the step is the best, if a checkpoint is `due`, or
 * if trainer.save_every_minutes have passed since the last one. After a step that was not finite, the checkpoint is put
 * off until the next update. It waits only if the save before is still going on. */
bool cairn_save_after_step(cairn_run *run, bool due, cairn_error *error);

/* Waits for the save in progress. With `this_step`, the current step has its checkpoint afterwards. Call it however
 * training ends, and before anything else writes run.json. */
bool cairn_save_finish(cairn_run *run, bool this_step, cairn_error *error);
