#include "models/network.h"

#include "core/random.h"
#include "models/collector.h"
#include "models/cost.h"
#include "models/inspector.h"
#include "models/plans.h"
#include "models/transfer.h"

#include <assert.h>
#include <sys/param.h>

struct cairn_network {
    cairn_arena arena;
    cairn_params params;
    cairn_plans plans;
    cairn_region workspace;
    cairn_transfer transfer;
    cairn_collector collector;
    cairn_fields results; /* of the last run, on the host */
    bool profiling;
    cairn_op_times times;
};

cairn_network *cairn_network_create(const cairn_model *model, const void *config, cairn_backend *backend,
                                    cairn_dtype precision, cairn_error *error) {
    cairn_fields example = model->example ? model->example(config) : model->task->example();
    return cairn_network_create_for(model, config, &example, backend, precision, error);
}

cairn_network *cairn_network_create_for(const cairn_model *model, const void *config, const cairn_fields *example,
                                        cairn_backend *backend, cairn_dtype precision, cairn_error *error) {
    cairn_arena arena = {0};
    cairn_network *network = CAIRN_NEW(&arena, cairn_network, 1);
    *network = (cairn_network){.arena = arena,
                               .params.backend = backend,
                               .plans = {model, config, &network->params, .precision = precision, .budget = SIZE_MAX},
                               .transfer = cairn_transfer_start(backend),
                               .collector.params = &network->params};
    if (cairn_plans_declare(&network->plans, example, error))
        return network;
    cairn_network_free(network);
    return NULL;
}

void cairn_network_free(cairn_network *network) {
    if (!network)
        return;
    cairn_backend *backend = network->params.backend;
    backend->await_sums(backend); /* a run that failed may have left work queued */
    backend->wait(backend, &(cairn_error){0});
    cairn_plans_free(&network->plans);
    cairn_region_free(backend, &network->workspace);
    cairn_collector_free(&network->collector);
    cairn_transfer_free(&network->transfer);
    cairn_params_free(&network->params);
    cairn_arena_free(&network->arena);
}

cairn_params *cairn_network_params(cairn_network *network) {
    return &network->params;
}

void cairn_network_divide(cairn_network *network, cairn_portion portion) {
    network->plans.portion = portion;
}

void cairn_network_limit(cairn_network *network, size_t workspace_bytes) {
    cairn_plans_free(&network->plans);
    network->plans.budget = workspace_bytes;
}

void cairn_network_seed(cairn_network *network, uint64_t seed, int64_t step) {
    network->collector.draws_key = cairn_random_fork(cairn_random_named(seed, "graph"), (uint64_t)step).key;
}

bool cairn_network_plan(cairn_network *network, cairn_mode mode, const cairn_fields *batch, cairn_arena *arena,
                        cairn_network_cost *cost, cairn_error *error) {
    if (!cairn_plans_check(&network->plans, mode, batch, error))
        return false;
    const cairn_planned_mode *p = cairn_plans_get(&network->plans, mode, batch, error);
    if (p)
        *cost = cairn_plan_cost(p->plan, arena);
    return p != NULL;
}

/* Finds the plan for a batch that has landed on the device, gives it its memory, and moves the batch to where it reads.
 */
static const cairn_planned_mode *take_in(cairn_network *network, cairn_mode mode, cairn_fields *inputs,
                                         cairn_error *error) {
    const cairn_planned_mode *p = cairn_plans_get(&network->plans, mode, inputs, error);
    if (!p || !cairn_params_place(&network->params, mode == CAIRN_TRAIN, error))
        return NULL;
    size_t bytes = MAX(p->plan->workspace_bytes, p->counting ? p->counting->workspace_bytes : 0);
    if (cairn_transfer_fix(&network->transfer, inputs, error) &&
        cairn_region_reserve(network->params.backend, &network->workspace, bytes, error))
        return p;
    cairn_plans_blame(&network->plans, inputs, error);
    return NULL;
}

