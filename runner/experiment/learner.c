#include "runner/experiment/learner.h"

#include "core/suggest.h"
#include "runner/config/print.h"
#include "runner/config/text.h"
#include "runner/config/yaml.h"
#include "runner/experiment/classes.h"
#include "runner/experiment/fit.h"
#include "runner/experiment/memory.h"
#include "runner/experiment/saved_config.h"
#include "runner/experiment/weights_file.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <malloc.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool open_backend(cairn_learner *learner, cairn_error *error) {
    const cairn_trainer_config *trainer = &learner->experiment->trainer;
    cairn_gpu_options options = {.tf32 = trainer->precision == CAIRN_PRECISION_TF32,
                                 .deterministic = trainer->deterministic,
                                 .capture = trainer->cuda_graph,
                                 .local_rank = learner->experiment->group->local_rank,
                                 .local_size = learner->experiment->group->local_size};
    cairn_error cause = {0};
    learner->backend = cairn_backend_open(trainer->device, options, &cause);
    return learner->backend ||
           cairn_refuse(
               error, "trainer.device is %s, but no GPU can be used: %s\n  to run without one, set trainer.device=cpu",
               cairn_device_names[trainer->device], cause.message);
}

/* A command that only plans has started no ranks, and plans for the first of dist.nproc. */
cairn_portion cairn_learner_portion(const cairn_learner *learner, int micro) {
    const cairn_experiment *experiment = learner->experiment;
    const cairn_group *group = experiment->group;
    return cairn_portion_of(experiment->loader.batch_size, micro, experiment->trainer.invariant, group->rank,
                            group->size > 1 ? group->size : experiment->dist.nproc);
}

static cairn_network *declare(const cairn_learner *learner, const void *config, cairn_error *error) {
    const cairn_model *model = learner->experiment->model;
    cairn_dtype precision = cairn_precision_dtype(learner->experiment->trainer.precision);
    if (model->example || model->task->example)
        return cairn_network_create(model, config, learner->backend, precision, error);
    cairn_fields batch;
    return cairn_experiment_batch_shapes(learner->experiment, &batch, error)
               ? cairn_network_create_for(model, config, &batch, learner->backend, precision, error)
               : NULL;
}

static bool create_network(cairn_learner *learner, cairn_error *error) {
    const cairn_experiment *experiment = learner->experiment;
    const void *config = cairn_model_config_with_classes(experiment, error);
    if (!config || !open_backend(learner, error))
        return false;
    learner->network = declare(learner, config, error);
    if (!learner->network)
        return false;
    learner->params = cairn_network_params(learner->network);
    return true;
}

/* Offers every module and parameter: a.b.weight gives a, a.b and itself. */
static bool refuse_pattern(const cairn_learner *learner, const char *key, const char *pattern, cairn_error *error) {
    cairn_suggestion suggestion = {.word = pattern};
    for (int i = 0; i < learner->params->entries.count; i++) {
        const cairn_param *param = learner->params->entries.at[i];
        for (const char *end = param->name; *end && param->kind == CAIRN_WEIGHT;) {
            end = strchrnul(end + 1, '.');
            cairn_suggest(&suggestion, cairn_arena_printf(learner->experiment->arena, "%.*s", (int)(end - param->name),
                                                          param->name));
        }
    }
    cairn_error_set(error, CAIRN_REFUSED, "%s: %s matches no parameter of %s", key, pattern,
                    learner->experiment->model->component.name);
    if (suggestion.best)
        cairn_error_advise(error, "did you mean %s?", suggestion.best);
    cairn_error_advise(error, "`run plan` lists the modules");
    return false;
}

/* A module's name stands for all that it holds. */
static bool is_named_by(const cairn_param *param, const char *pattern, cairn_arena *arena) {
    return !fnmatch(pattern, param->name, 0) || !fnmatch(cairn_arena_printf(arena, "%s.*", pattern), param->name, 0);
}

static bool freeze(cairn_learner *learner, const char *pattern, cairn_error *error) {
    bool matched = false;
    for (int i = 0; i < learner->params->entries.count; i++) {
        cairn_param *param = learner->params->entries.at[i];
        if (param->kind != CAIRN_WEIGHT || !is_named_by(param, pattern, learner->experiment->arena))
            continue;
        (param->alias_of ? cairn_params_find(learner->params, param->alias_of->name) : param)->frozen = true;
        matched = true;
    }
    return matched || refuse_pattern(learner, "trainer.freeze", pattern, error);
}

static bool all_frozen(const cairn_params *params) {
    for (int i = 0; i < params->entries.count; i++) {
        const cairn_param *param = params->entries.at[i];
        if (param->kind == CAIRN_WEIGHT && !param->alias_of && !param->frozen)
            return false;
    }
    return true;
}

bool cairn_learner_plan(cairn_learner *learner, cairn_error *error) {
    const cairn_experiment *experiment = learner->experiment;
    if (!cairn_experiment_batch_shapes(experiment, &learner->batch_shapes, error) || !create_network(learner, error))
        return false;
    for (int i = 0; i < experiment->trainer.freeze.count; i++)
        if (!freeze(learner, experiment->trainer.freeze.at[i], error))
            return false;
    if (all_frozen(learner->params))
        return cairn_refuse(error, "trainer.freeze leaves no parameter to train");
    bool ok = cairn_fit_step(learner, error);
    malloc_trim(0); /* of the plans that were only tried */
    return ok;
}

