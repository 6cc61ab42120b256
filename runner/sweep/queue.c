#include "runner/sweep/queue.h"

#include "runner/config/text.h"
#include "runner/experiment/experiment.h"
#include "runner/logdir/log.h"
#include "runner/logdir/summary.h"

#include <string.h>

/* Keys that say where and how a job runs, but not what it trains. */
static const char *const free_keys[] = {
    "dataset.root",       "dataset.path",      "dataloader.workers", "trainer.device",    "trainer.threads",
    "trainer.stop_after", "trainer.log_every", "trainer.save_every", "trainer.keep_last", "trainer.save_every_minutes",
    "dist.nproc",         "dist.timeout",      "dist.join_timeout",  CAIRN_PLUGINS_KEY,
};

static bool is_free(const char *key) {
    for (int i = 0; i < CAIRN_COUNT(free_keys); i++)
        if (!strcmp(key, free_keys[i]))
            return true;
    return cairn_is_data_path(key);
}

static bool is_swept(const cairn_sweep *sweep, const char *key) {
    cairn_names swept = sweep->jobs.at[0].swept;
    for (int i = 0; i < swept.count; i++)
        if (!strncmp(swept.at[i], key, strlen(key)) && swept.at[i][strlen(key)] == '=')
            return true;
    return false;
}

static bool check_override(const cairn_sweep *sweep, const char *argument, cairn_error *error) {
    cairn_arena *arena = sweep->arena;
    const char *start = argument + strspn(argument, "+");
    const char *key = cairn_arena_printf(arena, "%.*s", (int)strcspn(start, "="), start);
    if (is_free(key) && !is_swept(sweep, key))
        return true;
    return cairn_refuse(error,
                        "a resume cannot change %s: the jobs of a sweep are frozen\n"
                        "  start a new sweep, or change one job: run resume %s OVERRIDE\n"
                        "  for all jobs, these may be set unless they are swept: %s",
                        key, cairn_shell_path(arena, cairn_sweep_logdir(arena, sweep, 0)),
                        cairn_text_join(arena, free_keys, CAIRN_COUNT(free_keys), ", "));
}

static bool bind_job(cairn_arena *scratch, const cairn_sweep *sweep, const cairn_queued_job *job,
                     cairn_experiment *experiment, cairn_error *error) {
    const cairn_config *saved = cairn_sweep_config(scratch, sweep, job->number, error);
    cairn_composition composition;
    return saved && cairn_recompose(scratch, &(cairn_config_source){0}, saved, job->overrides, &composition, error) &&
           cairn_experiment_bind(scratch, &composition, experiment, error);
}

void cairn_queue_add_stop(const cairn_sweep *sweep, cairn_queued_job *job) {
    int stop_after = sweep->jobs.at[job->number].stop_after;
    if (stop_after)
        CAIRN_PUSH(sweep->arena, &job->overrides,
                   cairn_arena_printf(sweep->arena, "trainer.stop_after=%d", stop_after));
}

static bool consider(cairn_queue *queue, const cairn_sweep *sweep, const cairn_queue_request *request, int number,
                     cairn_arena *scratch, cairn_error *error) {
    cairn_run_status status = cairn_summary_status(scratch, cairn_sweep_logdir(scratch, sweep, number));
    bool left_failed = status.state == CAIRN_RUN_FAILED && !request->retry_failed;
    queue->failed += left_failed;
    if (left_failed || status.state == CAIRN_RUN_FINISHED)
        return true;
    cairn_queued_job job = {.number = number, .overrides = request->overrides, .device = CAIRN_DEVICE_CPU, .ranks = 1};
    cairn_queue_add_stop(sweep, &job);
    cairn_experiment experiment;
    cairn_error reason = {0};
    if (bind_job(scratch, sweep, &job, &experiment, &reason)) {
        job.device = experiment.trainer.device;
        job.ranks = experiment.dist.nproc;
        job.threads = experiment.trainer.threads;
        cairn_optional_int stop = experiment.trainer.stop_after;
        if (stop.set && stop.value <= status.progress.step && status.progress.step < experiment.schedule.steps)
            return true;
    } else if (request->overrides.count) /* otherwise the job's own config is at fault, and it fails alone */
        return cairn_refuse(error, "job %d: %s", number, reason.message);
    CAIRN_PUSH(sweep->arena, &queue->jobs, job);
    return true;
}

bool cairn_queue_fill(cairn_queue *queue, const cairn_sweep *sweep, const cairn_queue_request *request,
                      cairn_error *error) {
    *queue = (cairn_queue){0};
    cairn_optional_int only = request->only;
    bool ok = true;
    for (int i = 0; ok && i < request->overrides.count; i++)
        ok = check_override(sweep, request->overrides.at[i], error);
    for (int number = 0; ok && number < sweep->jobs.count; number++) {
        cairn_arena scratch = {0};
        ok = (only.set && number != only.value) || consider(queue, sweep, request, number, &scratch, error);
        cairn_arena_free(&scratch);
    }
    return ok;
}