/* Leaves the results pointing into the workspace. */
static bool replay(cairn_network *network, const cairn_planned_mode *p, const cairn_fields *inputs,
                   cairn_replay_hooks *hooks, cairn_error *error) {
    cairn_replay how = {network->workspace.memory, inputs, network->profiling, hooks};
    if (!cairn_plan_replay(p->plan, &how, error))
        return false;
    if (network->profiling)
        cairn_add_op_times(&network->times, p->plan, &network->arena);
    network->results = p->results;
    for (int i = 0; i < p->results.count; i++)
        network->results.at[i].data = cairn_plan_result(p->plan, &how, i);
    return true;
}

static bool land(cairn_network *network, cairn_mode mode, cairn_fields *batch, cairn_error *error) {
    return cairn_plans_check(&network->plans, mode, batch, error) &&
           cairn_transfer_land(&network->transfer, batch, error);
}

static bool land_portion(cairn_network *network, cairn_fields *batch, cairn_error *error) {
    int samples = (int)batch->at[0].shape.dim[0];
    cairn_portion portion = network->plans.portion;
    network->collector.portion = portion.global ? portion : cairn_portion_of(samples, 0, false, 0, 1);
    assert(samples == cairn_portion_load(&network->collector.portion));
    return land(network, CAIRN_TRAIN, batch, error);
}

static const cairn_planned_mode *take_in_round(cairn_network *network, const cairn_fields *landed, int round,
                                               cairn_fields *inputs, cairn_error *error) {
    cairn_micro_batch part = cairn_micro_batch_of(&network->collector.portion, round);
    *inputs = cairn_fields_range(landed, part.first, part.count);
    return take_in(network, CAIRN_TRAIN, inputs, error);
}

static bool count_round(cairn_network *network, const cairn_fields *landed, int round, cairn_error *error) {
    cairn_fields inputs;
    const cairn_planned_mode *p = take_in_round(network, landed, round, &inputs, error);
    if (!p)
        return false;
    cairn_collect_round(&network->collector, p, round, &inputs);
    cairn_replay how = {network->workspace.memory, &inputs, .hooks = NULL};
    if (!cairn_plan_replay(p->counting, &how, error))
        return false;
    cairn_collect_counts(&network->collector, round, cairn_plan_result(p->counting, &how, 0));
    return true;
}

/* If the loss has several counts, no round can weigh its gradients until those of all rounds are known. */
static bool begin_step(cairn_network *network, const cairn_fields *landed, double loss_scale, cairn_error *error) {
    cairn_collector *collector = &network->collector;
    cairn_fields first = cairn_fields_range(landed, 0, cairn_micro_batch_of(&collector->portion, 0).count);
    const cairn_planned_mode *p = cairn_plans_get(&network->plans, CAIRN_TRAIN, &first, error);
    collector->terms = network->plans.terms;
    if (!p || !cairn_collect_begin(collector, p, loss_scale, error))
        return false;
    for (int round = 0, rounds = p->counting ? collector->portion.rounds : 0; round < rounds; round++)
        if (!count_round(network, landed, round, error))
            return false;
    return true;
}

/* With `hooks`, they stand in for the collector's. */
static bool run_round(cairn_network *network, const cairn_fields *landed, int round, cairn_replay_hooks *hooks,
                      cairn_error *error) {
    cairn_fields inputs;
    const cairn_planned_mode *p = take_in_round(network, landed, round, &inputs, error);
    if (!p)
        return false;
    cairn_replay_hooks *collecting = cairn_collect_round(&network->collector, p, round, &inputs);
    if (!replay(network, p, &inputs, hooks ? hooks : collecting, error))
        return false;
    cairn_collect_totals(&network->collector, round, network->results.at[0].data);
    return true;
}

bool cairn_network_start_step(cairn_network *network, const cairn_fields *batch, double loss_scale,
                              cairn_device_loss *loss, cairn_error *error) {
    cairn_fields landed = *batch;
    if (!land_portion(network, &landed, error) || !begin_step(network, &landed, loss_scale, error))
        return false;
    for (int round = 0; round < network->collector.portion.rounds; round++)
        if (!run_round(network, &landed, round, NULL, error))
            return false;
    *loss = cairn_collect_end(&network->collector, &network->results.at[0]);
    return cairn_transfer_out(&network->transfer, &network->results, error);
}