static bool draw_weights(cairn_learner *learner, cairn_error *error) {
    cairn_params *params = learner->params;
    uint64_t seed = (uint64_t)learner->experiment->trainer.seed;
    if (learner->loads_nothing)
        return cairn_params_initialise(params, seed, error);
    if (!learner->loads_all)
        return cairn_params_initialise_own(params, seed, error);
    params->values = cairn_params_buffer(params, error);
    return params->values != NULL;
}

bool cairn_learner_for_training(cairn_learner *learner, cairn_error *error) {
    if (!cairn_learner_plan(learner, error) || !cairn_check_training_memory(learner, error) ||
        !draw_weights(learner, error))
        return false;
    const cairn_experiment *experiment = learner->experiment;
    learner->optimizer =
        cairn_optimizer_create(experiment->optimizer, experiment->optimizer_config, learner->params, error);
    if (learner->optimizer && cairn_scales_loss(cairn_precision_dtype(experiment->trainer.precision)))
        learner->optimizer->loss_scale =
            (cairn_loss_scale){experiment->trainer.loss_scale, experiment->trainer.loss_scale_interval, 0};
    return learner->optimizer != NULL;
}

bool cairn_learner_for_prediction(cairn_learner *learner, cairn_error *error) {
    learner->portion = cairn_learner_portion(learner, 0);
    return create_network(learner, error) && draw_weights(learner, error);
}

static bool is_path(const cairn_config *value) {
    return value->text && *value->text == '/';
}

/* An option may change what weights mean and leave their shapes alone, so that they load without complaint. */
static const char *other_options(const cairn_experiment *experiment, const char *saved) {
    cairn_arena *arena = experiment->arena;
    const cairn_config *root = saved ? cairn_config_parse(arena, saved, "", &(cairn_error){0}) : NULL;
    cairn_changes changes =
        cairn_saved_changes(arena, cairn_config_child(root, "model"), cairn_config_child(experiment->root, "model"));
    cairn_names settings = {0};
    for (const cairn_change *c = changes.at; c && c < changes.at + changes.count; c++)
        if (c->before && c->after && !is_path(c->before) && !is_path(c->after))
            CAIRN_PUSH(arena, &settings,
                       cairn_config_join(arena, c->key, '=',
                                         c->before->text ? c->before->text : cairn_config_json(arena, c->before)));
    return settings.count ? cairn_arena_printf(arena, "\nthe run that saved them had %s",
                                               cairn_text_join(arena, settings.at, settings.count, " "))
                          : "";
}

static const char *load(cairn_learner *learner, const char *path, cairn_weights_rule rule, cairn_weights_report *report,
                        cairn_error *error) {
    cairn_arena *arena = learner->experiment->arena;
    return cairn_weights_load(arena, path, rule, learner->params, report, error)
               ? cairn_arena_printf(arena, "%s%s", cairn_weights_describe(arena, path, report),
                                    other_options(learner->experiment, report->config))
               : NULL;
}

const char *cairn_learner_load(cairn_learner *learner, const char *path, bool strict, cairn_error *error) {
    return load(learner, path, (cairn_weights_rule){.strict = strict}, &(cairn_weights_report){0}, error);
}

static bool add_anew(const cairn_learner *learner, const char *pattern, cairn_names *anew, cairn_error *error) {
    cairn_arena *arena = learner->experiment->arena;
    int before = anew->count;
    for (int i = 0; i < learner->params->entries.count; i++)
        if (is_named_by(learner->params->entries.at[i], pattern, arena))
            CAIRN_PUSH(arena, anew, learner->params->entries.at[i]->name);
    return anew->count > before || refuse_pattern(learner, "trainer.reinit", pattern, error);
}

static bool check_frozen_loaded(const cairn_learner *learner, const cairn_weights_report *report, cairn_error *error) {
    if (!report->left_random.count)
        return true;
    const char *path = learner->experiment->trainer.loadckpt;
    const char *options = other_options(learner->experiment, report->config);
    if (path)
        cairn_refuse(error, "the model freezes weights that were not loaded from %s", path);
    else
        cairn_refuse(error, "the model freezes weights that it expects to be trained already");
    cairn_advise_names(error, "would stay random", report->left_random);
    if (*options)
        cairn_error_advise(error, "%s", options + strlen("\n"));
    cairn_error_advise(error,
                       path ? "select the model options that the file was trained with"
                            : "set trainer.loadckpt to a checkpoint of the stage before, and trainer.strict=false "
                              "if this stage adds layers");
    return false;
}

