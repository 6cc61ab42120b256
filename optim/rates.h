/* The parts that schedulers are made of. */
#pragma once

#include "optim/scheduler.h"

#include <math.h>

typedef enum { CAIRN_EACH_STEP, CAIRN_EACH_EPOCH } cairn_interval;
extern const char *const cairn_interval_names[];

/* The whole intervals in `taken` steps. */
int64_t cairn_intervals_taken(const cairn_schedule *schedule, cairn_interval interval, int64_t taken);

/* Half a cosine wave, from `from` at progress 0 to `to` at 1. */
static inline double cairn_cosine_between(double from, double to, double progress) {
    return to + (from - to) * (1 + cos(M_PI * progress)) / 2;
}
