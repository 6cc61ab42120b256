#include "runner/commands/sweep.h"

#include "runner/logdir/json.h"
#include "runner/logdir/lock.h"
#include "runner/logdir/log.h"
#include "runner/logdir/logdir.h"
#include "runner/sweep/grid.h"
#include "runner/sweep/pool.h"
#include "runner/sweep/slurm.h"
#include "runner/sweep/table.h"
#include "runner/train/signals.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

const char *const cairn_sweep_flag_names[] = {"--jobs", "--launcher", "--fail-fast", "--retry-failed", "--json", NULL};

bool cairn_call_refuse_flags(const cairn_call *call, const char *const *names, const char *reason, cairn_error *error) {
    for (; *names; names++)
        if (cairn_call_flag(call, *names))
            return cairn_refuse(error, "%s %s", *names, reason);
    return true;
}

static bool number_flag(const cairn_call *call, const char *name, int low, int high, int *value, cairn_error *error) {
    const char *text = cairn_call_flag(call, name);
    if (!text)
        return true;
    int64_t number = cairn_logdir_number(text, "", "");
    if (number < low || number > high)
        return cairn_refuse(error, "%s takes a whole number from %d to %d, not %s", name, low, high, text);
    *value = (int)number;
    return true;
}

bool cairn_call_launcher(cairn_call *call, cairn_launcher *launcher, cairn_error *error) {
    const char *name = cairn_call_flag(call, "--launcher");
    if (name && strcasecmp(name, "slurm") && strcasecmp(name, "local"))
        return cairn_refuse(error, "--launcher takes local or slurm, not %s", name);
    if (name)
        launcher->slurm = !strcasecmp(name, "slurm");
    int parallel = 0;
    if (!number_flag(call, "--jobs", 1, launcher->slurm ? CAIRN_MAX_JOBS : CAIRN_MAX_PARALLEL, &parallel, error))
        return false;
    if (parallel)
        cairn_launcher_set_parallel(call->arena, launcher, parallel);
    if (launcher->slurm && !(cairn_call_refuse_flags(call, (const char *[]){"--fail-fast", "--json", NULL},
                                                     "is for jobs on this machine, not for Slurm's", error) &&
                             cairn_slurm_check(call->arena, launcher, error)))
        return false;
    if (!launcher->slurm && !name)
        cairn_launcher_warn_of_local(call->arena, launcher);
    return cairn_call_warn(call, launcher->warnings, error);
}

static const char *jobs_text(cairn_arena *arena, int count) {
    return cairn_arena_printf(arena, "%d job%s", count, count == 1 ? "" : "s");
}

/* A command that the user can paste. */
static const char *command_text(const cairn_sweep *sweep, const char *command) {
    return cairn_arena_printf(sweep->arena, "%s %s %s", cairn_shell_path(sweep->arena, program_invocation_name),
                              command, cairn_shell_path(sweep->arena, sweep->folder));
}

/* A dry run */

static void list_jobs(const cairn_sweep *sweep, const cairn_queue *queue, FILE *stream) {
    cairn_grid grid = {.arena = sweep->arena};
    for (int i = 0; i < queue->jobs.count; i++) {
        const cairn_sweep_job *job = &sweep->jobs.at[queue->jobs.at[i].number];
        const char *number = cairn_arena_printf(sweep->arena, "%d", queue->jobs.at[i].number);
        cairn_grid_line(&grid);
        cairn_grid_cell(&grid, number);
        cairn_grid_cell(&grid, cairn_sweep_label(sweep->arena, sweep, queue->jobs.at[i].number));
        cairn_grid_cell(&grid,
                        strcmp(job->subdir, number) ? cairn_arena_printf(sweep->arena, "in %s/", job->subdir) : "");
    }
    fputs(cairn_grid_text(&grid), stream);
}

static void list_jobs_as_json(const cairn_sweep *sweep, const cairn_queue *queue) {
    for (int i = 0; i < queue->jobs.count; i++) {
        const cairn_sweep_job *job = &sweep->jobs.at[queue->jobs.at[i].number];
        cJSON *line = cJSON_CreateObject();
        cJSON_AddNumberToObject(line, "job", queue->jobs.at[i].number);
        cJSON_AddStringToObject(line, "subdir", job->subdir);
        cJSON_AddItemToObject(line, "swept", cairn_json_names(job->swept));
        cairn_json_print_line(line, stdout);
    }
}

bool cairn_call_preview(const cairn_call *call, const cairn_sweep *sweep, const cairn_queue *queue,
                        const cairn_launcher *launcher, cairn_error *error) {
    if (cairn_call_flag(call, "--json"))
        list_jobs_as_json(sweep, queue);
    else
        list_jobs(sweep, queue, launcher->slurm ? stderr : stdout);
    if (!launcher->slurm || !queue->jobs.count)
        return true;
    const char *script = cairn_slurm_script(sweep, queue, launcher, cairn_call_flag(call, "--retry-failed"), error);
    if (script)
        fputs(script, stdout);
    return script != NULL;
}

/* A real one */

static bool lay_out(const cairn_sweep *sweep, const cairn_queue *queue, cairn_error *error) {
    for (int i = 0; i < queue->jobs.count && !cairn_stop_signal(); i++)
        if (!cairn_sweep_lay_out(sweep, queue->jobs.at[i].number, error))
            return false;
    return true;
}

static bool summarise(const cairn_sweep *sweep, cairn_error *error) {
    return cairn_table_summarise(&(cairn_table){.arena = sweep->arena}, sweep, error);
}

