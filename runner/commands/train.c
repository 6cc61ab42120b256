#include "runner/commands/job.h"
#include "runner/train/run.h"
#include "runner/train/signals.h"

static bool train(cairn_job *job, cairn_error *error) {
    const char *earlier = NULL;
    if (job->experiment.trainer.resume && !cairn_run_find_alike(&job->experiment, &earlier, error))
        return false;
    cairn_run run = {.experiment = &job->experiment};
    bool ok = earlier ? cairn_run_resume(&run, earlier, error) : cairn_run_train(&run, error);
    job->call->signal = cairn_stop_signal();
    cairn_run_close(&run);
    return ok;
}

static bool start(cairn_call *call, cairn_error *error) {
    return cairn_job_run(&(cairn_job){.call = call, .overrides = call->words}, train, error);
}

const cairn_command cairn_command_train = {
    .name = "train",
    .usage = "[OVERRIDE...]",
    .summary = "Train a model in a new logdir",
    .details = "An override sets a key or chooses from a group:\n"
               "  run train model=raftstereo optimizer.lr=2e-4\n"
               "  run train model=raftstereo dataset=middlebury dataset.root=DIR trainer.steps=4000\n"
               "`run list` shows the groups' members and their options. Ctrl-C saves and stops.\n",
    .flags = (const cairn_flag[]){CAIRN_JOB_FLAGS, {0}},
    .run = start,
};
