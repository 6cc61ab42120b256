#include "runner/sweep/slurm.h"

#include "core/suggest.h"
#include "runner/config/print.h"
#include "runner/config/text.h"
#include "runner/logdir/log.h"
#include "runner/sweep/process.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* Slurm may send a signal this much earlier than it was asked to. */
enum { SIGNAL_SLACK_S = 60, SIGNAL_DELAY_S = 120 };

/* The names are those of Hydra's submitit launcher. */
typedef struct {
    const char *key;
    const char *option; /* of sbatch; NULL if the key is read on its own */
    const char *unit;   /* if the value is a whole number */
} slurm_setting;

static const slurm_setting known[] = {
    {"name", "job-name", NULL},
    {"partition", "partition", NULL},
    {"account", "account", NULL},
    {"qos", "qos", NULL},
    {"constraint", "constraint", NULL},
    {"exclude", "exclude", NULL},
    {"nodelist", "nodelist", NULL},
    {"comment", "comment", NULL},
    {"timeout_min", "time", ""},
    {"cpus_per_task", "cpus-per-task", ""},
    {"cpus_per_gpu", "cpus-per-gpu", ""},
    {"gres", "gres", NULL},
    {"gpus_per_node", "gpus-per-node", NULL},
    {"gpus_per_task", "gpus-per-task", NULL},
    {"mem_gb", "mem", "G"},
    {"mem_per_cpu", "mem-per-cpu", NULL},
    {"mem_per_gpu", "mem-per-gpu", NULL},
    {"signal_delay_s", NULL, ""},
    {"array_parallelism", NULL, ""},
    {"additional_parameters", NULL, NULL},
    {"setup", NULL, NULL},
};

static const char *const unheeded[] = {"nodes",           "tasks_per_node", "submitit_folder", "stderr_to_stdout",
                                       "max_num_timeout", "srun_args"};

/* The array depends on these being as the script has them. */
static const char *const reserved[] = {"array", "signal", "wrap"};

static bool is_among(const char *name, const char *const *names, int count) {
    for (int i = 0; i < count; i++)
        if (!strcmp(name, names[i]))
            return true;
    return false;
}

static const cairn_config *setting(const cairn_launcher *launcher, const char *key) {
    const cairn_config *value = cairn_config_child(launcher->settings, key);
    return value && value->kind != CAIRN_CONFIG_NULL ? value : NULL;
}

static int whole_setting(const cairn_launcher *launcher, const char *key) {
    const cairn_config *value = setting(launcher, key);
    return value && value->kind == CAIRN_CONFIG_INT && value->integer <= INT_MAX ? (int)value->integer : 0;
}

int cairn_slurm_threads(const cairn_launcher *launcher) {
    int cpus = whole_setting(launcher, "cpus_per_task");
    return cpus < CAIRN_MAX_THREADS ? cpus : CAIRN_MAX_THREADS;
}

/* Checking */

static bool check_scalar(const cairn_config *value, cairn_error *error) {
    return (!cairn_config_is_container(value) && value->kind != CAIRN_CONFIG_MISSING &&
            !(value->text && strpbrk(value->text, "\r\n"))) ||
           cairn_refuse_at(error, value->origin, "the Slurm setting %s must be a number or one line of text",
                           value->place.key);
}

static bool check_additional(const cairn_config *map, cairn_error *error) {
    if (map->kind != CAIRN_CONFIG_MAP)
        return cairn_refuse_at(error, map->origin,
                               "hydra.launcher.additional_parameters must be a map of sbatch's options");
    for (int i = 0; i < map->items.count; i++) {
        const cairn_config *item = map->items.at[i];
        const char *key = item->place.key;
        if (!*key || *key == '-' || key[strspn(key, "abcdefghijklmnopqrstuvwxyz0123456789_-")])
            return cairn_refuse_at(error, item->origin,
                                   "%s is not the name of a long option of sbatch, such as mail_user", key);
        if (is_among(key, reserved, CAIRN_COUNT(reserved)))
            return cairn_refuse_at(error, item->origin, "Cairn decides sbatch's --%s itself", key);
        if (!check_scalar(item, error))
            return false;
    }
    return true;
}

static bool check_setup(const cairn_config *list, cairn_error *error) {
    bool ok = list->kind == CAIRN_CONFIG_LIST;
    for (int i = 0; ok && i < list->items.count; i++)
        ok = list->items.at[i]->text != NULL;
    return ok || cairn_refuse_at(error, list->origin, "hydra.launcher.setup must be a list of shell commands");
}

static bool check_value(const cairn_launcher *launcher, const slurm_setting *kind, cairn_error *error) {
    const cairn_config *value = setting(launcher, kind->key);
    if (!value)
        return true;
    if (kind->unit)
        return whole_setting(launcher, kind->key) > 0 ||
               cairn_refuse_at(error, value->origin, "hydra.launcher.%s must be a whole number above 0", kind->key);
    if (kind->option)
        return check_scalar(value, error);
    return strcmp(kind->key, "setup") ? check_additional(value, error) : check_setup(value, error);
}

