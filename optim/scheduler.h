/* Learning-rate schedules. Each is a pure function of the steps already taken, so there is no state to save. */
#pragma once

#include "core/options.h"

#include <stdint.h>

typedef struct cairn_schedule cairn_schedule;

/* An entry of the `scheduler` config group. */
typedef struct {
    cairn_component component;
    /* The rate before the warm-up is applied. */
    double (*rate)(const cairn_schedule *schedule, int64_t taken);
    /* Optional: whether `rate` counts epochs with this config. */
    bool (*counts_epochs)(const void *config);
} cairn_scheduler;

/* Each member is the `component` of a cairn_scheduler. */
extern const cairn_registry cairn_schedulers;

/* A scheduler applied to one run. Fill it in; there is nothing to create or free. */
struct cairn_schedule {
    const cairn_scheduler *scheduler;
    const void *config;
    double peak;             /* cairn_optimizer_peak_lr */
    int64_t steps;           /* the length of the run */
    int64_t hold_after;      /* if not 0, the schedule spans these steps, and later ones keep its last rate */
    int64_t steps_per_epoch; /* may stay 0 unless cairn_schedule_counts_epochs */
};

/* Whether it needs `steps_per_epoch`, and so the size of the dataset. It reads only `scheduler` and `config`. */
bool cairn_schedule_counts_epochs(const cairn_schedule *schedule);

/* The rate of the next step after `taken` steps: step 1 uses taken = 0. It is finite for every `taken` from 0. */
double cairn_schedule_lr(const cairn_schedule *schedule, int64_t taken);
