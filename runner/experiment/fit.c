#include "runner/experiment/fit.h"

#include "runner/experiment/memory.h"

#include <math.h>
#include <stdint.h>
#include <sys/param.h>

/* What is planned may take this share of trainer.memory_limit. The rest is for the error of the estimate. */
#define PLANNED_SHARE 0.95

static double peak_of(const cairn_learner *learner) {
    return cairn_training_memory(learner).peak;
}

static bool plan_step(cairn_learner *learner, int micro, size_t workspace, cairn_error *error) {
    const cairn_experiment *experiment = learner->experiment;
    learner->portion = cairn_learner_portion(learner, micro);
    cairn_network_divide(learner->network, learner->portion);
    cairn_network_limit(learner->network, experiment->trainer.recompute ? 0 : workspace);
    for (int i = 0; i < learner->batch_shapes.count; i++)
        learner->batch_shapes.at[i].shape.dim[0] = learner->portion.micro;
    return cairn_network_plan(learner->network, CAIRN_TRAIN, &learner->batch_shapes, experiment->arena, &learner->cost,
                              error);
}

static bool plan_validation(cairn_learner *learner, cairn_error *error) {
    for (int i = 0; i < learner->needs.largest.count; i++) {
        cairn_network_cost cost;
        if (!cairn_network_plan(learner->network, CAIRN_EVALUATE, &learner->needs.largest.at[i],
                                learner->experiment->arena, &cost, error))
            return false;
        if (cost.workspace_bytes > learner->val_cost.workspace_bytes)
            learner->val_cost = cost;
    }
    return true;
}

/* Recomputing adds ops, which take memory too, so the room is worked out a second time. */
static bool recompute_to_fit(cairn_learner *learner, double limit, cairn_error *error) {
    for (int attempt = 0; attempt < 2 && !learner->experiment->trainer.recompute; attempt++) {
        cairn_memory memory = cairn_training_memory(learner);
        double room = limit - (memory.peak - memory.parts[CAIRN_WORKSPACE_PART].bytes);
        if (memory.peak > limit && !plan_step(learner, learner->portion.micro, (size_t)fmax(room, 0), error))
            return false;
    }
    return true;
}

bool cairn_largest_micro_batch(cairn_learner *learner, double limit, int *size, cairn_error *error) {
    int most = cairn_learner_portion(learner, 0).micro, too_large = learner->portion.micro + 1;
    for (*size = 0; too_large - *size > 1;) {
        int middle = *size + (too_large - *size) / 2;
        if (!plan_step(learner, middle, SIZE_MAX, error))
            return false;
        *(peak_of(learner) <= limit ? size : &too_large) = middle;
    }
    if (*size && most >= *size) /* as many rounds, but even ones */
        *size = howmany(most, howmany(most, *size));
    return true;
}

/* In an invariant run the size is part of what is computed. */
static bool may_split(const cairn_learner *learner) {
    return learner->portion.micro > 1 && !learner->cost.mixes_samples && !learner->portion.invariant;
}

/* Smaller parts cost no arithmetic, so once the batch must be split, recomputing is the last resort. */
static bool split_to_fit(cairn_learner *learner, double limit, cairn_error *error) {
    int micro;
    return cairn_largest_micro_batch(learner, limit, &micro, error) &&
           plan_step(learner, MAX(micro, 1), SIZE_MAX, error) && recompute_to_fit(learner, limit, error);
}

/* It plans for the least memory, to say what that is. */
static bool refuse_limit(cairn_learner *learner, cairn_error *error) {
    if (!plan_step(learner, learner->portion.micro, 0, error))
        return false;
    bool for_validation = learner->val_cost.workspace_bytes > learner->cost.workspace_bytes;
    cairn_refuse(error, "trainer.memory_limit is %s, but %s needs at least %.0fMiB",
                 learner->experiment->trainer.memory_limit, for_validation ? "validation" : "training",
                 ceil(peak_of(learner) / PLANNED_SHARE / 0x1p20));
    if (for_validation)
        cairn_error_advise(error, "lower dataloader.val_batch_size, validate on smaller samples, or set "
                                  "trainer.val_every=0");
    else if (learner->portion.micro > 1)
        cairn_error_advise(error, "a smaller trainer.micro_batch_size needs less, but would change the result");
    else
        cairn_error_advise(error, "that is with recomputation, on one sample at a time; use smaller samples");
    cairn_error_advise(error, "`run plan trainer.recompute=true` shows the parts");
    return false;
}

bool cairn_fit_step(cairn_learner *learner, cairn_error *error) {
    const cairn_trainer_config *trainer = &learner->experiment->trainer;
    if (!plan_validation(learner, error) ||
        !plan_step(learner, trainer->micro_batch_size.set ? trainer->micro_batch_size.value : 0, SIZE_MAX, error))
        return false;
    if (!trainer->memory_limit)
        return true;
    double limit = PLANNED_SHARE * cairn_bytes_of_text(trainer->memory_limit);
    if (!recompute_to_fit(learner, limit, error) ||
        (peak_of(learner) > limit && may_split(learner) && !split_to_fit(learner, limit, error)))
        return false;
    return peak_of(learner) <= limit || refuse_limit(learner, error);
}
