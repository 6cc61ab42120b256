#include "runner/commands/job.h"
#include "runner/commands/sweep.h"
#include "runner/sweep/check.h"
#include "runner/train/follow.h"
#include "runner/train/signals.h"

static bool lead(cairn_run *run, const char *earlier, cairn_error *error) {
    if (run->experiment->trainer.resume && !cairn_run_find_alike(run->experiment, &earlier, error))
        return false;
    return earlier ? cairn_run_resume(run, earlier, error) : cairn_run_train(run, error);
}

static bool train(cairn_job *job, cairn_error *error) {
    bool ok = cairn_run_on_ranks(&job->experiment, lead, NULL, error);
    job->call->signal = cairn_stop_signal();
    return ok;
}

static bool check(cairn_job *job, cairn_error *error) {
    if (!cairn_check_job(&(cairn_checker){.arena = job->call->arena}, &job->experiment, error) ||
        !cairn_place_check(job->call->arena, &job->experiment.place, error))
        return false;
    fputs("the config, the data and the model pass every check\n", stderr);
    return true;
}

static bool start(cairn_call *call, cairn_error *error) {
    cairn_sweeper sweeper;
    if (!cairn_call_check_cfg(call, error) || !cairn_call_sweeper(call, &sweeper, error))
        return false;
    if (sweeper.multirun)
        return cairn_call_flag(call, "--cfg") ? cairn_call_print_jobs(call, &sweeper, error)
                                              : cairn_call_multirun(call, &sweeper, error);
    cairn_job job = {.call = call, .overrides = call->words};
    return cairn_call_refuse_flags(call, cairn_sweep_flag_names, "is for a sweep: add -m", error) &&
           (cairn_call_flag(call, "--dry-run") ? cairn_job_run_alone(&job, check, error)
                                               : cairn_job_run(&job, train, error));
}

const cairn_command cairn_command_train = {
    .name = "train",
    .usage = "[-m] [OVERRIDE...]",
    .summary = "Train a model in a new logdir, or run a sweep",
    .details = "An override sets a key or chooses from a group:\n"
               "  run train model=raftstereo optimizer.lr=2e-4\n"
               "  run train model=raftstereo dataset=middlebury dataset.root=DIR trainer.steps=4000\n"
               "  run train -m -j 2 optimizer.lr=1e-4,2e-4 scheduler=onecycle,cosine\n"
               "`run list` shows the groups' members and their options. Ctrl-C saves and stops.\n",
    .flags = (const cairn_flag[]){CAIRN_JOB_FLAGS,
                                  CAIRN_MULTIRUN_FLAG,
                                  {"--dry-run", NULL, NULL, "check and list the jobs, and write nothing"},
                                  CAIRN_SWEEP_FLAGS,
                                  {0}},
    .run = start,
};
