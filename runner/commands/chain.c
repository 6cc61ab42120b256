#include "runner/commands/chain.h"

#include "runner/commands/join.h"
#include "runner/commands/outputs.h"
#include "runner/evaluate/pass.h"
#include "runner/logdir/logdir.h"

#include <unistd.h>

typedef struct {
    cairn_link link;
    cairn_job *job;
    const cairn_job *last;
    const char *out;
    bool has_run;
} job_link;

typedef struct {
    cairn_output_taker *take;
    void *context;
    int64_t taken;
} delivery;

static bool accepts(const cairn_link *link, cairn_fields sample) {
    const cairn_experiment *experiment = &((const job_link *)link)->job->experiment;
    const cairn_model *model = experiment->model;
    cairn_fields batch = cairn_batch_shapes(sample, 1);
    cairn_error reason = {0};
    return cairn_task_check(model->task, &batch, false, &reason) &&
           (!model->check_batch || model->check_batch(experiment->model_config, &batch, &reason));
}

static bool deliver(void *context, const cairn_batch *batch, const cairn_result *result, cairn_error *error) {
    delivery *to = context;
    for (int i = 0; i < batch->size; i++) {
        cairn_fields outputs = cairn_fields_sample(&result->outputs, i);
        if (!to->take(to->context, to->taken++, &outputs, error))
            return false;
    }
    return true;
}

static bool predict(cairn_link *link, const cairn_source *source, cairn_output_taker *take, void *context,
                    cairn_error *error) {
    job_link *self = (job_link *)link;
    self->has_run = true;
    if (!cairn_output_spares_inputs(self->last, source, self->out, error))
        return false;
    cairn_learner learner = {.experiment = &self->job->experiment, .loads_all = true};
    delivery to = {take, context, 0};
    bool ok = cairn_learner_for_prediction(&learner, error) && cairn_job_load_weights(self->job, &learner, error) &&
              cairn_pass_run(&(cairn_pass){&learner, source, CAIRN_PREDICT, deliver, &to}, error);
    cairn_learner_free(&learner);
    if (!ok)
        cairn_error_prefix(error, "%s: ", link->title);
    return ok;
}

/* It runs where the last model does, but without the other ranks. */
static void share_device(cairn_experiment *earlier, const cairn_experiment *last) {
    earlier->trainer.device = last->trainer.device;
    if (cairn_experiment_overrides(last, "trainer.precision"))
        earlier->trainer.precision = last->trainer.precision;
    earlier->dist.nproc = 1;
    earlier->group = cairn_arena_copy(last->arena, cairn_group_alone(), sizeof(cairn_group));
    earlier->group->local_rank = last->group->local_rank;
    earlier->group->local_size = last->group->local_size;
}

static bool read_run(cairn_job *job, const char *path, cairn_error *error) {
    if (access(path, F_OK))
        return cairn_refuse(error, "there is no such file or folder");
    if (!cairn_is_logdir(path) && !cairn_is_sweep(path) && !cairn_has_suffix(path, ".h5"))
        return cairn_refuse(error, "this is neither a logdir nor a checkpoint, so nothing says what its model is");
    CAIRN_PUSH(job->call->arena, &job->paths, path);
    cairn_composition composition;
    return cairn_job_take_run(job, false, error) && cairn_job_compose(job, &composition, error) &&
           cairn_experiment_bind(job->call->arena, &composition, &job->experiment, error);
}

static bool check_task(const cairn_model *model, const cairn_task *wanted, cairn_error *error) {
    return model->task == wanted || cairn_refuse(error, "its model, %s, is for %s, but must be for %s",
                                                 model->component.name, model->task->name, wanted->name);
}

/* `link` stays NULL if the option is not set. */
static bool open_link(const job_link *last, cairn_run_option option, cairn_link **link, cairn_error *error) {
    const cairn_experiment *experiment = &last->job->experiment;
    const cairn_option *row = cairn_option_find(experiment->model->task->predict.options, option.name);
    const char *path = *(const char *const *)((const char *)experiment->predict_config + row->offset);
    if (!path)
        return true;
    job_link *self = cairn_arena_copy(experiment->arena, last, sizeof *last);
    self->link.title = cairn_arena_printf(experiment->arena, "predict.%s=%s", option.name, path);
    self->job = CAIRN_NEW(experiment->arena, cairn_job, 1);
    self->job->call = last->job->call;
    *link = &self->link;
    if (!read_run(self->job, path, error) || !check_task(self->job->experiment.model, option.task, error)) {
        cairn_error_prefix(error, "%s: ", self->link.title);
        return false;
    }
    self->link.classes = self->job->experiment.classes = self->job->classes;
    share_device(&self->job->experiment, experiment);
    return true;
}

static bool check_used(const job_link *link, cairn_error *error) {
    return !link || link->has_run ||
           cairn_refuse(error, "the dataset %s has no use for %s\n  name files to predict on, or another dataset",
                        link->last->experiment.dataset->component.name, link->link.title);
}

static cairn_source *open_samples(const cairn_job *job, const cairn_chain *chain, cairn_error *error) {
    const cairn_experiment *experiment = &job->experiment;
    cairn_dataset_request request = cairn_experiment_request(experiment, CAIRN_SPLIT_PREDICT);
    request.chain = chain;
    if (job->paths.count)
        return cairn_dataset_open_inputs(experiment->dataset, &request, chain->options, job->paths, experiment->arena,
                                         error);
    return cairn_experiment_has_data_paths(experiment, error)
               ? cairn_dataset_open(experiment->dataset, &request, experiment->arena, error)
               : NULL;
}

cairn_source *cairn_job_open_chained(cairn_job *job, const char *out, cairn_error *error) {
    const cairn_run_option *options = job->experiment.model->task->run_options;
    int count = 0;
    while (options && options[count].name)
        count++;
    const char *weights = cairn_job_weights(job);
    job_link last = {{weights ? weights : "the model", .accepts = accepts, .predict = predict}, job, job, out, false};
    cairn_chain chain = {job->experiment.predict_config, CAIRN_NEW(job->call->arena, cairn_link *, count), &last.link};
    bool ok = true;
    for (int i = 0; ok && i < count; i++)
        ok = open_link(&last, options[i], &chain.earlier[i], error);
    cairn_source *source = ok ? open_samples(job, &chain, error) : NULL;
    for (int i = 0; i < count; i++) {
        const job_link *link = (const job_link *)chain.earlier[i];
        ok = ok && source && check_used(link, error);
        cairn_hdf5_close(link ? link->job->source.file : NULL);
    }
    if (!ok)
        cairn_source_close(source);
    return ok ? source : NULL;
}
