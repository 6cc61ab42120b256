#include "formats/hdf5.h"
#include "formats/image.h"
#include "runner/commands/job.h"
#include "runner/train/checkpoint.h"
#include "runner/train/log.h"
#include "runner/train/pass.h"

#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

typedef struct {
    cairn_learner learner;
    cairn_source *source;
    const char *out;
    const void *options; /* the task's, prepared */
    cairn_hdf5 *file;    /* NULL if `out` is a folder */
    bool opened;
    int64_t written; /* samples, to a folder */
} prediction;

/* Whoever writes -o disparity.pfm expects no folder of that name. */
static bool names_a_file(const char *out) {
    static const char *const suffixes[] = {".pfm", ".npy", ".npz", ".flo", ".ply", ".json", ".csv"};
    bool has_suffix = cairn_is_image_name(out);
    for (int i = 0; i < CAIRN_COUNT(suffixes); i++)
        has_suffix |= cairn_has_suffix(out, suffixes[i]);
    return cairn_is_file(out) || (has_suffix && !cairn_is_folder(out));
}

static bool check_output(const cairn_job *job, const char *out, cairn_error *error) {
    if (!cairn_has_suffix(out, ".h5"))
        return !names_a_file(out) || cairn_refuse(error, "-o %s is a file, but must be a folder or end in .h5", out);
    const cairn_config *data = cairn_config_get(job->experiment.root, "dataset.path");
    const char *weights = cairn_job_weights(job);
    bool is_weights = weights && cairn_same_file(out, weights);
    if (is_weights || (data && data->text && cairn_same_file(out, data->text)))
        return cairn_refuse(error, "-o %s would overwrite the %s\n  choose another name", out,
                            is_weights ? "weights" : "data");
    if (cairn_is_checkpoint(out))
        return cairn_refuse(error, "-o %s would overwrite a checkpoint\n  choose another name", out);
    return !cairn_is_folder(out) || cairn_refuse(error, "-o %s is a folder, but .h5 stands for a file", out);
}

static int by_name(const void *a, const void *b) {
    return strcasecmp(*(const char *const *)a, *(const char *const *)b);
}

/* Whether the file lies in `out`, or up to two folders below. */
static bool lies_among_outputs(const char *path, const char *out) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    char *above = folder;
    for (int depth = 0; depth <= 2; depth++) {
        above = dirname(above);
        if (cairn_same_file(above, out))
            return true;
    }
    return false;
}

/* A sample's outputs have its name, with one extension or another. Files that span samples may have any name. */
static bool spare_inputs(const cairn_task *task, const cairn_source *source, const char *out, cairn_arena *arena,
                         cairn_error *error) {
    if (!source->files.count)
        return true;
    size_t count = (size_t)source->count;
    const char **names = CAIRN_NEW(arena, const char *, count);
    for (int64_t i = 0; i < source->count; i++)
        names[i] = source->name(source, i, arena);
    qsort((void *)names, count, sizeof *names, by_name);
    for (int i = 0; i < source->files.count; i++) {
        const char *path = source->files.at[i];
        const char *stem = cairn_path_stem(arena, path);
        bool is_namesake = bsearch((void *)&stem, (void *)names, count, sizeof *names, by_name);
        if (((is_namesake || task->finish_prediction) && lies_among_outputs(path, out)) ||
            (cairn_has_suffix(path, ".h5") && cairn_same_file(path, out)))
            return cairn_refuse(error, "-o %s could overwrite the input %s\n  choose another folder", out, path);
    }
    return true;
}

/* It waits for the first result, so that a bad first input leaves nothing behind. */
static bool open_output(prediction *pass, cairn_error *error) {
    cairn_arena *arena = pass->learner.experiment->arena;
    pass->opened = true;
    if (!cairn_has_suffix(pass->out, ".h5"))
        return cairn_make_folders(pass->out, error);
    if (cairn_make_folders(dirname(cairn_arena_printf(arena, "%s", pass->out)), error))
        pass->file = cairn_hdf5_create(pass->out, error);
    return pass->file != NULL;
}

