#include "models/network.h"

#include "core/graph/workspace.h"
#include "models/cost.h"
#include "models/recording.h"
#include "tasks/task.h"

#include <assert.h>
#include <string.h>

/* Enough for training and a validation set of a few image sizes; a plan that fell out is simply made again. */
enum { CACHED_PLANS = 8 };

/* The model recorded for one mode and batch shape. It lives in its graph's arena. */
typedef struct {
    cairn_graph *graph;
    cairn_fields batch; /* without data */
    cairn_recording recording;
    cairn_plan *plan;
    int loss_sum, loss_count, first_output; /* places among the plan's goals */
} planned_mode;

struct cairn_network {
    cairn_arena arena;
    const cairn_model *model;
    const void *config;
    cairn_params params;
    cairn_workspace workspace;
    planned_mode *plans[CACHED_PLANS]; /* the last used first */
    bool profiling;
    cairn_op_times times;
};

static planned_mode *record(cairn_network *network, cairn_mode mode, const cairn_fields *batch) {
    cairn_graph *graph = cairn_graph_create(&network->params);
    planned_mode *p = CAIRN_NEW(&graph->arena, planned_mode, 1);
    *p = (planned_mode){.graph = graph, .batch = *batch};
    for (int i = 0; i < batch->count; i++) {
        p->batch.at[i].name = cairn_arena_printf(&graph->arena, "%s", batch->at[i].name);
        p->batch.at[i].data = NULL;
    }
    p->recording = (cairn_recording){.root = {.graph = graph, .path = ""}, .mode = mode, .batch = &p->batch};
    network->model->record(&p->recording, network->config);
    return p;
}

static void discard(planned_mode *p) {
    if (!p)
        return;
    cairn_plan_release(p->plan);
    cairn_graph_free(p->graph);
}

/* Fusing comes first so that the backward pass needs, and keeps alive, only what the fused ops read; and again after
 * it, for the gradients' own sums. */
static bool make_plan(planned_mode *p, cairn_error *error) {
    const cairn_recording *r = &p->recording;
    cairn_program program = {.graph = p->graph};
    if (r->mode != CAIRN_PREDICT) { /* the loss first, so that each prediction is consumed as soon as it is made */
        p->loss_sum = cairn_program_keep(&program, r->loss_sum);
        p->loss_count = cairn_program_keep(&program, r->loss_count);
    }
    p->first_output = program.goals.count;
    for (int i = 0; i < r->output_count; i++)
        cairn_program_keep(&program, r->outputs[i].tensor);
    cairn_fuse(&program);
    if (r->mode == CAIRN_TRAIN) {
        cairn_differentiate(&program, program.goals.at[p->loss_sum].tensor, nn_fill(p->graph, (cairn_shape){0}, 1),
                            nn_add);
        cairn_fuse(&program);
    }
    p->plan = cairn_plan_create(program, CAIRN_REUSE_MEMORY, error);
    for (int i = 0; p->plan && i < program.goals.count; i++)
        if (program.goals.at[i].gradient_of)
            program.goals.at[i].gradient_of->trained = true;
    return p->plan != NULL;
}

static void blame_size(const cairn_network *network, const cairn_fields *batch, cairn_error *error) {
    cairn_error_prefix(error, "cannot run %s on a batch of %s: ", network->model->component.name,
                       cairn_shape_text(batch->at[0].shape).text);
    cairn_error_advise(error, "use a smaller batch or smaller images");
}

static planned_mode *plan_for(cairn_network *network, cairn_mode mode, const cairn_fields *batch, cairn_error *error) {
    planned_mode **plans = network->plans, *p = NULL;
    int place = 0;
    for (; place < CACHED_PLANS && !p; place++)
        if (plans[place] && plans[place]->recording.mode == mode && cairn_fields_alike(&plans[place]->batch, batch))
            p = plans[place];
    if (!p) {
        if (!cairn_task_check(network->model->task, batch, mode != CAIRN_PREDICT, error))
            return NULL;
        p = record(network, mode, batch);
        if (!make_plan(p, error)) { /* the model did record on its task's example */
            blame_size(network, batch, error);
            discard(p);
            return NULL;
        }
        discard(plans[CACHED_PLANS - 1]);
    }
    memmove(plans + 1, plans, (size_t)(place - 1) * sizeof(planned_mode *));
    return plans[0] = p;
}

