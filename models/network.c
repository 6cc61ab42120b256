#include "models/network.h"

#include "kernels/launch.h"
#include "models/cost.h"
#include "models/mode.h"
#include "models/transfer.h"

#include <assert.h>
#include <string.h>

/* Enough for training and a validation set of a few image sizes; a plan that fell out is simply made again. */
enum { CACHED_PLANS = 8 };

struct cairn_network {
    cairn_arena arena;
    const cairn_model *model;
    const void *config;
    cairn_dtype precision;
    cairn_params params;
    cairn_region workspace, loss_scale;
    cairn_transfer transfer;
    cairn_planned_mode *plans[CACHED_PLANS]; /* the last used first */
    cairn_fields results;                    /* of that one, on the host */
    bool profiling;
    cairn_op_times times;
};

static cairn_planned_mode *record(cairn_network *network, cairn_mode mode, const cairn_fields *batch) {
    cairn_graph *graph = cairn_graph_create(&network->params);
    graph->precision = network->precision;
    return cairn_mode_record(graph, network->model, network->config, mode, batch);
}

static void blame_size(const cairn_network *network, const cairn_fields *batch, cairn_error *error) {
    cairn_error_prefix(error, "cannot run %s on a batch of %s: ", network->model->component.name,
                       cairn_shape_text(batch->at[0].shape).text);
    cairn_error_advise(error, "use a smaller batch or smaller images");
}

static cairn_planned_mode *plan_for(cairn_network *network, cairn_mode mode, const cairn_fields *batch,
                                    cairn_error *error) {
    cairn_planned_mode **plans = network->plans, *p = NULL;
    int place = 0;
    for (; place < CACHED_PLANS && !p; place++)
        if (plans[place] && plans[place]->recording.mode == mode && cairn_fields_alike(&plans[place]->batch, batch))
            p = plans[place];
    if (!p) {
        if (!cairn_task_check(network->model->task, batch, mode != CAIRN_PREDICT, error))
            return NULL;
        p = record(network, mode, batch);
        if (!cairn_mode_plan(p, network->model->task, error)) { /* the model did record on its task's example */
            blame_size(network, batch, error);
            cairn_mode_free(p);
            return NULL;
        }
        cairn_mode_free(plans[CACHED_PLANS - 1]);
    }
    memmove(plans + 1, plans, (size_t)(place - 1) * sizeof(cairn_planned_mode *));
    return plans[0] = p;
}

cairn_network *cairn_network_create(const cairn_model *model, const void *config, cairn_backend *backend,
                                    cairn_dtype precision, cairn_error *error) {
    cairn_arena arena = {0};
    cairn_network *network = CAIRN_NEW(&arena, cairn_network, 1);
    *network = (cairn_network){.arena = arena,
                               .model = model,
                               .config = config,
                               .precision = precision,
                               .params.backend = backend,
                               .transfer = cairn_transfer_start(backend)};

    cairn_fields example = model->task->example();
    cairn_planned_mode *declaration = record(network, CAIRN_TRAIN, &example);
    bool ok = declaration->graph->error.status == CAIRN_OK ||
              cairn_refuse(error, "%s: %s", model->component.name, declaration->graph->error.message);
    cairn_mode_free(declaration);
    if (ok)
        return network;
    cairn_network_free(network);
    return NULL;
}

void cairn_network_free(cairn_network *network) {
    if (!network)
        return;
    cairn_backend *backend = network->params.backend;
    backend->wait(backend, &(cairn_error){0}); /* a run that failed may have left work queued */
    for (int i = 0; i < CACHED_PLANS; i++)
        cairn_mode_free(network->plans[i]);
    cairn_region_free(backend, &network->workspace);
    cairn_region_free(backend, &network->loss_scale);
    cairn_transfer_free(&network->transfer);
    cairn_params_free(&network->params);
    cairn_arena_free(&network->arena);
}

cairn_params *cairn_network_params(cairn_network *network) {
    return &network->params;
}

bool cairn_network_plan(cairn_network *network, cairn_mode mode, const cairn_fields *batch, cairn_arena *arena,
                        cairn_network_cost *cost, cairn_error *error) {
    const cairn_planned_mode *p = plan_for(network, mode, batch, error);
    if (p)
        *cost = cairn_plan_cost(p->plan, arena);
    return p != NULL;
}