static bool write_arrays(prediction *pass, const cairn_fields *outputs, cairn_error *error) {
    for (int i = 0; i < outputs->count; i++)
        if (!cairn_hdf5_append(pass->file, outputs->at[i].name, &outputs->at[i], error)) {
            cairn_error_advise(error, "a .h5 file takes samples of one size; a folder takes any");
            return false;
        }
    return true;
}

typedef struct {
    cairn_prediction prediction;
    cairn_network *network;
} running_prediction;

static bool run_model(cairn_prediction *self, const cairn_fields *sample, cairn_fields *outputs, cairn_error *error) {
    cairn_fields batch = cairn_batch_shapes(*sample, 1);
    for (int i = 0; i < batch.count; i++)
        batch.at[i].data = sample->at[i].data;
    cairn_result result;
    if (!cairn_network_run(((running_prediction *)self)->network, CAIRN_PREDICT, &batch, &result, error))
        return false;
    *outputs = cairn_fields_sample(&result.outputs, 0);
    return cairn_fields_copy(outputs, self->arena, error);
}

static bool write_sample(prediction *pass, const cairn_batch *batch, const cairn_fields *outputs, int index,
                         cairn_error *error) {
    cairn_arena arena = {0};
    running_prediction one = {{.folder = pass->out,
                               .name = batch->names[index],
                               .input_files = cairn_source_input_files(pass->source, pass->written++, &arena),
                               .sample = cairn_fields_sample(&batch->fields, index),
                               .outputs = cairn_fields_sample(outputs, index),
                               .classes = pass->source->classes,
                               .arena = &arena,
                               .run_model = run_model},
                              pass->learner.network};
    bool ok = pass->learner.experiment->model->task->write_prediction(pass->options, &one.prediction, error);
    for (int i = 0; i < one.prediction.warnings.count; i++) {
        cairn_live_line_clear();
        fprintf(stderr, "warning: %s: %s\n", one.prediction.name, one.prediction.warnings.at[i]);
    }
    cairn_arena_free(&arena);
    return ok;
}

/* It copies the outputs, since the task may run the model again. */
static bool write_files(prediction *pass, const cairn_batch *batch, cairn_fields outputs, cairn_error *error) {
    cairn_arena arena = {0};
    bool ok = cairn_fields_copy(&outputs, &arena, error);
    for (int i = 0; ok && i < batch->size; i++)
        ok = write_sample(pass, batch, &outputs, i, error);
    cairn_arena_free(&arena);
    return ok;
}

static bool write_batch(void *context, const cairn_batch *batch, const cairn_result *result, cairn_error *error) {
    prediction *pass = context;
    if (!pass->opened && !open_output(pass, error))
        return false;
    return pass->file ? write_arrays(pass, &result->outputs, error) : write_files(pass, batch, result->outputs, error);
}

static bool predict_into(cairn_job *job, prediction *pass, cairn_error *error) {
    if (!cairn_job_predictor(job, (cairn_source_list){.at = &pass->source, .count = 1}, &pass->learner, error))
        return false;
    bool ok = cairn_pass_run(&(cairn_pass){&pass->learner, pass->source, CAIRN_PREDICT, write_batch, pass}, error);
    const cairn_task *task = job->experiment.model->task;
    if (task->finish_prediction && pass->opened && !pass->file)
        ok = task->finish_prediction(pass->options, pass->out, ok, error) && ok;
    if (!ok) {
        cairn_hdf5_close(pass->file);
        return false;
    }
    if (!cairn_leads(job->experiment.group))
        return true;
    if (pass->file && !cairn_hdf5_publish(pass->file, error))
        return false;
    fprintf(stderr, "wrote %" PRId64 " prediction%s to %s\n", pass->source->count, pass->source->count == 1 ? "" : "s",
            pass->out);
    return true;
}

