#include "runner/logdir/summary.h"

#include "runner/config/print.h"
#include "runner/experiment/options.h"
#include "runner/logdir/json.h"
#include "runner/logdir/lock.h"
#include "runner/logdir/log.h"

#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { MAX_BYTES = 64 << 20 };

const char *const cairn_run_state_names[] = {"running", "stopped", "finished", "failed", "pending", "killed"};

cairn_label cairn_processor_name(void) {
    cairn_label name = {"unknown"};
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return name;
    for (char line[256]; fgets(line, sizeof line, file);)
        if (sscanf(line, "model name : %135[^\n]", name.text) == 1)
            break;
    fclose(file);
    return name;
}

/* The time, the program and the machine. */
static void add_circumstances(cJSON *object) {
    cJSON_AddStringToObject(object, "started", cairn_time_text().text);
    cJSON_AddStringToObject(object, "version", CAIRN_VERSION);
    cJSON_AddItemToObject(object, "git_commit", *CAIRN_COMMIT ? cJSON_CreateString(CAIRN_COMMIT) : cJSON_CreateNull());
    cJSON *hardware = cJSON_AddObjectToObject(object, "hardware");
    struct utsname system = {0};
    uname(&system);
    cJSON_AddStringToObject(hardware, "host", system.nodename);
    cJSON_AddStringToObject(hardware, "architecture", system.machine);
    cJSON_AddStringToObject(hardware, "cpu", cairn_processor_name().text);
    cJSON_AddNumberToObject(hardware, "cores", (double)sysconf(_SC_NPROCESSORS_ONLN));
    cJSON_AddNumberToObject(hardware, "memory_bytes", (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE));
}

cJSON *cairn_summary_create(void) {
    static const char *const first[] = {
        "state",   "step",   "best",  "skipped_steps", "damaged_samples", "replaced_samples",
        "seconds", "device", "ranks", "threads",       "train_samples",   "val_samples"};
    cJSON *summary = cJSON_CreateObject();
    for (int i = 0; i < CAIRN_COUNT(first); i++)
        cJSON_AddNullToObject(summary, first[i]);
    add_circumstances(summary);
    cJSON_AddArrayToObject(summary, "resumes");
    return summary;
}

static const char *path_in(cairn_arena *arena, const char *logdir) {
    return cairn_arena_printf(arena, "%s/run.json", logdir);
}

/* NULL if it is missing or damaged. */
static cJSON *read_file(const char *logdir) {
    cairn_arena arena = {0};
    cairn_bytes text;
    cJSON *summary = cairn_read_file(&arena, path_in(&arena, logdir), MAX_BYTES, &text, &(cairn_error){0})
                         ? cJSON_Parse(text.data)
                         : NULL;
    cairn_arena_free(&arena);
    if (cJSON_IsArray(cJSON_GetObjectItem(summary, "resumes")))
        return summary;
    cJSON_Delete(summary);
    return NULL;
}

cJSON *cairn_summary_read(const char *logdir) {
    cJSON *summary = read_file(logdir);
    return summary ? summary : cairn_summary_create();
}

static double number_at(const cJSON *object, const char *name) {
    return cJSON_GetNumberValue(cJSON_GetObjectItem(object, name));
}

static cairn_run_state state_of(const cJSON *summary) {
    const char *name = cJSON_GetStringValue(cJSON_GetObjectItem(summary, "state"));
    for (int state = 0; name && state < CAIRN_RUN_PENDING; state++)
        if (!strcmp(name, cairn_run_state_names[state]))
            return (cairn_run_state)state;
    return CAIRN_RUN_PENDING;
}

static int count_at(const cJSON *summary, const char *name, int limit) {
    double count = number_at(summary, name);
    return count >= 1 && count <= limit ? (int)count : 0;
}

bool cairn_summary_check_format(const char *logdir, cairn_error *error) {
    cJSON *summary = read_file(logdir);
    int version = count_at(summary, "format_version", INT_MAX);
    cJSON_Delete(summary);
    return version <= CAIRN_FORMAT_VERSION ||
           cairn_refuse(error, "%s has format %d, but this Cairn reads only up to %d\n  update Cairn", logdir, version,
                        CAIRN_FORMAT_VERSION);
}

int cairn_summary_finished_at(const cJSON *summary) {
    return state_of(summary) == CAIRN_RUN_FINISHED ? count_at(summary, "step", CAIRN_MAX_STEPS) : 0;
}

int cairn_summary_threads(const cJSON *summary) {
    return count_at(summary, "threads", CAIRN_MAX_THREADS);
}

static void add_value(cJSON *object, const char *name, const cairn_config *value) {
    cairn_arena arena = {0};
    cJSON *parsed = value ? cJSON_Parse(cairn_config_json(&arena, value)) : NULL;
    cJSON_AddItemToObject(object, name, parsed ? parsed : cJSON_CreateNull());
    cairn_arena_free(&arena);
}

