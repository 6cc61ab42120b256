/* The parts that schedulers are made of. */
#pragma once

#include "optim/scheduler.h"

#include <math.h>

/* The first member of every scheduler's config. */
typedef struct {
    int warmup_steps;
    cairn_optional_int warmup_epochs;
} cairn_warmup;

#define CAIRN_WARMUP_OPTIONS(steps)                                                                                    \
    CAIRN_INT(cairn_warmup, warmup_steps, steps, 0, 1e9, "steps over which the rate is scaled up linearly"),           \
        CAIRN_OPTIONAL_INT(cairn_warmup, warmup_epochs, 0, 1e9,                                                        \
                           "the same in epochs; if set, it replaces warmup_steps")

typedef enum { CAIRN_EACH_STEP, CAIRN_EACH_EPOCH } cairn_interval;
extern const char *const cairn_interval_names[];

/* The whole intervals in `taken` steps. */
int64_t cairn_intervals_taken(const cairn_schedule *schedule, cairn_interval interval, int64_t taken);

/* Half a cosine wave, from `from` at progress 0 to `to` at 1. */
static inline double cairn_cosine_between(double from, double to, double progress) {
    return to + (from - to) * (1 + cos(M_PI * progress)) / 2;
}
