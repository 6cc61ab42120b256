#include "runner/commands/job.h"
#include "runner/config/yaml.h"
#include "runner/logdir/logdir.h"
#include "runner/train/follow.h"

static bool replay(cairn_job *job, cairn_error *error) {
    if (cairn_experiment_overrides(&job->experiment, "trainer.stop_after"))
        return cairn_refuse(error, "a replay stops after --step, and takes no trainer.stop_after");
    job->experiment.trainer.stop_after = (cairn_optional_int){.set = true, .value = (int)job->step};
    return cairn_run_on_ranks(&job->experiment, cairn_run_replay, job->logdir, error);
}

static bool start(cairn_call *call, cairn_error *error) {
    cairn_job job = {.call = call};
    if (!cairn_job_sort_words(&job, 1, error))
        return false;
    if (!job.paths.count || !cairn_is_logdir(job.paths.at[0]))
        return cairn_refuse(error, "replay needs a logdir, which has a config.yaml\n  run replay LOGDIR --step S");
    const char *step = cairn_call_flag(call, "--step");
    job.step = step ? cairn_logdir_number(step, "", "") : 0;
    if (job.step < 1 || job.step > CAIRN_MAX_STEPS)
        return cairn_refuse(error, "replay needs --step with a number from 1 to %d", CAIRN_MAX_STEPS);
    job.logdir = job.paths.at[0];
    job.saved = cairn_config_load(call->arena, cairn_logdir_config(call->arena, job.logdir), error);
    return job.saved && cairn_job_run(&job, replay, error);
}

const cairn_command cairn_command_replay = {
    .name = "replay",
    .usage = "LOGDIR --step S [OVERRIDE...]",
    .summary = "Take a step of a run again, to see why it was not finite",
    .details =
        "It repeats the steps from the latest checkpoint before S, and prints that step's samples, its loss and\n"
        "the first op that is not finite. It writes nothing.\n"
        "  run replay 'logs/raftstereo#0' --step 4217 trainer.precision=fp32\n",
    .flags = (const cairn_flag[]){{"--step", NULL, "S", "the step to report, from 1"}, CAIRN_JOB_FLAGS, {0}},
    .run = start,
};