cairn_network *cairn_network_create(const cairn_model *model, const void *config, cairn_error *error) {
    cairn_arena arena = {0};
    cairn_network *network = CAIRN_NEW(&arena, cairn_network, 1);
    *network = (cairn_network){.arena = arena, .model = model, .config = config};

    cairn_fields example = model->task->example();
    planned_mode *declaration = record(network, CAIRN_TRAIN, &example);
    bool ok = declaration->graph->error.status == CAIRN_OK ||
              cairn_refuse(error, "%s: %s", model->component.name, declaration->graph->error.message);
    discard(declaration);
    if (ok)
        return network;
    cairn_network_free(network);
    return NULL;
}

void cairn_network_free(cairn_network *network) {
    if (!network)
        return;
    for (int i = 0; i < CACHED_PLANS; i++)
        discard(network->plans[i]);
    cairn_workspace_free(&network->workspace);
    cairn_params_free(&network->params);
    cairn_arena_free(&network->arena);
}

cairn_params *cairn_network_params(cairn_network *network) {
    return &network->params;
}

bool cairn_network_plan(cairn_network *network, cairn_mode mode, const cairn_fields *batch, cairn_arena *arena,
                        cairn_network_cost *cost, cairn_error *error) {
    const planned_mode *p = plan_for(network, mode, batch, error);
    if (p)
        *cost = cairn_plan_cost(p->plan, arena);
    return p != NULL;
}

static bool reserve(cairn_network *network, const planned_mode *p, cairn_error *error) {
    cairn_params *params = &network->params;
    if (p->recording.mode == CAIRN_TRAIN && !params->gradients &&
        !(params->gradients = cairn_params_buffer(params, error)))
        return false;
    if (cairn_workspace_reserve(&network->workspace, p->plan->workspace_bytes, error))
        return true;
    blame_size(network, &p->batch, error);
    return false;
}

static cairn_result read_result(const planned_mode *p, const cairn_replay *replay) {
    const cairn_recording *r = &p->recording;
    cairn_result result = {.outputs.count = r->output_count};
    for (int i = 0; i < r->output_count; i++)
        result.outputs.at[i] =
            (cairn_array){r->outputs[i].name, r->outputs[i].tensor->dtype, r->outputs[i].tensor->shape,
                          cairn_plan_result(p->plan, replay, p->first_output + i)};
    if (r->mode != CAIRN_PREDICT) {
        result.loss_sum = *(const float *)cairn_plan_result(p->plan, replay, p->loss_sum);
        result.loss_count = *(const float *)cairn_plan_result(p->plan, replay, p->loss_count);
    }
    return result;
}

bool cairn_network_run(cairn_network *network, cairn_mode mode, const cairn_fields *batch, cairn_result *result,
                       cairn_error *error) {
    assert(network->params.values);
    const planned_mode *p = plan_for(network, mode, batch, error);
    if (!p || !reserve(network, p, error))
        return false;
    cairn_replay replay = {network->workspace.memory, batch, network->profiling};
    if (!cairn_plan_replay(p->plan, &replay, error))
        return false;
    if (network->profiling)
        cairn_add_op_times(&network->times, p->plan, &network->arena);
    *result = read_result(p, &replay);
    return true;
}

void cairn_network_start_profile(cairn_network *network) {
    network->profiling = true;
}

cairn_op_times cairn_network_profile(const cairn_network *network, cairn_arena *arena) {
    return cairn_sorted_op_times(&network->times, arena);
}
