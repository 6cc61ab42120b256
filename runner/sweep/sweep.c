#include "runner/sweep/sweep.h"

#include "runner/config/print.h"
#include "runner/config/text.h"
#include "runner/config/yaml.h"
#include "runner/experiment/options.h"
#include "runner/experiment/saved_config.h"
#include "runner/logdir/checkpoint.h"
#include "runner/logdir/json.h"
#include "runner/logdir/logdir.h"
#include "runner/plugins/stamp.h"
#include "runner/sweep/share.h"

#include <limits.h>
#include <string.h>

enum { MAX_BYTES = 1 << 30 };

static const char *json_of(const cairn_sweep *sweep) {
    cJSON *object = cJSON_CreateObject();
    cJSON_AddNumberToObject(object, "format_version", CAIRN_FORMAT_VERSION);
    cJSON_AddNumberToObject(object, "threads", sweep->threads);
    cJSON *jobs = cJSON_AddArrayToObject(object, "jobs");
    for (int i = 0; i < sweep->jobs.count; i++) {
        const cairn_sweep_job *job = &sweep->jobs.at[i];
        cJSON *item = cJSON_CreateObject();
        cJSON_AddStringToObject(item, "subdir", job->subdir);
        cJSON_AddItemToObject(item, "swept", cairn_json_names(job->swept));
        cJSON_AddStringToObject(item, "overrides", job->overrides);
        cJSON_AddStringToObject(item, "config", job->config);
        cJSON_AddItemToArray(jobs, item);
    }
    const char *text = cairn_json_text(sweep->arena, object);
    cJSON_Delete(object);
    return text;
}

static cairn_names subdirs_of(const cairn_sweep *sweep) {
    cairn_names subdirs = {0};
    for (int i = 0; i < sweep->jobs.count; i++)
        CAIRN_PUSH(sweep->arena, &subdirs, sweep->jobs.at[i].subdir);
    return subdirs;
}

bool cairn_sweep_freeze(cairn_sweep *sweep, const cairn_place *place, cairn_first_file also, cairn_error *error) {
    const cairn_first_file files[] = {also, {"sweep.json", json_of(sweep)}, {0}};
    if (strlen(files[1].text) > MAX_BYTES)
        return cairn_refuse(error, "the jobs' configs take more than %d bytes together\n  split the sweep", MAX_BYTES);
    sweep->folder = cairn_claim(sweep->arena, place, files, subdirs_of(sweep), &sweep->lock, error);
    return sweep->folder != NULL;
}

static const char *text_at(cairn_arena *arena, const cJSON *object, const char *name) {
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItem(object, name));
    return text ? cairn_arena_copy(arena, text, strlen(text) + 1) : NULL;
}

static bool take_names(cairn_arena *arena, const cJSON *list, cairn_names *names) {
    const cJSON *item;
    cJSON_ArrayForEach(item, list) {
        if (!cJSON_IsString(item))
            return false;
        CAIRN_PUSH(arena, names, cairn_arena_printf(arena, "%s", item->valuestring));
    }
    return true;
}

static bool take_jobs(cairn_sweep *sweep, const cJSON *object) {
    cairn_arena *arena = sweep->arena;
    double threads = cJSON_GetNumberValue(cJSON_GetObjectItem(object, "threads"));
    if (!(threads >= 0 && threads <= CAIRN_MAX_THREADS))
        return false;
    sweep->threads = (int)threads;
    const cJSON *jobs = cJSON_GetObjectItem(object, "jobs"), *item;
    cJSON_ArrayForEach(item, jobs) {
        cairn_sweep_job job = {.subdir = text_at(arena, item, "subdir"),
                               .config = text_at(arena, item, "config"),
                               .overrides = text_at(arena, item, "overrides")};
        if (!job.subdir || !job.config || !job.overrides ||
            !take_names(arena, cJSON_GetObjectItem(item, "swept"), &job.swept))
            return false;
        CAIRN_PUSH(arena, &sweep->jobs, job);
    }
    return sweep->jobs.count > 0 && cairn_sweep_check_subdirs(sweep, &(cairn_error){0});
}

