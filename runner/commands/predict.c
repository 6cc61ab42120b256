#include "formats/hdf5.h"
#include "runner/commands/chain.h"
#include "runner/commands/outputs.h"
#include "runner/evaluate/pass.h"
#include "runner/experiment/ranks.h"
#include "runner/logdir/checkpoint.h"
#include "runner/logdir/log.h"
#include "runner/logdir/logdir.h"

#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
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

/* It waits for the first result, so that a bad first input leaves nothing behind. */
static bool open_output(prediction *pass, cairn_error *error) {
    cairn_arena *arena = pass->learner.experiment->arena;
    if (pass->opened)
        return true;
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

static bool write_sample(const prediction *pass, cairn_prediction one, cairn_error *error) {
    one.folder = pass->out;
    one.classes = pass->source->classes;
    one.run_model = run_model;
    running_prediction running = {one, pass->learner.network};
    bool ok = pass->learner.experiment->model->task->write_prediction(pass->options, &running.prediction, error);
    for (int i = 0; i < running.prediction.warnings.count; i++) {
        cairn_live_line_clear();
        fprintf(stderr, "warning: %s: %s\n", one.name, running.prediction.warnings.at[i]);
    }
    return ok;
}

/* It copies the outputs, since the task may run the model again. */
static bool write_files(prediction *pass, const cairn_batch *batch, cairn_fields outputs, cairn_error *error) {
    cairn_arena arena = {0};
    bool ok = cairn_fields_copy(&outputs, &arena, error);
    for (int i = 0; ok && i < batch->size; i++) {
        cairn_arena own = {0};
        cairn_prediction one = {.name = batch->names[i],
                                .input_files = cairn_source_input_files(pass->source, pass->written++, &own),
                                .sample = cairn_fields_sample(&batch->fields, i),
                                .outputs = cairn_fields_sample(&outputs, i),
                                .arena = &own};
        ok = write_sample(pass, one, error);
        cairn_arena_free(&own);
    }
    cairn_arena_free(&arena);
    return ok;
}

static bool write_batch(void *context, const cairn_batch *batch, const cairn_result *result, cairn_error *error) {
    prediction *pass = context;
    if (!open_output(pass, error))
        return false;
    return pass->file ? write_arrays(pass, &result->outputs, error) : write_files(pass, batch, result->outputs, error);
}

static bool write_blanks(prediction *pass, cairn_error *error) {
    const cairn_source *blanks = cairn_has_suffix(pass->out, ".h5") ? NULL : pass->source->blanks;
    bool ok = true;
    for (int64_t i = 0; ok && blanks && i < blanks->count; i++) {
        cairn_arena arena = {0};
        cairn_prediction one = {.name = blanks->name(blanks, i, &arena),
                                .input_files = cairn_source_input_files(blanks, i, &arena),
                                .arena = &arena};
        ok = cairn_source_read(blanks, i, (cairn_random){0}, &arena, &one.sample, error) && open_output(pass, error) &&
             write_sample(pass, one, error);
        cairn_arena_free(&arena);
    }
    return ok && open_output(pass, error);
}

static bool predict_into(cairn_job *job, prediction *pass, cairn_error *error) {
    if (!cairn_job_predictor(job, (cairn_source_list){.at = &pass->source, .count = 1}, &pass->learner, error))
        return false;
    bool ok = cairn_pass_run(&(cairn_pass){&pass->learner, pass->source, CAIRN_PREDICT, write_batch, pass}, error);
    ok = ok && (!cairn_leads(job->experiment.group) || write_blanks(pass, error));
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

static bool check_inputs(const cairn_job *job, cairn_error *error) {
    for (int i = 0; i < job->paths.count; i++)
        if (cairn_is_logdir(job->paths.at[i]) || cairn_is_checkpoint(job->paths.at[i]))
            return cairn_refuse(error,
                                "%s is a run, but only the first path may be one\n"
                                "  where a task chains runs, its options name the earlier ones: see `run list predict`",
                                job->paths.at[i]);
    return true;
}

static bool open_source(cairn_job *job, prediction *pass, cairn_error *error) {
    if (!cairn_output_check(job, pass->out, error) || !check_inputs(job, error) ||
        !prepare(&job->experiment, pass, error))
        return false;
    pass->source = cairn_job_open_chained(job, pass->out, error);
    return pass->source && cairn_output_spares_inputs(job, pass->source, pass->out, error);
}

static bool predict(cairn_job *job, cairn_error *error) {
    const cairn_experiment *experiment = &job->experiment;
    if (!cairn_ranks_start_threads(experiment->group, experiment->trainer.threads, &(int){0}, error))
        return false;
    prediction pass = {.out = cairn_call_flag(job->call, "--output")};
    bool ok = open_source(job, &pass, error);
    ok = cairn_group_agree(experiment->group, ok, error) && ok && predict_into(job, &pass, error);
    cairn_learner_free(&pass.learner);
    cairn_source_close(pass.source);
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
               "  run predict 'logs/raftstereo#0' left.png right.png calib=calib.txt -o out\n"
               "Such options also name the earlier runs of a chain.\n"
               "  run predict REFINER photos/ detector=RUN coarse=RUN meshes=DIR 'intrinsics=[FX,FY,CX,CY]' -o out\n",
    .flags = (const cairn_flag[]){{"--output", "-o", "OUT", "a folder, or a .h5 file with one array for each output"},
                                  CAIRN_JOB_FLAGS,
                                  {0}},
    .run = start,
};