const cairn_stopwatch *cairn_network_stopwatch(const cairn_network *network) {
    return &network->collector.stopwatch;
}

bool cairn_network_prefetch(cairn_network *network, const cairn_fields *batch, cairn_error *error) {
    return cairn_transfer_ahead(&network->transfer, batch, error);
}

bool cairn_network_finish_step(cairn_network *network, cairn_result *result, cairn_error *error) {
    cairn_backend *backend = network->params.backend;
    if (!backend->wait(backend, error))
        return false;
    const cairn_collector *collector = &network->collector;
    const cairn_array *table = &network->results.at[0];
    *result = (cairn_result){.loss_sum = cairn_collected(collector, table, CAIRN_LOSS_SUM),
                             .loss_count = cairn_collected(collector, table, CAIRN_LOSS_COUNT)};
    const nn_ratios *scores = &collector->planned->scores;
    for (int i = 0; i < scores->count; i++) {
        double sum = cairn_collected(collector, table, CAIRN_FIRST_SCORE + 2 * i);
        double count = cairn_collected(collector, table, CAIRN_FIRST_SCORE + 2 * i + 1);
        if (count)
            result->scores.at[result->scores.count++] = (struct cairn_score){scores->at[i].name, sum / count};
    }
    return true;
}

bool cairn_network_inspect(cairn_network *network, const cairn_fields *batch, double loss_scale, cairn_arena *arena,
                           cairn_culprit *culprit, cairn_error *error) {
    *culprit = (cairn_culprit){0};
    cairn_inspector inspector = {.backend = network->params.backend};
    cairn_fields landed = *batch;
    bool ok = land_portion(network, &landed, error) && begin_step(network, &landed, loss_scale, error);
    for (int round = 0; ok && round < network->collector.portion.rounds;
         round++) { /* all, since other ranks take them */
        cairn_micro_batch part = cairn_micro_batch_of(&network->collector.portion, round);
        int step = -1;
        ok = cairn_inspector_reset(&inspector, error) && run_round(network, &landed, round, &inspector.hooks, error) &&
             cairn_inspector_read(&inspector, &step, error);
        if (ok && step >= 0 && !part.stand_in && !culprit->tensor)
            *culprit = (cairn_culprit){cairn_step_text(network->collector.planned, step, arena), part, step};
    }
    cairn_inspector_free(&inspector);
    return ok;
}

bool cairn_network_run(cairn_network *network, cairn_mode mode, const cairn_fields *batch, cairn_result *result,
                       cairn_error *error) {
    if (mode == CAIRN_TRAIN)
        return cairn_network_start_step(network, batch, 0, &(cairn_device_loss){0}, error) &&
               cairn_network_finish_step(network, result, error);
    cairn_backend *backend = network->params.backend;
    cairn_fields inputs = *batch, *results = &network->results;
    const cairn_planned_mode *p = land(network, mode, &inputs, error) ? take_in(network, mode, &inputs, error) : NULL;
    if (!p || !replay(network, p, &inputs, NULL, error) || !cairn_transfer_out(&network->transfer, results, error) ||
        !backend->wait(backend, error))
        return false;
    *result = (cairn_result){0};
    if (mode == CAIRN_EVALUATE) {
        result->loss_sum = ((const float *)results->at[0].data)[CAIRN_LOSS_SUM];
        result->loss_count = ((const float *)results->at[0].data)[CAIRN_LOSS_COUNT];
    }
    for (int i = mode == CAIRN_EVALUATE; i < results->count; i++)
        result->outputs.at[result->outputs.count++] = results->at[i];
    return true;
}

void cairn_network_start_profile(cairn_network *network) {
    network->profiling = true;
}

cairn_op_times cairn_network_profile(const cairn_network *network, cairn_arena *arena) {
    return cairn_sorted_op_times(&network->times, arena);
}
