#include "runner/commands/job.h"
#include "runner/config/print.h"

#include <inttypes.h>

static bool count_epochs(cairn_experiment *experiment, cairn_error *error) {
    if (!experiment->trainer.epochs.set && !cairn_schedule_counts_epochs(&experiment->schedule))
        return true;
    if (experiment->loader.epoch_size.set)
        return cairn_experiment_count_epochs(experiment, experiment->loader.epoch_size.value, error);
    cairn_source *source = cairn_experiment_open(experiment, CAIRN_SPLIT_TRAIN, error);
    bool ok = source && cairn_experiment_count_epochs(experiment, source->count, error);
    cairn_source_close(source);
    return ok;
}

static bool print_schedule(cairn_job *job, cairn_error *error) {
    if (!count_epochs(&job->experiment, error))
        return false;
    const cairn_schedule *schedule = &job->experiment.schedule;
    for (int64_t taken = 0; taken < schedule->steps && !ferror(stdout); taken++)
        printf("%" PRId64 "\t%s\n", taken + 1, cairn_float_text(cairn_schedule_lr(schedule, taken)).text);
    return true;
}

static bool start(cairn_call *call, cairn_error *error) {
    return cairn_job_run_alone(&(cairn_job){.call = call, .overrides = call->words}, print_schedule, error);
}

const cairn_command cairn_command_schedule = {
    .name = "schedule",
    .usage = "[OVERRIDE...]",
    .summary = "Print the learning rate of every step",
    .details = "Each line is a step, from 1, a tab and the rate. The data is needed only to count epochs.\n",
    .flags = (const cairn_flag[]){CAIRN_JOB_FLAGS, {0}},
    .run = start,
};