static bool check_setting(cairn_arena *arena, cairn_launcher *launcher, const cairn_config *value, cairn_error *error) {
    const char *key = value->place.key;
    cairn_suggestion suggestion = {.word = key};
    for (int i = 0; i < CAIRN_COUNT(known); i++) {
        if (!strcmp(key, known[i].key))
            return check_value(launcher, &known[i], error);
        cairn_suggest(&suggestion, known[i].key);
    }
    if (is_among(key, unheeded, CAIRN_COUNT(unheeded))) {
        CAIRN_PUSH(arena, &launcher->warnings,
                   cairn_arena_printf(arena, "Cairn does not act on hydra.launcher.%s", key));
        return true;
    }
    cairn_origin_error(error, value->origin, "hydra.launcher.%s is not a setting for Slurm", key);
    if (suggestion.best)
        cairn_error_advise(error, "did you mean hydra.launcher.%s?", suggestion.best);
    cairn_error_advise(error, "any option of sbatch can be given as hydra.launcher.additional_parameters.NAME");
    return false;
}

/* The most that still leaves a task time to train before the signal. */
static int64_t longest_delay(const cairn_launcher *launcher) {
    int minutes = whole_setting(launcher, "timeout_min");
    return minutes ? ((int64_t)minutes * 60 - SIGNAL_SLACK_S) / 2 : INT_MAX;
}

bool cairn_slurm_check(cairn_arena *arena, cairn_launcher *launcher, cairn_error *error) {
    for (int i = 0; i < launcher->settings->items.count; i++)
        if (!check_setting(arena, launcher, launcher->settings->items.at[i], error))
            return false;
    return (longest_delay(launcher) > 0 && whole_setting(launcher, "signal_delay_s") <= longest_delay(launcher)) ||
           cairn_refuse(error,
                        "hydra.launcher.timeout_min leaves too little time to train before a task is told to stop\n"
                        "  it must cover a minute and twice hydra.launcher.signal_delay_s");
}

/* Writing */

typedef struct {
    cairn_arena *arena;
    cairn_text text;
} script;

static void add_line(script *out, const char *line) {
    cairn_text_add(out->arena, &out->text, line);
    cairn_text_add(out->arena, &out->text, "\n");
}

/* sbatch reads these lines itself, with quoting of its own. To the shell they are comments. */
static void add_option(script *out, const char *name, const char *value) {
    const char *quote = strpbrk(value, " \t\"'\\#") || !*value ? "\"" : "";
    add_line(out, cairn_arena_printf(out->arena, "#SBATCH --%s=%s%s%s", name, quote,
                                     cairn_text_escape(out->arena, value, "\"\\", "\\"), quote));
}

static const char *value_text(cairn_arena *arena, const cairn_config *value) {
    return value->spelling ? value->spelling : cairn_config_str(arena, value);
}

static void add_settings(script *out, const cairn_launcher *launcher) {
    cairn_arena *arena = out->arena;
    for (const slurm_setting *kind = known; kind < known + CAIRN_COUNT(known); kind++) {
        const cairn_config *value = setting(launcher, kind->key);
        if (value && kind->option)
            add_option(out, kind->option,
                       kind->unit ? cairn_arena_printf(arena, "%d%s", whole_setting(launcher, kind->key), kind->unit)
                                  : value_text(arena, value));
    }
    const cairn_config *more = setting(launcher, "additional_parameters");
    for (int i = 0; more && i < more->items.count; i++) {
        const cairn_config *value = more->items.at[i];
        char *name = cairn_arena_printf(arena, "%s", value->place.key);
        for (char *underscore; (underscore = strchr(name, '_'));)
            *underscore = '-';
        if (value->kind == CAIRN_CONFIG_BOOL && value->truth)
            add_line(out, cairn_arena_printf(arena, "#SBATCH --%s", name));
        else if (value->kind != CAIRN_CONFIG_BOOL && value->kind != CAIRN_CONFIG_NULL)
            add_option(out, name, value_text(arena, value));
    }
}

static bool mentions(const cairn_config *map, const char *part) {
    for (int i = 0; i < map->items.count; i++) {
        const cairn_config *item = map->items.at[i];
        if (item->kind == CAIRN_CONFIG_MAP ? mentions(item, part)
                                           : item->kind != CAIRN_CONFIG_NULL && strstr(item->place.key, part))
            return true;
    }
    return false;
}

/* What the jobs' configs call for, unless the settings speak of it. */
static void add_needs(script *out, const cairn_queue *queue, const cairn_launcher *launcher) {
    int threads = 0, gpus = 0;
    for (const cairn_queued_job *job = queue->jobs.at; job < queue->jobs.at + queue->jobs.count; job++) {
        threads = MAX(threads, job->ranks > 1 ? job->ranks * MAX(job->threads, 1) : job->threads);
        gpus = MAX(gpus, job->device == CAIRN_DEVICE_CUDA ? job->ranks : 0);
    }
    if (threads && !mentions(launcher->settings, "cpus"))
        add_option(out, "cpus-per-task", cairn_arena_printf(out->arena, "%d", threads));
    if (gpus && !mentions(launcher->settings, "gpus") && !mentions(launcher->settings, "gres"))
        add_option(out, "gres", cairn_arena_printf(out->arena, "gpu:%d", gpus));
}

