#include "core/clock.h"
#include "datasets/order.h"
#include "kernels/cpu/parallel.h"
#include "runner/commands/data_report.h"
#include "runner/commands/job.h"
#include "runner/logdir/logdir.h"

#include <stdlib.h>
#include <string.h>

enum { PICTURES = 16, MAX_TIMED = 1000000 };

/* A dataset that belongs to a task needs no model of that task. */
static const cairn_task *task_of(const cairn_experiment *experiment) {
    return cairn_dataset_task(experiment->dataset, experiment->model->task);
}

static bool open_split(const cairn_experiment *experiment, cairn_split split, cairn_data_report *report,
                       cairn_source_list *sets, cairn_error *error) {
    cairn_dataset_request request = cairn_experiment_request(experiment, split);
    request.task = task_of(experiment);
    if (report->train.count)
        request.classes = report->train.at[0]->classes;
    request.survey = &report->survey;
    return cairn_dataset_open_sets(experiment->dataset, &request, experiment->arena, sets, error);
}

/* Both are tried, so that one report tells all that is missing. */
static bool open_splits(const cairn_experiment *experiment, cairn_data_report *report, cairn_error *error) {
    bool ok = open_split(experiment, CAIRN_SPLIT_TRAIN, report, &report->train, error);
    if (!experiment->trainer.val_every)
        return ok;
    return open_split(experiment, CAIRN_SPLIT_VAL, report, &report->val, ok ? error : &(cairn_error){0}) && ok;
}

typedef struct {
    const char *name;
    int64_t index;
    char *fault; /* from malloc, since any thread may set it */
} entry;

static int by_name(const void *a, const void *b) {
    return strcmp(((const entry *)a)->name, ((const entry *)b)->name);
}

static char *fault_of(const cairn_source *source, int64_t index) {
    cairn_arena arena = {0};
    cairn_error error = {0};
    bool ok = cairn_source_read(source, index, (cairn_random){0}, &arena, &(cairn_fields){0}, &error);
    cairn_arena_free(&arena);
    return ok ? NULL : strdup(error.message);
}

/* The repeats of a sample have its name, and are not read again. */
static bool read_all(const cairn_source *source, cairn_arena *arena, cairn_names *faults, cairn_error *error) {
    entry *entries = cairn_arena_buffer(arena, (size_t)source->count * sizeof *entries, error);
    if (!entries)
        return false;
    fprintf(stderr, "reading %s\n", source->label);
    for (int64_t i = 0; i < source->count; i++)
        entries[i] = (entry){source->name(source, i, arena), i, NULL};
    qsort(entries, (size_t)source->count, sizeof *entries, by_name);
#pragma omp parallel for schedule(dynamic)
    for (int64_t i = 0; i < source->count; i++)
        if (!i || by_name(&entries[i - 1], &entries[i]))
            entries[i].fault = fault_of(source, entries[i].index);
    for (int64_t i = 0; i < source->count; i++)
        if (entries[i].fault) {
            CAIRN_PUSH(arena, faults, cairn_arena_printf(arena, "%s", entries[i].fault));
            free(entries[i].fault);
        }
    return true;
}

static bool find_damaged(const cairn_experiment *experiment, cairn_data_report *report, cairn_error *error) {
    cairn_cpu_start(experiment->trainer.threads);
    bool ok = read_all(report->train.at[0], experiment->arena, &report->damaged, error);
    for (int i = 0; ok && i < report->val.count; i++)
        ok = read_all(report->val.at[i], experiment->arena, &report->damaged, error);
    report->damaged = cairn_sorted_set(report->damaged);
    report->was_read = ok;
    int count = report->damaged.count;
    return ok && (!count || cairn_fail(error, "%d fault%s in reading the samples; the first:\n  %s", count,
                                       count == 1 ? "" : "s", report->damaged.at[0]));
}

static bool count_timed(const cairn_call *call, int64_t *batches, cairn_error *error) {
    const char *text = cairn_call_flag(call, "--time");
    *batches = text ? cairn_logdir_number(text, "", "") : 0;
    return !text || (*batches >= 1 && *batches <= MAX_TIMED) ||
           cairn_refuse(error, "--time takes a number of batches from 1 to %d, not %s", MAX_TIMED, text);
}