const char *cairn_learner_load_start(cairn_learner *learner, cairn_error *error) {
    const cairn_trainer_config *trainer = &learner->experiment->trainer;
    cairn_arena *arena = learner->experiment->arena;
    cairn_weights_rule rule = {.strict = trainer->strict};
    for (int i = 0; i < trainer->reinit.count; i++)
        if (!add_anew(learner, trainer->reinit.at[i], &rule.anew, error))
            return NULL;
    cairn_weights_report report;
    const char *note = load(learner, trainer->loadckpt, rule, &report, error);
    if (!note || !check_frozen_loaded(learner, &report, error))
        return NULL;
    if (!trainer->loadckpt || !rule.anew.count)
        return note;
    return cairn_arena_printf(arena, "%s\nstarted anew: %s", note,
                              cairn_text_join(arena, trainer->reinit.at, trainer->reinit.count, ", "));
}

int64_t cairn_learner_trained_count(const cairn_learner *learner) {
    int64_t count = 0;
    for (int i = 0; i < learner->params->entries.count; i++)
        if (learner->params->entries.at[i]->trained)
            count += learner->params->entries.at[i]->count;
    return count;
}

cairn_loader *cairn_learner_loader(const cairn_learner *learner, const cairn_source *source, int64_t steps_done,
                                   cairn_error *error) {
    const cairn_experiment *experiment = learner->experiment;
    return cairn_loader_train(source, &experiment->loader, (uint64_t)experiment->trainer.seed, steps_done,
                              &learner->portion, error);
}

/* On a GPU the save reads the host's copy, which no update touches. */
static void await_saving(const cairn_learner *learner) {
    if (!learner->saving || !learner->backend->on_host)
        return;
    while (sem_wait(learner->saving)) /* a signal ends the wait early */
        continue;
    sem_post(learner->saving);
}

bool cairn_learner_start_step(cairn_learner *learner, const cairn_fields *batch, int64_t step, cairn_error *error) {
    const cairn_experiment *experiment = learner->experiment;
    cairn_optimizer_step update = {.lr = cairn_schedule_lr(&experiment->schedule, step - 1),
                                   .max_norm = experiment->trainer.clip_grad_norm};
    if (!isfinite(update.lr) || update.lr < 0)
        return cairn_fail(error, "the scheduler %s gives the rate %g for step %" PRId64,
                          experiment->schedule.scheduler->component.name, update.lr, step);
    cairn_network_seed(learner->network, (uint64_t)experiment->trainer.seed, step);
    if (!cairn_network_start_step(learner->network, batch, learner->optimizer->loss_scale.value, &update.loss, error))
        return false;
    await_saving(learner);
    if (!cairn_optimizer_start(learner->optimizer, update, error))
        return false;
    cairn_stopwatch_stop(cairn_network_stopwatch(learner->network), CAIRN_OPTIMIZER);
    return true;
}

/* Only an overflow in the backward pass is the scale's doing. */
static cairn_step_outcome settle(cairn_loss_scale *scale, const cairn_train_metrics *metrics, bool has_truth) {
    if (!has_truth)
        return CAIRN_NO_TRUTH;
    if (!isfinite(metrics->grad_norm))
        return isfinite(metrics->loss) && cairn_loss_scale_back_off(scale) ? CAIRN_OVERFLOW : CAIRN_NOT_FINITE;
    cairn_loss_scale_pass(scale);
    return CAIRN_UPDATED;
}

bool cairn_learner_finish_step(cairn_learner *learner, int64_t step, cairn_train_metrics *metrics, cairn_error *error) {
    cairn_optimizer *optimizer = learner->optimizer;
    cairn_result result;
    if (!cairn_network_finish_step(learner->network, &result, error))
        return false;
    *metrics = (cairn_train_metrics){.step = step,
                                     .loss = result.loss_count ? result.loss_sum / result.loss_count : NAN,
                                     .lr = cairn_schedule_lr(&learner->experiment->schedule, step - 1),
                                     .grad_norm = cairn_optimizer_finish(optimizer),
                                     .loss_scale = optimizer->loss_scale.value,
                                     .scores = result.scores};
    for (int phase = 0; phase < CAIRN_PHASES; phase++)
        metrics->phase_seconds[phase] = cairn_stopwatch_seconds(cairn_network_stopwatch(learner->network), phase);
    metrics->outcome = settle(&optimizer->loss_scale, metrics, result.loss_count != 0);
    return true;
}

/* Not getrusage, whose peak starts at that of the parent: a Python script's size would pass for ours. */
static double peak_resident_bytes(void) {
    static const char key[] = "VmHWM:";
    FILE *status = fopen("/proc/self/status", "re");
    if (!status)
        return NAN;
    double bytes = NAN;
    for (char line[256]; fgets(line, sizeof line, status);)
        if (!strncmp(line, key, strlen(key)))
            bytes = 1024 * strtod(line + strlen(key), NULL);
    fclose(status);
    return bytes;
}

double cairn_learner_peak_bytes(const cairn_learner *learner) {
    return learner->backend->on_host ? peak_resident_bytes() : (double)learner->backend->peak_bytes;
}

void cairn_learner_free(cairn_learner *learner) {
    cairn_optimizer_release(learner->optimizer);
    cairn_network_free(learner->network);
    cairn_backend_close(learner->backend);
    *learner = (cairn_learner){0};
}