static bool add_loss_scale(cairn_network *network, double scale, cairn_fields *inputs, cairn_error *error) {
    cairn_backend *backend = network->params.backend;
    if (!cairn_region_reserve(backend, &network->loss_scale, sizeof(float), error))
        return false;
    assert(inputs->count < CAIRN_MAX_FIELDS);
    inputs->at[inputs->count++] = (cairn_array){.data = network->loss_scale.memory};
    cairn_fill(backend, (cairn_values){network->loss_scale.memory, CAIRN_F32}, 1, (float)scale);
    return true;
}

/* Gives the plan all its memory, and points the inputs at their copies there. */
static bool take_in(cairn_network *network, const cairn_planned_mode *p, cairn_fields *inputs, cairn_error *error) {
    if (!cairn_params_place(&network->params, p->recording.mode == CAIRN_TRAIN, error))
        return false;
    if (cairn_transfer_in(&network->transfer, inputs, error) &&
        cairn_region_reserve(network->params.backend, &network->workspace, p->plan->workspace_bytes, error))
        return true;
    blame_size(network, &p->batch, error);
    return false;
}

bool cairn_network_start(cairn_network *network, cairn_mode mode, const cairn_fields *batch, double loss_scale,
                         cairn_device_loss *loss, cairn_error *error) {
    const cairn_planned_mode *p = plan_for(network, mode, batch, error);
    cairn_fields inputs = *batch;
    if (!p || !take_in(network, p, &inputs, error))
        return false;
    if (mode == CAIRN_TRAIN && cairn_scales_loss(network->precision) &&
        !add_loss_scale(network, loss_scale, &inputs, error))
        return false;
    cairn_replay replay = {network->workspace.memory, &inputs, network->profiling};
    if (!cairn_plan_replay(p->plan, &replay, error))
        return false;
    if (network->profiling)
        cairn_add_op_times(&network->times, p->plan, &network->arena);
    if (loss && mode == CAIRN_TRAIN)
        *loss = (cairn_device_loss){cairn_plan_result(p->plan, &replay, p->loss),
                                    cairn_plan_result(p->plan, &replay, p->divisor)};
    network->results = p->results;
    for (int i = 0; i < p->results.count; i++)
        network->results.at[i].data = cairn_plan_result(p->plan, &replay, i);
    return cairn_transfer_out(&network->transfer, &network->results, error);
}

bool cairn_network_prefetch(cairn_network *network, const cairn_fields *batch, cairn_error *error) {
    return cairn_transfer_ahead(&network->transfer, batch, error);
}

static double scalar_of(const cairn_array *result) {
    return *(const float *)result->data;
}

bool cairn_network_finish(cairn_network *network, cairn_result *result, cairn_error *error) {
    cairn_backend *backend = network->params.backend;
    if (!backend->wait(backend, error))
        return false;
    cairn_mode mode = network->plans[0]->recording.mode;
    const cairn_array *results = network->results.at;
    *result = (cairn_result){0};
    if (mode != CAIRN_PREDICT) {
        result->loss_sum = scalar_of(&results[CAIRN_LOSS_SUM]);
        result->loss_count = scalar_of(&results[CAIRN_LOSS_COUNT]);
    }
    for (int i = mode == CAIRN_PREDICT ? 0 : CAIRN_LOSS_RESULTS; i < network->results.count; i++) {
        if (mode != CAIRN_TRAIN)
            result->outputs.at[result->outputs.count++] = results[i];
        else if (result->loss_count)
            result->scores.at[result->scores.count++] = (struct cairn_score){results[i].name, scalar_of(&results[i])};
    }
    return true;
}

bool cairn_network_run(cairn_network *network, cairn_mode mode, const cairn_fields *batch, cairn_result *result,
                       cairn_error *error) {
    return cairn_network_start(network, mode, batch, 1, NULL, error) && cairn_network_finish(network, result, error);
}

void cairn_network_start_profile(cairn_network *network) {
    network->profiling = true;
}

cairn_op_times cairn_network_profile(const cairn_network *network, cairn_arena *arena) {
    return cairn_sorted_op_times(&network->times, arena);
}
