#include "runner/train/summary.h"

#include "runner/config/print.h"
#include "runner/train/json.h"
#include "runner/train/log.h"
#include "runner/train/options.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { MAX_BYTES = 64 << 20 };

static const char *const states[] = {"running", "stopped", "finished", "failed"};

static void add_processor(cJSON *hardware) {
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return;
    char line[256], name[256];
    while (fgets(line, sizeof line, file))
        if (sscanf(line, "model name : %255[^\n]", name) == 1) {
            cJSON_AddStringToObject(hardware, "cpu", name);
            break;
        }
    fclose(file);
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
    add_processor(hardware);
    cJSON_AddNumberToObject(hardware, "cores", (double)sysconf(_SC_NPROCESSORS_ONLN));
    cJSON_AddNumberToObject(hardware, "memory_bytes", (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE));
}

cJSON *cairn_summary_create(void) {
    static const char *const first[] = {"state", "step", "best", "skipped_steps", "seconds", "threads"};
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

cJSON *cairn_summary_read(const char *logdir) {
    cairn_arena arena = {0};
    cairn_bytes text;
    cJSON *summary = cairn_read_file(&arena, path_in(&arena, logdir), MAX_BYTES, &text, &(cairn_error){0})
                         ? cJSON_Parse(text.data)
                         : NULL;
    cairn_arena_free(&arena);
    if (cJSON_IsArray(cJSON_GetObjectItem(summary, "resumes")))
        return summary;
    cJSON_Delete(summary);
    return cairn_summary_create();
}

static int count_at(const cJSON *summary, const char *name, int limit) {
    double count = cJSON_GetNumberValue(cJSON_GetObjectItem(summary, name));
    return count >= 1 && count <= limit ? (int)count : 0;
}

int cairn_summary_finished_at(const cJSON *summary) {
    const char *state = cJSON_GetStringValue(cJSON_GetObjectItem(summary, "state"));
    return state && !strcmp(state, states[CAIRN_RUN_FINISHED]) ? count_at(summary, "step", CAIRN_MAX_STEPS) : 0;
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

static cJSON *best_of(const cairn_progress *progress) {
    if (!progress->best_metric)
        return cJSON_CreateNull();
    cJSON *best = cJSON_CreateObject();
    cJSON_AddStringToObject(best, "metric", progress->best_metric);
    cairn_json_add_float(best, "value", progress->best_value);
    cJSON_AddNumberToObject(best, "step", (double)progress->best_step);
    return best;
}

bool cairn_summary_write(cJSON *summary, const char *logdir, cairn_run_state state, const cairn_progress *progress,
                         cairn_error *error) {
    set(summary, "state", cJSON_CreateString(states[state]));
    set(summary, "step", cJSON_CreateNumber((double)progress->step));
    set(summary, "best", best_of(progress));
    set(summary, "skipped_steps", cJSON_CreateNumber((double)progress->skipped_steps));
    set(summary, "seconds", cJSON_CreateNumber(progress->seconds));
    set(summary, "threads", cJSON_CreateNumber((double)progress->threads));
    cairn_arena arena = {0};
    char *printed = cJSON_Print(summary);
    if (!printed)
        abort(); /* out of memory for bookkeeping, as in an arena */
    const char *text = cairn_arena_printf(&arena, "%s\n", printed);
    cJSON_free(printed);
    bool ok = cairn_write_file(path_in(&arena, logdir), text, strlen(text), error);
    cairn_arena_free(&arena);
    return ok;
}
