#include "runner/commands/join.h"
#include "runner/commands/sweep.h"
#include "runner/config/yaml.h"
#include "runner/logdir/logdir.h"
#include "runner/train/follow.h"
#include "runner/train/signals.h"

static bool is_finished(const char *logdir) {
    cJSON *summary = cairn_summary_read(logdir);
    bool finished = cairn_summary_finished_at(summary);
    cJSON_Delete(summary);
    return finished;
}

/* One that cannot be read is not, so that resuming it tells the user why. */
static bool is_finished_sweep(const char *folder) {
    cairn_arena arena = {0};
    cairn_sweep sweep = {.arena = &arena};
    bool finished = cairn_sweep_read(&sweep, folder, &(cairn_error){0});
    for (int job = 0; finished && job < sweep.jobs.count; job++)
        finished = is_finished(cairn_sweep_logdir(&arena, &sweep, job));
    cairn_arena_free(&arena);
    return finished;
}

static bool find_unfinished(cairn_job *job, const char *parent, cairn_error *error) {
    cairn_names logdirs;
    if (!cairn_logdir_list(job->call->arena, parent, &logdirs, error))
        return false;
    for (int i = 0; !job->logdir && i < logdirs.count; i++)
        if (!(cairn_is_sweep(logdirs.at[i]) ? is_finished_sweep : is_finished)(logdirs.at[i]))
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
    if (!cairn_is_logdir(path) && !cairn_is_sweep(path))
        return find_unfinished(job, path, error);
    job->logdir = path;
    return true;
}

static bool resume(cairn_job *job, cairn_error *error) {
    if (cairn_experiment_overrides(&job->experiment, "trainer.logdir"))
        return cairn_refuse(error, "a resume cannot change trainer.logdir: a run continues in its own folder\n"
                                   "  move the folder, and give its new place as LOGDIR");
    bool ok = cairn_run_on_ranks(&job->experiment, cairn_run_resume, job->logdir, error);
    job->call->signal = cairn_stop_signal();
    return ok;
}

static bool resume_sweep(cairn_job *job, cairn_error *error) {
    static const char *const composing[] = {"--config-path", "--config-name", "--config-dir", "--cfg",
                                            "--package",     "--resolve",     "--strict",     NULL};
    cairn_call *call = job->call;
    cairn_sweep sweep = {.arena = call->arena};
    cairn_launcher launcher = {0};
    bool ok = cairn_call_refuse_flags(call, composing, "is not for a sweep, whose jobs are composed already", error) &&
              cairn_sweep_read(&sweep, job->logdir, error) &&
              (cairn_call_flag(call, "--only") ||
               (cairn_launcher_read(call->arena, job->logdir, &launcher, error) &&
                cairn_launcher_take_overrides(call->arena, &launcher, &job->overrides, error) &&
                cairn_call_launcher(call, &launcher, error))) &&
              cairn_call_run_sweep(call, &sweep, &launcher, job->overrides, error);
    cairn_sweep_close(&sweep);
    return ok;
}

static bool start(cairn_call *call, cairn_error *error) {
    cairn_job job = {.call = call};
    if (!cairn_job_sort_words(&job, 1, error) || !find_logdir(&job, error))
        return false;
    if (cairn_is_sweep(job.logdir))
        return cairn_refuse_launcher(call->arena, error) && resume_sweep(&job, error);
    const char *reason = cairn_arena_printf(call->arena, "is for a sweep, but %s is a single run", job.logdir);
    if (!cairn_call_refuse_flags(call, cairn_sweep_flag_names, reason, error) ||
        !cairn_call_refuse_flags(call, (const char *[]){"--only", "--dry-run", NULL}, reason, error) ||
        !cairn_summary_check_format(job.logdir, error))
        return false;
    job.saved = cairn_config_load(call->arena, cairn_logdir_config(call->arena, job.logdir), error);
    return job.saved && cairn_job_run(&job, resume, error);
}

const cairn_command cairn_command_resume = {
    .name = "resume",
    .usage = "[LOGDIR] [OVERRIDE...]",
    .summary = "Continue a run or a sweep in place, from the latest good checkpoints",
    .details =
        "Given a folder of runs, or by default logs, it takes the newest unfinished one. An override is applied\n"
        "and recorded in run.json, or refused:\n"
        "  run resume 'logs/raftstereo#0' optimizer.lr=1e-5\n"
        "In a sweep, finished jobs are left as they are, and the others run as at the last launch.\n",
    .flags = (const cairn_flag[]){CAIRN_JOB_FLAGS,
                                  CAIRN_SWEEP_FLAGS,
                                  {"--only", NULL, "JOB", "in a sweep, run this one job, on this machine"},
                                  {"--dry-run", NULL, NULL, "in a sweep, list the jobs that would run"},
                                  {0}},
    .run = start,
};
