/* The registered schedulers, and applying them. */
#pragma once

#include "cairn/scheduler.h"
#include "core/options.h"

/* Each member is the `component` of a cairn_scheduler. */
extern cairn_registry cairn_schedulers;

/* Whether it needs `steps_per_epoch`, and so the size of the dataset. It reads only `scheduler` and `config`. */
bool cairn_schedule_counts_epochs(const cairn_schedule *schedule);

/* The steps that the warm-up takes. */
int64_t cairn_schedule_warmup(const cairn_schedule *schedule);

/* The rate of the next step after `taken` steps: step 1 uses taken = 0. It is finite for every `taken` from 0. */
double cairn_schedule_lr(const cairn_schedule *schedule, int64_t taken);