static cairn_source *open_source(const cairn_job *job, const char *out, cairn_error *error) {
    if (!out) {
        cairn_error_set(error, CAIRN_REFUSED,
                        "`run predict` needs a place for its results\n  add -o FOLDER or -o FILE.h5");
        return NULL;
    }
    if (!check_output(job, out, error))
        return NULL;
    const cairn_experiment *experiment = &job->experiment;
    if (!job->paths.count)
        return cairn_experiment_open(experiment, CAIRN_SPLIT_PREDICT, error);
    cairn_dataset_request request = cairn_experiment_request(experiment, CAIRN_SPLIT_PREDICT);
    return cairn_dataset_open_inputs(experiment->dataset, &request, experiment->predict_config, job->paths,
                                     job->call->arena, error);
}

static void warn_of_unused_options(const cairn_experiment *experiment, const char *out) {
    const cairn_option *option = experiment->model->task->predict.options;
    while (option->name &&
           !cairn_experiment_overrides(experiment, cairn_arena_printf(experiment->arena, "predict.%s", option->name)))
        option++;
    if (option->name && cairn_leads(experiment->group))
        fprintf(stderr,
                "warning: %s gets only the model's outputs; for the files that predict.* asks for, give a folder\n",
                out);
}

static bool prepare(const cairn_experiment *experiment, prediction *pass, cairn_error *error) {
    if (cairn_has_suffix(pass->out, ".h5"))
        warn_of_unused_options(experiment, pass->out);
    const cairn_task *task = experiment->model->task;
    pass->options = task->prepare_prediction
                        ? task->prepare_prediction(experiment->predict_config, experiment->arena, error)
                        : experiment->predict_config;
    return pass->options != NULL;
}

static bool predict(cairn_job *job, cairn_error *error) {
    const char *out = cairn_call_flag(job->call, "--output");
    cairn_source *source = open_source(job, out, error);
    prediction pass = {.source = source, .out = out};
    bool ok = source && spare_inputs(job->experiment.model->task, source, out, job->call->arena, error) &&
              prepare(&job->experiment, &pass, error);
    ok = cairn_group_agree(job->experiment.group, ok, error) && ok && predict_into(job, &pass, error);
    cairn_learner_free(&pass.learner);
    cairn_source_close(source);
    return ok;
}

static bool sets_an_option(const char *word) {
    size_t length = strcspn(word, "=");
    for (const cairn_component *const *task = cairn_predict_options.members; *task; task++)
        for (const cairn_option *option = (*task)->options; option->name; option++)
            if (word[length] && strlen(option->name) == length && !strncmp(word, option->name, length))
                return true;
    return false;
}

/* calib=FILE is short for predict.calib=FILE. */
static void spell_out_options(cairn_call *call) {
    for (int i = 0; i < call->words.count; i++)
        if (sets_an_option(call->words.at[i]) && access(call->words.at[i], F_OK))
            call->words.at[i] = cairn_arena_printf(call->arena, "predict.%s", call->words.at[i]);
}

static bool start(cairn_call *call, cairn_error *error) {
    spell_out_options(call);
    cairn_job job = {.call = call};
    return cairn_job_sort_words(&job, INT_MAX, error) && cairn_job_take_run(&job, true, error) &&
           cairn_job_run(&job, predict, error);
}

const cairn_command cairn_command_predict = {
    .name = "predict",
    .usage = "[RUN] [INPUT...] [OVERRIDE...] -o OUT",
    .summary = "Predict on files, on folders, or on the validation set",
    .details = "RUN is a logdir (its best checkpoint, else its latest) or a checkpoint file, and its config applies.\n"
               "Without one, trainer.loadckpt gives the weights.\n"
               "`run list predict` shows the options of each task; calib=FILE is short for predict.calib=FILE.\n"
               "  run predict 'logs/raftstereo#0' left.png right.png calib=calib.txt -o out\n",
    .flags = (const cairn_flag[]){{"--output", "-o", "OUT", "a folder, or a .h5 file with one array for each output"},
                                  CAIRN_JOB_FLAGS,
                                  {0}},
    .run = start,
};
