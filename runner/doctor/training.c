#include "runner/doctor/training.h"

#include "core/random.h"
#include "runner/commands/job.h"

#include <math.h>

enum { STEPS = 3 }; /* launched singly, captured, and repeated */

typedef struct {
    cairn_job job; /* first, so that the two have one address */
    cairn_train_metrics steps[STEPS];
    uint64_t weights; /* a hash of the last */
} trial;

static bool take_steps(trial *t, cairn_learner *learner, cairn_loader *loader, cairn_error *error) {
    for (int step = 1; step <= STEPS; step++) {
        const cairn_batch *batch = cairn_loader_next(loader, error);
        if (!batch || !cairn_learner_start_step(learner, &batch->fields, step, error) ||
            !cairn_learner_finish_step(learner, step, &t->steps[step - 1], error))
            return false;
    }
    if (!cairn_optimizer_fetch(learner->optimizer, error))
        return false;
    t->weights = cairn_hash(learner->params->values, cairn_params_bytes(learner->params));
    return true;
}

static bool train(cairn_job *job, cairn_error *error) {
    cairn_experiment *experiment = &job->experiment;
    cairn_learner learner = {.experiment = experiment, .loads_nothing = true};
    cairn_loader *loader = NULL;
    cairn_source *source = cairn_experiment_open(experiment, CAIRN_SPLIT_TRAIN, error);
    if (source && cairn_experiment_count_epochs(experiment, source->count, error) &&
        cairn_learner_for_training(&learner, error))
        loader = cairn_learner_loader(&learner, source, 0, error);
    bool ok = loader && take_steps((trial *)job, &learner, loader, error);
    cairn_learner_free(&learner);
    cairn_loader_free(loader);
    cairn_source_close(source);
    return ok;
}

static bool run(trial *t, cairn_arena *arena, const cairn_model *model, cairn_precision precision,
                cairn_names overrides, cairn_error *error) {
    cairn_call call = {.arena = arena};
    *t = (trial){.job.call = &call};
    cairn_names *all = &t->job.overrides;
    CAIRN_PUSH(arena, all, cairn_arena_printf(arena, "model=%s", model->component.name));
    CAIRN_PUSH(arena, all, cairn_arena_printf(arena, "trainer.precision=%s", cairn_precision_names[precision]));
    CAIRN_PUSH(arena, all, "trainer.loss_scale=64"); /* the usual one starts with steps that overflow */
    for (const char *const *override = model->miniature; override && *override; override++)
        CAIRN_PUSH(arena, all, *override);
    for (int i = 0; i < overrides.count; i++)
        CAIRN_PUSH(arena, all, overrides.at[i]);
    bool ok = cairn_job_run_alone(&t->job, train, error);
    t->job.call = NULL;
    return ok;
}

static bool agree(const char *what, int step, double got, double wanted, double tolerance, cairn_error *error) {
    return fabs(got - wanted) <= tolerance * fabs(wanted) ||
           cairn_fail(error, "the %s of step %d is %.7g, not %.7g", what, step + 1, got, wanted);
}

/* Here differences do spread through the layers, and flip ReLUs on their way. The gradient feels that most. */
static bool follows(const trial *tried, const trial *cpu, cairn_precision precision, cairn_error *error) {
    static const double of_loss[] = {[CAIRN_PRECISION_FP32] = 1e-3,
                                     [CAIRN_PRECISION_TF32] = 5e-3,
                                     [CAIRN_PRECISION_BF16] = 1e-2,
                                     [CAIRN_PRECISION_FP16] = 5e-3};
    for (int step = 0; step < STEPS; step++) {
        const cairn_train_metrics *got = &tried->steps[step], *wanted = &cpu->steps[step];
        if (!agree("loss", step, got->loss, wanted->loss, of_loss[precision], error) ||
            !agree("gradient's norm", step, got->grad_norm, wanted->grad_norm, 5 * of_loss[precision], error))
            return false;
    }
    return true;
}

static bool check_model(cairn_arena *arena, const cairn_model *model, cairn_precision precision, cairn_names overrides,
                        cairn_error *error) {
    cairn_names on_cpu = {.at = (const char *[]){"trainer.device=cpu"}, .count = 1};
    trial cpu, first, second;
    return run(&cpu, arena, model, precision, on_cpu, error) &&
           run(&first, arena, model, precision, overrides, error) && follows(&first, &cpu, precision, error) &&
           run(&second, arena, model, precision, overrides, error) &&
           (first.weights == second.weights || cairn_fail(error, "two runs end with different weights"));
}

void cairn_check_training(cairn_names overrides, cairn_precision precision, cairn_findings *findings) {
    for (const cairn_component *const *member = cairn_models.members; *member; member++) {
        cairn_error error = {0};
        if (!check_model(findings->arena, (const cairn_model *)*member, precision, overrides, &error))
            cairn_find(findings, (*member)->name, "%s", error.message);
    }
}
