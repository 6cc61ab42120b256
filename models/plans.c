#include "models/plans.h"

#include <string.h>

static cairn_planned_mode *record(const cairn_plans *plans, cairn_mode mode, const cairn_fields *batch) {
    cairn_graph *graph = cairn_graph_create(plans->params);
    graph->precision = plans->precision;
    return cairn_mode_record(graph, plans->model, plans->config, mode, batch, plans->portion);
}

bool cairn_plans_declare(const cairn_plans *plans, const cairn_fields *example, cairn_error *error) {
    const cairn_model *model = plans->model;
    cairn_planned_mode *p = record(plans, CAIRN_TRAIN, example);
    bool ok = p->graph->error.status == CAIRN_OK ||
              cairn_refuse(error, "%s: %s", model->component.name, p->graph->error.message);
    cairn_mode_free(p);
    cairn_params_settle(plans->params);
    return ok;
}

bool cairn_plans_blame(const cairn_plans *plans, const cairn_fields *batch, cairn_error *error) {
    cairn_error_prefix(error, "cannot run %s on a batch of %s: ", plans->model->component.name,
                       cairn_shape_text(batch->at[0].shape).text);
    cairn_error_advise(error, "use a smaller batch or smaller images");
    const char *advice = plans->model->memory_advice ? plans->model->memory_advice(plans->config) : NULL;
    if (advice)
        cairn_error_advise(error, "%s", advice);
    return false;
}

/* Every rank's first training plan is for the same shape, so plans that match it match each other. */
static bool admit_for_training(cairn_plans *plans, const cairn_planned_mode *p, cairn_error *error) {
    uint64_t order = cairn_order_of_sums(p->plan, &p->buckets);
    if (!plans->terms) {
        plans->terms =
            cairn_power_of_two_from((double)nn_count(p->recording.loss_terms) / (double)p->batch.at[0].shape.dim[0]);
        plans->order_of_sums = order;
    }
    return plans->portion.ranks <= 1 || order == plans->order_of_sums ||
           cairn_fail(error,
                      "the order of %s's sums over the ranks depends on the batch's shape\n"
                      "  choose a dataloader.batch_size that divides evenly among ranks and micro-batches",
                      plans->model->component.name);
}

bool cairn_plans_check(const cairn_plans *plans, cairn_mode mode, const cairn_fields *batch, cairn_error *error) {
    const cairn_model *model = plans->model;
    return cairn_task_check(model->task, batch, mode != CAIRN_PREDICT, error) &&
           (!model->check_batch || model->check_batch(plans->config, batch, error) ||
            cairn_refuse(error, "%s refuses the batch, and gave no reason", model->component.name));
}

static cairn_planned_mode *make(cairn_plans *plans, cairn_mode mode, const cairn_fields *batch, cairn_error *error) {
    const cairn_task *task = plans->model->task;
    cairn_planned_mode *p = record(plans, mode, batch);
    /* The model did record on its example. */
    if ((cairn_mode_plan(p, task, plans->budget, error) ||
         (!p->recording.lacks_input && cairn_plans_blame(plans, batch, error))) &&
        (mode != CAIRN_TRAIN || admit_for_training(plans, p, error)))
        return p;
    cairn_mode_free(p);
    return NULL;
}

const cairn_planned_mode *cairn_plans_get(cairn_plans *plans, cairn_mode mode, const cairn_fields *batch,
                                          cairn_error *error) {
    cairn_planned_mode **at = plans->at, *p = NULL;
    int place = 0;
    for (; place < CAIRN_CACHED_PLANS && !p; place++)
        if (at[place] && at[place]->recording.mode == mode && cairn_fields_alike(&at[place]->batch, batch))
            p = at[place];
    if (!p) {
        p = make(plans, mode, batch, error);
        if (!p)
            return NULL;
        cairn_mode_free(at[CAIRN_CACHED_PLANS - 1]);
    }
    memmove(at + 1, at, (size_t)(place - 1) * sizeof(cairn_planned_mode *));
    return at[0] = p;
}

void cairn_plans_free(cairn_plans *plans) {
    for (int i = 0; i < CAIRN_CACHED_PLANS; i++)
        cairn_mode_free(plans->at[i]);
    memset(plans->at, 0, sizeof plans->at);
    plans->terms = 0;
}
