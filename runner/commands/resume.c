#include "runner/commands/job.h"
#include "runner/config/yaml.h"
#include "runner/train/logdir.h"
#include "runner/train/run.h"
#include "runner/train/signals.h"

static bool is_finished(const char *logdir) {
    cJSON *summary = cairn_summary_read(logdir);
    bool finished = cairn_summary_finished_at(summary);
    cJSON_Delete(summary);
    return finished;
}

static bool find_unfinished(cairn_job *job, const char *parent, cairn_error *error) {
    cairn_names logdirs;
    if (!cairn_logdir_list(job->call->arena, parent, &logdirs, error))
        return false;
    for (int i = 0; !job->logdir && i < logdirs.count; i++)
        if (!is_finished(logdirs.at[i]))
            job->logdir = logdirs.at[i];
    return job->logdir || cairn_refuse(error, "%s under %s\n  name a logdir, or start a run with `run train`",
                                       logdirs.count ? "every run is finished" : "there is no run", parent);
}

static bool find_logdir(cairn_job *job, cairn_error *error) {
    if (!job->paths.count)
        return find_unfinished(job, "logs", error);
    const char *path = job->paths.at[0];
    if (!cairn_is_folder(path))
        return cairn_refuse(error,
                            "%s is a file, but a run resumes from its logdir\n"
                            "  to start a new run from its weights, use `run train trainer.loadckpt=FILE`",
                            path);
    if (!cairn_is_logdir(path))
        return find_unfinished(job, path, error);
    job->logdir = path;
    return true;
}

static bool resume(cairn_job *job, cairn_error *error) {
    if (cairn_experiment_overrides(&job->experiment, "trainer.logdir"))
        return cairn_refuse(error, "a resume cannot change trainer.logdir: a run continues in its own folder\n"
                                   "  move the folder, and give its new place as LOGDIR");
    cairn_run run = {.experiment = &job->experiment};
    bool ok = cairn_run_resume(&run, job->logdir, error);
    job->call->signal = cairn_stop_signal();
    cairn_run_close(&run);
    return ok;
}

static bool start(cairn_call *call, cairn_error *error) {
    cairn_job job = {.call = call};
    if (!cairn_job_sort_words(&job, 1, error) || !find_logdir(&job, error))
        return false;
    job.saved = cairn_config_load(call->arena, cairn_logdir_config(call->arena, job.logdir), error);
    return job.saved && cairn_job_run(&job, resume, error);
}

const cairn_command cairn_command_resume = {
    .name = "resume",
    .usage = "[LOGDIR] [OVERRIDE...]",
    .summary = "Continue a run in place, from its latest good checkpoint",
    .details =
        "Given a folder of runs, or by default logs, it takes the newest unfinished one. An override is applied\n"
        "and recorded in run.json, or refused:\n"
        "  run resume 'logs/raftstereo#0' optimizer.lr=1e-5\n",
    .flags = (const cairn_flag[]){CAIRN_JOB_FLAGS, {0}},
    .run = start,
};
