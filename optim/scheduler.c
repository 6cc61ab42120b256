#include "optim/rates.h"

#include <assert.h>

extern const cairn_scheduler cairn_scheduler_onecycle, cairn_scheduler_cosine, cairn_scheduler_step,
    cairn_scheduler_multistep, cairn_scheduler_warmup, cairn_scheduler_constant;

cairn_registry cairn_schedulers = {
    .group = "scheduler",
    .members =
        (const cairn_component *const[]){
            &cairn_scheduler_onecycle.component,
            &cairn_scheduler_cosine.component,
            &cairn_scheduler_step.component,
            &cairn_scheduler_multistep.component,
            &cairn_scheduler_warmup.component,
            &cairn_scheduler_constant.component,
            NULL,
        },
};

const char *const cairn_interval_names[] = {"step", "epoch", NULL};

static int64_t epoch_steps(const cairn_schedule *schedule) {
    assert(schedule->steps_per_epoch > 0);
    return schedule->steps_per_epoch;
}

int64_t cairn_intervals_taken(const cairn_schedule *schedule, cairn_interval interval, int64_t taken) {
    return interval == CAIRN_EACH_EPOCH ? taken / epoch_steps(schedule) : taken;
}

bool cairn_schedule_counts_epochs(const cairn_schedule *schedule) {
    const cairn_warmup *warmup = schedule->config;
    const cairn_scheduler *scheduler = schedule->scheduler;
    return warmup->warmup_epochs.set || (scheduler->counts_epochs && scheduler->counts_epochs(schedule->config));
}

int64_t cairn_schedule_warmup(const cairn_schedule *schedule) {
    const cairn_warmup *warmup = schedule->config;
    return warmup->warmup_epochs.set ? warmup->warmup_epochs.value * epoch_steps(schedule) : warmup->warmup_steps;
}

static double warmed_rate(const cairn_schedule *schedule, int64_t taken) {
    int64_t ramp = cairn_schedule_warmup(schedule);
    double rate = schedule->scheduler->rate(schedule, taken);
    return taken + 1 < ramp ? rate * (double)(taken + 1) / (double)ramp : rate;
}

double cairn_schedule_lr(const cairn_schedule *schedule, int64_t taken) {
    if (!schedule->hold_after)
        return warmed_rate(schedule, taken);
    cairn_schedule held = *schedule;
    held.steps = schedule->hold_after;
    return warmed_rate(&held, taken < held.steps ? taken : held.steps - 1);
}