bool cairn_sweep_read(cairn_sweep *sweep, const char *folder, cairn_error *error) {
    sweep->folder = folder;
    const char *path = cairn_logdir_join(sweep->arena, folder, "sweep.json");
    cairn_arena scratch = {0};
    cairn_bytes text;
    bool ok = cairn_read_file(&scratch, path, MAX_BYTES, &text, error);
    cJSON *object = ok ? cJSON_Parse(text.data) : NULL;
    cairn_arena_free(&scratch);
    if (cJSON_GetNumberValue(cJSON_GetObjectItem(object, "format_version")) > CAIRN_FORMAT_VERSION)
        ok = cairn_refuse(error, "%s was written by a newer Cairn\n  update this one", path);
    else if (ok && !take_jobs(sweep, object))
        ok = cairn_refuse(error, "%s is damaged\n  each job's folder is a logdir that `run resume` can continue", path);
    cJSON_Delete(object);
    return ok;
}

/* As with a run, where a sweep lies is no part of what it is. */
static bool same_config(const char *first, const char *second) {
    cairn_arena arena = {0};
    cairn_config *a = cairn_config_parse(&arena, first, "", &(cairn_error){0});
    cairn_config *b = cairn_config_parse(&arena, second, "", &(cairn_error){0});
    if (a && b) {
        cairn_config_remove(a, "trainer.logdir");
        cairn_config_remove(b, "trainer.logdir");
        cairn_config_remove(a, CAIRN_STAMPS_KEY);
        cairn_config_remove(b, CAIRN_STAMPS_KEY);
    }
    bool same = a && b && !cairn_saved_changes(&arena, a, b).count;
    cairn_arena_free(&arena);
    return same;
}

static void adopt_if_alike(cairn_sweep *sweep, const char *folder) {
    cairn_arena arena = {0};
    cairn_sweep other = {.arena = &arena};
    bool same = cairn_sweep_read(&other, folder, &(cairn_error){0}) && other.jobs.count == sweep->jobs.count;
    for (int i = 0; same && i < sweep->jobs.count; i++)
        same = same_config(sweep->jobs.at[i].config, other.jobs.at[i].config);
    for (int i = 0; same && i < sweep->jobs.count; i++)
        sweep->jobs.at[i].subdir = cairn_arena_printf(sweep->arena, "%s", other.jobs.at[i].subdir);
    if (same) {
        sweep->folder = folder;
        sweep->threads = other.threads;
    }
    cairn_arena_free(&arena);
}

bool cairn_sweep_find_alike(cairn_sweep *sweep, const cairn_place *place, cairn_error *error) {
    cairn_names folders;
    if (!cairn_claimed(sweep->arena, place, &folders, error))
        return false;
    for (int i = 0; !sweep->folder && i < folders.count; i++)
        adopt_if_alike(sweep, folders.at[i]);
    return true;
}

void cairn_sweep_close(cairn_sweep *sweep) {
    cairn_lock_release(sweep->lock);
    sweep->lock = NULL;
}

const char *cairn_sweep_logdir(cairn_arena *arena, const cairn_sweep *sweep, int job) {
    return cairn_logdir_join(arena, sweep->folder, sweep->jobs.at[job].subdir);
}

const char *cairn_sweep_label(cairn_arena *arena, const cairn_sweep *sweep, int job) {
    return cairn_text_join(arena, sweep->jobs.at[job].swept.at, sweep->jobs.at[job].swept.count, " ");
}

const char *cairn_job_ranges(cairn_arena *arena, const int *numbers, int count) {
    cairn_text text = {0};
    for (int first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && numbers[last + 1] == numbers[last] + 1)
            last++;
        cairn_text_add(arena, &text, cairn_arena_printf(arena, "%s%d", first ? "," : "", numbers[first]));
        cairn_text_add(arena, &text, last > first ? cairn_arena_printf(arena, "-%d", numbers[last]) : "");
    }
    return cairn_text_take(&text);
}

/* The files are not synced until the job starts, so a power cut may have left them empty. */
static bool is_laid_out(cairn_arena *arena, const char *logdir) {
    size_t size;
    return cairn_file_size(cairn_logdir_config(arena, logdir), &size, &(cairn_error){0}) && size;
}

