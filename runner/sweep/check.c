#include "runner/sweep/check.h"

#include "kernels/cpu/parallel.h"
#include "runner/config/print.h"
#include "runner/experiment/memory.h"

#include <math.h>

typedef struct {
    cairn_checker *checker;
    const cairn_experiment *experiment;
    int64_t samples; /* of the training set, if the check finds that out */
} check_case;

typedef struct {
    /* All that the verdict depends on, as text. */
    const char *(*subject)(const cairn_experiment *experiment);
    bool (*check)(check_case *job, cairn_error *error);
} check_part;

static const char *json_at(const cairn_experiment *experiment, const char *key) {
    const cairn_config *node = cairn_config_get(experiment->root, key);
    return node ? cairn_config_json(experiment->arena, node) : "";
}

static const char *data_subject(const cairn_experiment *experiment) {
    return cairn_arena_printf(experiment->arena, "%s %s %s %d", json_at(experiment, "dataset"),
                              json_at(experiment, "trainer.monitor_dataset"), experiment->model->task->name,
                              experiment->trainer.val_every != 0);
}

static bool check_val_sets(const cairn_experiment *experiment, cairn_error *error) {
    cairn_source_list sets;
    bool ok =
        cairn_experiment_open_val(experiment, &sets, error) && cairn_experiment_monitored(experiment, sets, error);
    cairn_sources_close(sets);
    return ok;
}

static bool check_data(check_case *job, cairn_error *error) {
    const cairn_experiment *experiment = job->experiment;
    cairn_source *source = cairn_experiment_open(experiment, CAIRN_SPLIT_TRAIN, error);
    if (!source)
        return false;
    job->samples = source->count;
    cairn_source_close(source);
    return !experiment->trainer.val_every || check_val_sets(experiment, error);
}

/* The keys named are those that do not count, so that a new key of the trainer does. */
static const char *plan_subject(const cairn_experiment *experiment) {
    static const char *const unplanned[] = {"steps",       "epochs",    "seed",      "clip_grad_norm", "logdir",
                                            "logdir_name", "log_every", "val_every", "save_every",     "keep_last",
                                            "monitor",     "loadckpt",  "strict",    "reinit",         "loss_scale"};
    cairn_arena *arena = experiment->arena;
    cairn_config *trainer = cairn_config_copy(arena, cairn_config_get(experiment->root, "trainer"));
    for (int i = 0; i < CAIRN_COUNT(unplanned); i++)
        cairn_config_remove(trainer, unplanned[i]);
    return cairn_arena_printf(arena, "%s %s %s %d %d %d", json_at(experiment, "model"), json_at(experiment, "dataset"),
                              cairn_config_json(arena, trainer), experiment->loader.batch_size, experiment->dist.nproc,
                              cairn_optimizer_slot_count(experiment->optimizer, experiment->optimizer_config));
}

static bool runs_on_this_cpu(const check_case *job) {
    return !job->checker->elsewhere && (job->experiment->trainer.device == CAIRN_DEVICE_CPU || !cairn_gpu_count());
}

/* The CPU stands in for a GPU, on which even an idle process would hold memory for the whole sweep. */
static cairn_experiment stand_in(const check_case *job) {
    cairn_experiment copy = *job->experiment;
    if (!runs_on_this_cpu(job)) {
        copy.trainer.device = CAIRN_DEVICE_CPU;
        copy.trainer.memory_limit = NULL;
    }
    cairn_cpu_start(copy.trainer.threads ? copy.trainer.threads : job->checker->threads);
    return copy;
}

static bool check_plan(check_case *job, cairn_error *error) {
    cairn_experiment copy = stand_in(job);
    cairn_learner learner = {.experiment = &copy};
    bool ok = (!copy.trainer.memory_limit || cairn_open_for_needs(&copy, &learner.needs, error)) &&
              cairn_learner_plan(&learner, error);
    if (ok && runs_on_this_cpu(job)) {
        job->checker->peak = fmax(job->checker->peak, cairn_training_memory(&learner).peak * copy.dist.nproc);
        ok = cairn_check_training_memory(&learner, error);
    }
    cairn_learner_free(&learner);
    return ok;
}

static const char *weights_subject(const cairn_experiment *experiment) {
    const cairn_trainer_config *trainer = &experiment->trainer;
    return cairn_arena_printf(experiment->arena, "%s %d %s %s", json_at(experiment, "model"), trainer->strict,
                              json_at(experiment, "trainer.loadckpt"), json_at(experiment, "trainer.reinit"));
}

static bool check_weights(check_case *job, cairn_error *error) {
    cairn_experiment copy = stand_in(job);
    cairn_learner learner = {.experiment = &copy, .loads_all = true};
    bool ok = cairn_learner_for_prediction(&learner, error) && cairn_learner_load_start(&learner, error);
    cairn_learner_free(&learner);
    return ok;
}

/* The error's message, or else the number of samples. NULL past the limit. */
static const cairn_config *verdict_on(cairn_checker *checker, const cairn_experiment *experiment,
                                      const check_part *part, const char *subject, cairn_config *verdicts) {
    const cairn_config *known = cairn_config_child(verdicts, subject);
    if (known || verdicts->items.count == CAIRN_MAX_CHECKS)
        return known;
    cairn_arena *arena = checker->arena;
    cairn_error error = {0};
    check_case job = {checker, experiment, 0};
    cairn_config *verdict =
        part->check(&job, &error)
            ? cairn_config_int(arena, job.samples, verdicts->origin)
            : cairn_config_text(arena, cairn_arena_printf(arena, "%s", error.message), verdicts->origin);
    return cairn_config_put(arena, verdicts, cairn_arena_printf(arena, "%s", subject), verdict);
}

static bool check_gpus(const cairn_checker *checker, const cairn_experiment *experiment, cairn_error *error) {
    int ranks = experiment->dist.nproc;
    int gpus =
        ranks == 1 || checker->elsewhere || experiment->trainer.device == CAIRN_DEVICE_CPU ? 0 : cairn_gpu_count();
    return !gpus || gpus >= ranks ||
           cairn_refuse(error, "dist.nproc is %d and each rank needs a GPU, but this machine has %d", ranks, gpus);
}

bool cairn_check_job(cairn_checker *checker, cairn_experiment *experiment, cairn_error *error) {
    static const check_part parts[] = {
        {data_subject, check_data}, {plan_subject, check_plan}, {weights_subject, check_weights}};
    if (!cairn_experiment_has_required(experiment, error) || !check_gpus(checker, experiment, error))
        return false;
    bool whole = true;
    for (int i = 0; i < CAIRN_COUNT(parts); i++) {
        const char *subject = parts[i].subject(experiment);
        if (!checker->verdicts[i])
            checker->verdicts[i] = cairn_config_new(checker->arena, CAIRN_CONFIG_MAP, (cairn_origin){0});
        const cairn_config *verdict = verdict_on(checker, experiment, &parts[i], subject, checker->verdicts[i]);
        if (!verdict)
            whole = false;
        else if (verdict->text)
            return cairn_refuse(error, "%s", verdict->text);
        else if (verdict->integer && !cairn_experiment_count_epochs(experiment, verdict->integer, error))
            return false;
    }
    checker->unchecked += !whole;
    return true;
}