static bool time_loader(const cairn_experiment *experiment, int64_t batches, cairn_data_report *report,
                        cairn_error *error) {
    double started = cairn_seconds(), samples = (double)batches * experiment->loader.batch_size;
    clock_t started_cpu = clock();
    cairn_loader *loader = cairn_loader_train(report->train.at[0], &experiment->loader,
                                              (uint64_t)experiment->trainer.seed, 0, NULL, error);
    bool ok = loader;
    for (int64_t i = 0; ok && i < batches; i++)
        ok = cairn_loader_next(loader, error);
    if (ok) {
        report->samples_per_s = samples / (cairn_seconds() - started);
        report->samples_per_cpu_s = samples * CLOCKS_PER_SEC / (double)(clock() - started_cpu);
    }
    cairn_loader_free(loader);
    return ok;
}

static bool spares_inputs(const cairn_source *source, const char *path, cairn_error *error) {
    for (int i = 0, count = cairn_is_file(path) ? source->files.count : 0; i < count; i++)
        if (cairn_same_file(path, source->files.at[i]))
            return cairn_refuse(error, "-o would overwrite the input %s\n  choose another folder", path);
    return true;
}

/* The samples with which training would begin. */
static bool draw(const cairn_experiment *experiment, const cairn_source *source, const char *folder,
                 cairn_error *error) {
    const cairn_task *task = task_of(experiment);
    bool ok = true;
    for (int place = 0; ok && place < PICTURES; place++) {
        cairn_arena arena = {0};
        cairn_fields sample = {0};
        cairn_pick pick =
            cairn_training_pick(&experiment->loader, source->count, (uint64_t)experiment->trainer.seed, place);
        const char *path =
            cairn_arena_printf(&arena, "%s/%02d-%s.png", folder, place, source->name(source, pick.index, &arena));
        ok = cairn_source_read(source, pick.index, pick.random, &arena, &sample, error) &&
             spares_inputs(source, path, error) && cairn_make_folders(folder, error) &&
             task->write_picture(path, (cairn_subject){task, &sample, NULL, source->classes}, error);
        cairn_arena_free(&arena);
    }
    if (ok)
        fprintf(stderr, "wrote the first %d training samples to %s\n", PICTURES, folder);
    return ok;
}

static bool check_data(cairn_job *job, cairn_error *error) {
    const cairn_experiment *experiment = &job->experiment;
    const char *folder = cairn_call_flag(job->call, "--output");
    int64_t timed;
    if (!count_timed(job->call, &timed, error) || !cairn_experiment_has_data_paths(experiment, error))
        return false;
    if (folder && (!*folder || cairn_is_file(folder)))
        return cairn_refuse(error, "-o \"%s\" must name a folder", folder);
    cairn_data_report report = {.dataset = experiment->dataset->component.name};
    report.ok = open_splits(experiment, &report, error) &&
                (!cairn_call_flag(job->call, "--read") || find_damaged(experiment, &report, error)) &&
                (!timed || time_loader(experiment, timed, &report, error));
    cairn_data_report_print(&report, cairn_call_flag(job->call, "--json"), experiment->arena);
    bool ok = report.ok && (!folder || draw(experiment, report.train.at[0], folder, error));
    cairn_sources_close(report.train);
    cairn_sources_close(report.val);
    return ok;
}

static bool start(cairn_call *call, cairn_error *error) {
    return cairn_job_run_alone(&(cairn_job){.call = call, .overrides = call->words}, check_data, error);
}

const cairn_command cairn_command_data = {
    .name = "data",
    .usage = "[OVERRIDE...]",
    .summary = "Check a dataset: what is there, and what is missing, unpaired or damaged",
    .details = "The exit status is 2 if training would refuse the data, and 1 if --read finds a damaged file.\n"
               "  run data dataset=sceneflow dataset.root=DIR -o samples\n",
    .flags =
        (const cairn_flag[]){{"--output", "-o", "DIR", "draw the first training samples there, as they are augmented"},
                             {"--read", NULL, NULL, "also read every sample, and name the damaged ones"},
                             {"--time", NULL, "N", "time the loader on N training batches"},
                             {"--json", NULL, NULL, "print one JSON object"},
                             CAIRN_JOB_FLAGS,
                             {0}},
    .run = start,
};