static bool begin(const cairn_sweep *sweep, const cairn_queue *queue, const cairn_launcher *launcher,
                  cairn_error *error) {
    const char *path = cairn_logdir_join(sweep->arena, sweep->folder, "launcher.yaml");
    const char *text = cairn_launcher_yaml(sweep->arena, launcher, error);
    fprintf(stderr, "sweep: %s, %d of %s to run\n", sweep->folder, queue->jobs.count,
            jobs_text(sweep->arena, sweep->jobs.count));
    return text && cairn_write_file(path, text, strlen(text), error) && lay_out(sweep, queue, error) &&
           summarise(sweep, error);
}

static bool conclude(cairn_call *call, const cairn_sweep *sweep, cairn_pool_result result, cairn_error *error) {
    cairn_arena *arena = sweep->arena;
    const char *resume = command_text(sweep, "resume");
    call->signal = cairn_stop_signal();
    if (call->signal)
        fprintf(stderr, "the sweep is stopped (%s); to go on:\n  %s\n", strsignal(call->signal), resume);
    if (call->signal || (!result.failed && !result.cut_short))
        return true;
    const char *failed = result.failed ? cairn_arena_printf(arena, "%s failed", jobs_text(arena, result.failed)) : "";
    const char *rest =
        cairn_arena_printf(arena, "%s%s did not finish", *failed ? ", and " : "", jobs_text(arena, result.cut_short));
    return cairn_fail(error, "%s%s\n  once the cause is gone: %s%s", failed, result.cut_short ? rest : "", resume,
                      result.failed ? " --retry-failed" : "");
}

static bool submit(const cairn_call *call, const cairn_sweep *sweep, const cairn_queue *queue,
                   const cairn_launcher *launcher, cairn_error *error) {
    const char *script = cairn_slurm_script(sweep, queue, launcher, cairn_call_flag(call, "--retry-failed"), error);
    const char *array =
        script && begin(sweep, queue, launcher, error) ? cairn_slurm_submit(sweep, script, error) : NULL;
    if (array)
        fprintf(stderr, "submitted as Slurm's job array %s; to follow it:\n  %s\n", array, command_text(sweep, "ls"));
    return array != NULL;
}

static bool run_here(cairn_call *call, const cairn_sweep *sweep, const cairn_queue *queue,
                     const cairn_launcher *launcher, cairn_error *error) {
    cairn_pool_options options = {launcher->parallel ? launcher->parallel : 1, cairn_call_flag(call, "--fail-fast")};
    cairn_pool_result result = {0};
    cairn_signals_catch();
    if (queue->jobs.count &&
        !(begin(sweep, queue, launcher, error) && cairn_pool_run(sweep, queue, options, &result, error)))
        return false;
    cairn_table table = {.arena = sweep->arena};
    bool ok = cairn_table_summarise(&table, sweep, error);
    fputs(cairn_table_print(&table, cairn_call_flag(call, "--json") ? CAIRN_TABLE_JSON : CAIRN_TABLE_TEXT), stdout);
    fflush(stdout); /* so that the last words come after it */
    result.failed += queue->failed;
    return ok && conclude(call, sweep, result, error);
}

/* Many processes may do this at once, so it leaves the sweep unlocked. */
static bool run_one(cairn_call *call, const cairn_sweep *sweep, cairn_queue_request request, cairn_error *error) {
    static const char *const about_all_jobs[] = {"--jobs", "--launcher", "--fail-fast", "--json", "--dry-run", NULL};
    cairn_queue queue;
    cairn_pool_result result = {0};
    request.only.set = true;
    cairn_signals_catch();
    if (!cairn_call_refuse_flags(call, about_all_jobs, "does not go with --only", error) ||
        !number_flag(call, "--only", 0, sweep->jobs.count - 1, &request.only.value, error) ||
        !cairn_queue_fill(&queue, sweep, &request, error) || !lay_out(sweep, &queue, error) ||
        !cairn_pool_run(sweep, &queue, (cairn_pool_options){.parallel = 1}, &result, error))
        return false;
    if (!queue.jobs.count && !queue.failed)
        fprintf(stderr, "job %d has nothing left to do\n", request.only.value);
    result.failed += queue.failed;
    return summarise(sweep, error) && conclude(call, sweep, result, error);
}

bool cairn_call_run_sweep(cairn_call *call, cairn_sweep *sweep, const cairn_launcher *launcher, cairn_names overrides,
                          cairn_error *error) {
    cairn_queue_request request = {.overrides = overrides, .retry_failed = cairn_call_flag(call, "--retry-failed")};
    if (cairn_call_flag(call, "--only"))
        return run_one(call, sweep, request, error);
    bool dry = cairn_call_flag(call, "--dry-run");
    if (!dry && !sweep->lock)
        sweep->lock = cairn_lock_folder(sweep->folder, error);
    cairn_queue queue;
    int submitted = 0;
    if ((!dry && !sweep->lock) || !cairn_queue_fill(&queue, sweep, &request, error) ||
        (launcher->slurm && !cairn_slurm_drop_submitted(sweep, &queue, &submitted, error)))
        return false;
    if (submitted)
        fprintf(stderr, "Slurm has %s in its queue already\n", jobs_text(sweep->arena, submitted));
    if (dry && !queue.jobs.count)
        fprintf(stderr, "no job would run%s\n", queue.failed ? "; --retry-failed takes those that failed" : "");
    if (dry)
        return cairn_call_preview(call, sweep, &queue, launcher, error);
    return launcher->slurm && queue.jobs.count ? submit(call, sweep, &queue, launcher, error)
                                               : run_here(call, sweep, &queue, launcher, error);
}
