/* Learning-rate schedules. Each is a pure function of the steps already taken, so there is no state to save. */
#pragma once

#include "cairn/options.h"

#include <stdint.h>

/* The first member of every scheduler's config. */
typedef struct {
    int warmup_steps;
    cairn_optional_int warmup_epochs;
} cairn_warmup;

#define CAIRN_WARMUP_OPTIONS(steps)                                                                                    \
    CAIRN_INT(cairn_warmup, warmup_steps, steps, 0, 1e9, "steps over which the rate is scaled up linearly"),           \
        CAIRN_OPTIONAL_INT(cairn_warmup, warmup_epochs, 0, 1e9,                                                        \
                           "the same in epochs; if set, it replaces warmup_steps")

typedef struct cairn_schedule cairn_schedule;

/* An entry of the `scheduler` config group. */
typedef struct {
    cairn_component component;
    /* The rate before the warm-up is applied. */
    double (*rate)(const cairn_schedule *schedule, int64_t taken);
    /* Optional: whether `rate` counts epochs with this config. */
    bool (*counts_epochs)(const void *config);
} cairn_scheduler;

/* A scheduler applied to one run. */
struct cairn_schedule {
    const cairn_scheduler *scheduler;
    const void *config;
    double peak;             /* optimizer.lr */
    int64_t steps;           /* the length of the run */
    int64_t hold_after;      /* if not 0, the schedule spans these steps, and later ones keep its last rate */
    int64_t steps_per_epoch; /* may be 0 unless the scheduler or its warm-up counts epochs */
};