cairn_config *cairn_sweep_config(cairn_arena *arena, const cairn_sweep *sweep, int job, cairn_error *error) {
    const char *logdir = cairn_sweep_logdir(arena, sweep, job);
    if (is_laid_out(arena, logdir))
        return cairn_config_load(arena, cairn_logdir_config(arena, logdir), error);
    const char *name = cairn_arena_printf(arena, "job %d of %s", job, sweep->folder);
    cairn_config *config = cairn_config_parse(arena, sweep->jobs.at[job].config, name, error);
    const cairn_config *threads = cairn_config_get(config, "trainer.threads");
    const cairn_config *nproc = cairn_config_get(config, "dist.nproc");
    int each = cairn_share_of_rank(sweep->threads, nproc && nproc->integer > 1 ? (int)nproc->integer : 1);
    if (config && !(threads && threads->integer))
        cairn_config_set(arena, config, "trainer.threads", cairn_config_int(arena, each, config->origin));
    return config;
}

static bool write_job(cairn_arena *arena, const cairn_sweep *sweep, int job, const char *logdir, cairn_error *error) {
    const cairn_config *config = cairn_sweep_config(arena, sweep, job, error);
    const char *text = config ? cairn_config_yaml(arena, config, error) : NULL;
    return text && cairn_make_folders(logdir, error) &&
           cairn_write_unsynced(cairn_logdir_join(arena, logdir, "overrides.yaml"), sweep->jobs.at[job].overrides,
                                error) &&
           cairn_write_unsynced(cairn_logdir_config(arena, logdir), text, error);
}

bool cairn_sweep_lay_out(const cairn_sweep *sweep, int job, cairn_error *error) {
    cairn_arena arena = {0};
    const char *logdir = cairn_sweep_logdir(&arena, sweep, job);
    bool ok = is_laid_out(&arena, logdir) || write_job(&arena, sweep, job, logdir, error);
    cairn_arena_free(&arena);
    return ok;
}

static const char *fault_of(cairn_arena *arena, const char *subdir) {
    static const char *const own[] = {"sweep.json", "launcher.yaml", "summary.csv", "slurm"};
    for (char *rest = cairn_arena_printf(arena, "%s", subdir), *first = rest; rest;) {
        const char *part = strsep(&rest, "/");
        if (!*part || !strcmp(part, ".") || !strcmp(part, ".."))
            return "is not a plain path inside the sweep's folder";
        if (strlen(part) > NAME_MAX)
            return "has a name that is too long for a folder";
        for (int i = 0; part == first && i < CAIRN_COUNT(own); i++)
            if (!strcmp(part, own[i]))
                return "is a name that the sweep itself uses";
    }
    return NULL;
}

/* `taken` holds each job's folder as true, and the folders above them as false. */
static bool take_subdir(cairn_arena *arena, cairn_config *taken, const char *subdir) {
    for (const char *end = subdir; *end;) {
        end = strchrnul(end + 1, '/');
        const char *path = cairn_arena_printf(arena, "%.*s", (int)(end - subdir), subdir);
        const cairn_config *known = cairn_config_child(taken, path);
        if (known && (known->truth || !*end))
            return false;
        cairn_config_put(arena, taken, path, cairn_config_bool(arena, !*end, taken->origin));
    }
    return true;
}

bool cairn_sweep_check_subdirs(const cairn_sweep *sweep, cairn_error *error) {
    cairn_arena arena = {0};
    cairn_config *taken = cairn_config_new(&arena, CAIRN_CONFIG_MAP, (cairn_origin){0});
    bool ok = true;
    for (int i = 0; ok && i < sweep->jobs.count; i++) {
        const char *subdir = sweep->jobs.at[i].subdir, *fault = fault_of(&arena, subdir);
        if (!fault && !take_subdir(&arena, taken, subdir))
            fault = "would mix with an earlier job's folder";
        ok = !fault || cairn_refuse(error,
                                    "hydra.sweep.subdir of job %d is %s, which %s\n"
                                    "  ${hydra.job.num} gives each job a folder of its own",
                                    i, subdir, fault);
    }
    cairn_arena_free(&arena);
    return ok;
}