void cairn_summary_add_resume(cJSON *summary, const cairn_progress *progress, const cairn_overrides *overrides,
                              const cairn_changes *changes) {
    cJSON *resume = cJSON_CreateObject();
    cJSON_AddNumberToObject(resume, "step", (double)progress->step);
    cJSON *arguments = cJSON_AddArrayToObject(resume, "overrides");
    for (int i = 0; i < overrides->count; i++)
        cJSON_AddItemToArray(arguments, cJSON_CreateString(overrides->at[i].argument));
    cJSON *changed = cJSON_AddObjectToObject(resume, "changes");
    for (int i = 0; i < changes->count; i++) {
        cJSON *change = cJSON_AddObjectToObject(changed, changes->at[i].key);
        add_value(change, "old", changes->at[i].before);
        add_value(change, "new", changes->at[i].after);
    }
    cJSON_AddNumberToObject(resume, "threads", (double)progress->threads);
    add_circumstances(resume);
    cJSON_AddItemToArray(cJSON_GetObjectItem(summary, "resumes"), resume);
}

static void set(cJSON *summary, const char *name, cJSON *value) {
    if (cJSON_HasObjectItem(summary, name))
        cJSON_ReplaceItemInObject(summary, name, value);
    else
        cJSON_AddItemToObject(summary, name, value);
}

int cairn_summary_ranks(const cJSON *summary) {
    return count_at(summary, "ranks", INT_MAX);
}

int cairn_summary_samples(const cJSON *summary, const char *key) {
    return count_at(summary, key, INT_MAX);
}

void cairn_summary_set_samples(cJSON *summary, const char *key, int64_t samples) {
    set(summary, key, cJSON_CreateNumber((double)samples));
}

void cairn_summary_set_ranks(cJSON *summary, int ranks, const char *device) {
    set(summary, "ranks", cJSON_CreateNumber(ranks));
    set(summary, "device", cJSON_CreateString(device));
}

cJSON *cairn_summary_best(const cairn_progress *progress) {
    if (!progress->best_metric)
        return cJSON_CreateNull();
    cJSON *best = cJSON_CreateObject();
    cJSON_AddStringToObject(best, "metric", progress->best_metric);
    cairn_json_add_float(best, "value", progress->best_value);
    cJSON_AddNumberToObject(best, "step", (double)progress->best_step);
    return best;
}

static bool write_file(cJSON *summary, const char *logdir, cairn_run_state state, cairn_error *error) {
    set(summary, "state", cJSON_CreateString(cairn_run_state_names[state]));
    cairn_arena arena = {0};
    const char *text = cairn_json_text(&arena, summary);
    /* A failure may be recorded while a save is going on, and both threads would write the same draft. */
    static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&writing);
    bool ok = cairn_write_file(path_in(&arena, logdir), text, strlen(text), error);
    pthread_mutex_unlock(&writing);
    cairn_arena_free(&arena);
    return ok;
}

bool cairn_summary_write(cJSON *summary, const char *logdir, cairn_run_state state, const cairn_progress *progress,
                         cairn_error *error) {
    set(summary, "step", cJSON_CreateNumber((double)progress->step));
    set(summary, "best", cairn_summary_best(progress));
    set(summary, "skipped_steps", cJSON_CreateNumber((double)progress->skipped_steps));
    set(summary, "damaged_samples", cJSON_CreateNumber(progress->damaged.count));
    set(summary, "replaced_samples", cJSON_CreateNumber((double)progress->replaced_samples));
    set(summary, "seconds", cJSON_CreateNumber(progress->seconds));
    set(summary, "threads", cJSON_CreateNumber((double)progress->threads));
    set(summary, "format_version", cJSON_CreateNumber(CAIRN_FORMAT_VERSION));
    return write_file(summary, logdir, state, error);
}

bool cairn_summary_mark_failed(const char *logdir, cairn_error *error) {
    cJSON *summary = cairn_summary_read(logdir);
    bool ok = write_file(summary, logdir, CAIRN_RUN_FAILED, error);
    cJSON_Delete(summary);
    return ok;
}

static cairn_progress progress_of(cairn_arena *arena, const cJSON *summary) {
    const cJSON *best = cJSON_GetObjectItem(summary, "best");
    const char *metric = cJSON_GetStringValue(cJSON_GetObjectItem(best, "metric"));
    double value = number_at(best, "value"), seconds = number_at(summary, "seconds");
    return (cairn_progress){.step = count_at(summary, "step", CAIRN_MAX_STEPS),
                            .seconds = isfinite(seconds) ? seconds : 0,
                            .best_metric = metric && isfinite(value) ? cairn_arena_printf(arena, "%s", metric) : NULL,
                            .best_value = value,
                            .best_step = count_at(best, "step", CAIRN_MAX_STEPS)};
}

/* The lock is tested on both sides of the reading, since a run may begin or end meanwhile. */
cairn_run_status cairn_summary_status(cairn_arena *arena, const char *logdir) {
    cairn_lock_state before = cairn_lock_test(logdir);
    cJSON *summary = read_file(logdir);
    cairn_run_status status = {state_of(summary), progress_of(arena, summary)};
    cJSON_Delete(summary);
    if (status.state == CAIRN_RUN_RUNNING && before == CAIRN_LOCK_FREE && cairn_lock_test(logdir) == CAIRN_LOCK_FREE)
        status.state = CAIRN_RUN_KILLED;
    else if (status.state != CAIRN_RUN_FINISHED && before == CAIRN_LOCK_HELD)
        status.state = CAIRN_RUN_RUNNING;
    return status;
}
