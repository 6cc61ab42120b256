#include "runner/train/follow.h"

#include "runner/evaluate/validate.h"
#include "runner/train/signals.h"

#include <assert.h>

typedef struct {
    int64_t order, number;
} message;

bool cairn_give_order(const cairn_run *run, cairn_order order, int64_t number, cairn_error *error) {
    cairn_group *group = run->experiment->group;
    return !cairn_leads(group) || group->broadcast(group, &(message){order, number}, sizeof(message), error);
}

static bool take_step(cairn_run *run, int64_t step, cairn_error *error) {
    cairn_arena scratch = {0};
    cairn_train_metrics metrics;
    bool ok = cairn_take_step(&run->stepper, step, &metrics, error) &&
              (metrics.outcome == CAIRN_UPDATED ||
               cairn_learner_diagnose(&run->stepper, &metrics, &scratch, &(cairn_diagnosis){0}, error));
    cairn_arena_free(&scratch);
    return ok;
}

static bool obey(cairn_run *run, message told, cairn_error *error) {
    switch (told.order) {
    case CAIRN_PREPARE:
        cairn_signals_catch();
        return cairn_run_prepare(run, (int)told.number, error);
    case CAIRN_BEGIN:
        run->progress.step = told.number;
        return cairn_run_begin(run, error);
    case CAIRN_STEP:
        return take_step(run, told.number, error);
    default:
        assert(told.number >= 0 && told.number < run->val_sets.count);
        return cairn_validate(&run->learner, &(cairn_validation){.set = run->val_sets.at[told.number]},
                              &(cairn_val_metrics){0}, error);
    }
}

/* The ranks agree on every failure that does not tear a step, so rank 0's next order is then the last. */
static bool follow(cairn_run *run, cairn_error *error) {
    cairn_group *group = run->experiment->group;
    message told;
    while (!run->stepper.torn && group->broadcast(group, &told, sizeof told, error)) {
        if (told.order == CAIRN_END)
            return error->status == CAIRN_OK;
        obey(run, told, error);
    }
    return false;
}

/* After a torn step, the others are in the middle of a sum. They learn of the end by this rank's exit. */
bool cairn_run_on_ranks(cairn_experiment *experiment, cairn_lead *lead, const char *logdir, cairn_error *error) {
    cairn_group *group = experiment->group;
    cairn_run run = {.experiment = experiment};
    bool ok = cairn_leads(group) ? lead(&run, logdir, error) : follow(&run, error);
    if (!run.stepper.torn)
        ok = cairn_give_order(&run, CAIRN_END, 0, error) && cairn_group_agree(group, ok, error) &&
             cairn_signals_share(group, &(bool){false}, error);
    cairn_run_close(&run);
    return ok;
}