/* "0-3,7%2" */
static const char *array_text(cairn_arena *arena, const cairn_queue *queue, int parallel) {
    int *numbers = CAIRN_NEW(arena, int, queue->jobs.count);
    for (int i = 0; i < queue->jobs.count; i++)
        numbers[i] = queue->jobs.at[i].number;
    const char *ranges = cairn_job_ranges(arena, numbers, queue->jobs.count);
    return parallel ? cairn_arena_printf(arena, "%s%%%d", ranges, parallel) : ranges;
}

/* The user's settings come last, since the later of two options wins. */
static void add_header(script *out, const char *folder, const cairn_queue *queue, const cairn_launcher *launcher) {
    cairn_arena *arena = out->arena;
    int64_t delay = whole_setting(launcher, "signal_delay_s"), longest = longest_delay(launcher);
    delay = delay ? delay : longest < SIGNAL_DELAY_S ? longest : SIGNAL_DELAY_S;
    add_line(out, "#!/bin/bash");
    if (!setting(launcher, "name"))
        add_option(out, "job-name", strrchr(folder, '/') + 1);
    add_option(out, "array", array_text(arena, queue, whole_setting(launcher, "array_parallelism")));
    add_option(out, "output",
               cairn_arena_printf(arena, "%s/slurm/%%a.out", cairn_text_escape(arena, folder, "%", "%")));
    add_option(out, "open-mode", "append");
    add_option(out, "signal", cairn_arena_printf(arena, "B:USR1@%d", (int)delay));
    add_line(out, "#SBATCH --requeue");
    add_needs(out, queue, launcher);
    add_settings(out, launcher);
}

static const char before_setup[] =
    "\n# Slurm sends USR1 ahead of the time limit. A task that is pre-empted, Slurm requeues itself.\n"
    "job= requeue=\n"
    "trap 'requeue=1; kill -USR1 $job' USR1\n";

static const char before_command[] = "set +e\n"
                                     "trap 'kill -TERM $job' TERM";

static const char after_command[] = "job=$!\n"
                                    "while kill -0 $job 2>/dev/null; do wait $job; done # a trap cuts a wait short\n"
                                    "wait $job\n"
                                    "status=$?\n"
                                    "if [[ $requeue ]] && ((status > 128)); then\n"
                                    "    scontrol requeue \"$SLURM_JOB_ID\"\n"
                                    "fi\n"
                                    "exit $status";

static bool same_overrides(const cairn_queue *queue) {
    cairn_names first = queue->jobs.at[0].overrides;
    for (const cairn_queued_job *job = queue->jobs.at; job < queue->jobs.at + queue->jobs.count; job++)
        for (int i = 0; i < first.count || i < job->overrides.count; i++)
            if (job->overrides.count != first.count || strcmp(job->overrides.at[i], first.at[i]))
                return false;
    return true;
}

static void add_body(script *out, const char *command, const cairn_queue *queue, const cairn_launcher *launcher) {
    cairn_text_add(out->arena, &out->text, before_setup);
    const cairn_config *setup = setting(launcher, "setup");
    for (int i = 0; setup && i < setup->items.count; i++)
        add_line(out, setup->items.at[i]->text);
    cairn_names overrides = queue->jobs.at[0].overrides;
    for (int i = 0; i < overrides.count; i++)
        command = cairn_arena_printf(out->arena, "%s %s", command, cairn_shell_path(out->arena, overrides.at[i]));
    add_line(out, cairn_arena_printf(out->arena, "%s\n%s &", before_command, command));
    add_line(out, after_command);
}

static bool check_folder(const char *folder, cairn_error *error) {
    return !strpbrk(folder, "\\\r\n") ||
           cairn_refuse(error, "Slurm cannot write its output under %s, since the path has a backslash or a line break",
                        folder);
}

const char *cairn_slurm_script(const cairn_sweep *sweep, const cairn_queue *queue, const cairn_launcher *launcher,
                               bool retry_failed, cairn_error *error) {
    cairn_arena *arena = sweep->arena;
    char here[PATH_MAX];
    const char *folder = *sweep->folder == '/' || !getcwd(here, sizeof here)
                             ? sweep->folder
                             : cairn_arena_printf(arena, "%s/%s", here, sweep->folder);
    const char *program = cairn_own_program(arena, error);
    if (!same_overrides(queue))
        cairn_error_set(error, CAIRN_REFUSED, "the tasks of a Slurm array cannot differ in trainer.stop_after");
    if (error->status != CAIRN_OK || !check_folder(folder, error))
        return NULL;
    script out = {.arena = arena};
    add_header(&out, folder, queue, launcher);
    add_body(&out,
             cairn_arena_printf(arena, "%s resume %s --only \"$SLURM_ARRAY_TASK_ID\"%s",
                                cairn_shell_path(arena, program), cairn_shell_path(arena, folder),
                                retry_failed ? " --retry-failed" : ""),
             queue, launcher);
    return cairn_text_take(&out.text);
}
