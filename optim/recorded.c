#include "optim/recorded.h"

#include "core/graph/plan.h"
#include "optim/update.h"

#include <sys/param.h>

/* A plan's inputs. Its goals are the new values of the last ones, from the weight on. */
enum { NUMBERS, GRADIENT, WEIGHT, FIRST_SLOT };
enum { GRADIENT_SCALE, RATE, UPDATE_NUMBER, NUMBER_COUNT };

typedef struct {
    const cairn_param *param;
    cairn_plan *plan;
} planned_update;

typedef struct cairn_recorded_updates {
    cairn_graph *graph;
    CAIRN_LIST(planned_update) updates;
    size_t workspace_bytes;
    char *workspace;
    float *numbers, *device_numbers;
} recorded_updates;

static nn_tensor *number(cairn_graph *graph, int which, cairn_shape shape) {
    nn_tensor *numbers = cairn_graph_input(graph, NUMBERS, CAIRN_F32, CAIRN_SHAPE(NUMBER_COUNT));
    return nn_spread(nn_slice(numbers, 0, which, 1), shape);
}

/* The product is a copy: a goal that was a view of an input could be overwritten before it is delivered. */
static void keep(cairn_program *program, const cairn_param *param, nn_tensor *value) {
    if (!value || !cairn_shape_equal(value->shape, param->shape))
        value = cairn_graph_fail(program->graph, "the new weight and slots must have the weight's shape, %s",
                                 cairn_shape_text(param->shape).text);
    cairn_program_keep(program, nn_scale(nn_float(value), 1));
}

static cairn_plan *plan_update(const cairn_optimizer *optimizer, const cairn_param *param, cairn_error *error) {
    cairn_graph *graph = optimizer->recorded->graph;
    cairn_shape shape = param->shape;
    nn_update update = {
        .graph = graph,
        .name = param->name,
        .weight = cairn_graph_input(graph, WEIGHT, CAIRN_F32, shape),
        .gradient = nn_mul(cairn_graph_input(graph, GRADIENT, CAIRN_F32, shape), number(graph, GRADIENT_SCALE, shape)),
        .lr = number(graph, RATE, shape),
        .number = number(graph, UPDATE_NUMBER, shape),
    };
    for (int i = 0; i < optimizer->slot_count; i++)
        update.slots[i] = cairn_graph_input(graph, FIRST_SLOT + i, CAIRN_F32, shape);
    optimizer->kind->record(&update, optimizer->config);

    cairn_program program = {.graph = graph};
    keep(&program, param, update.weight);
    for (int i = 0; i < optimizer->slot_count; i++)
        keep(&program, param, update.slots[i]);
    cairn_fuse(&program);
    cairn_lower(&program);
    return cairn_plan_create(program, CAIRN_REUSE_MEMORY, error);
}

bool cairn_record_updates(cairn_optimizer *optimizer, cairn_error *error) {
    cairn_params *params = optimizer->params;
    recorded_updates *recorded = optimizer->recorded = CAIRN_NEW(&params->arena, recorded_updates, 1);
    recorded->graph = cairn_graph_create(params);
    for (int i = 0; i < params->entries.count; i++) {
        const cairn_param *param = params->entries.at[i];
        if (!param->trained)
            continue;
        cairn_plan *plan = plan_update(optimizer, param, error);
        if (!plan) {
            cairn_error_prefix(error, "%s cannot update %s: ", optimizer->kind->component.name, param->name);
            cairn_release_updates(recorded);
            return false;
        }
        CAIRN_PUSH(&params->arena, &recorded->updates, (planned_update){param, plan});
        recorded->workspace_bytes = MAX(recorded->workspace_bytes, plan->workspace_bytes);
    }
    return true;
}

static bool send_numbers(recorded_updates *recorded, const cairn_update *update, cairn_error *error) {
    cairn_params *params = recorded->graph->params;
    size_t bytes = NUMBER_COUNT * sizeof(float);
    if (!recorded->numbers) {
        recorded->numbers = cairn_params_reserve(params, CAIRN_PINNED_MEMORY, bytes, error);
        recorded->device_numbers = cairn_params_reserve(params, CAIRN_DEVICE_MEMORY, bytes, error);
        recorded->workspace = cairn_params_reserve(params, CAIRN_DEVICE_MEMORY, recorded->workspace_bytes, error);
    }
    if (!recorded->numbers || !recorded->device_numbers || !recorded->workspace)
        return false;
    recorded->numbers[GRADIENT_SCALE] = update->verdict->gradient_scale;
    recorded->numbers[RATE] = (float)update->lr;
    recorded->numbers[UPDATE_NUMBER] = (float)update->number;
    update->backend->copy(update->backend, recorded->device_numbers, recorded->numbers, bytes);
    return true;
}

static bool replay_update(const cairn_optimizer *optimizer, planned_update planned, cairn_error *error) {
    const cairn_update *update = optimizer->update;
    int64_t offset = planned.param->offset;
    cairn_fields inputs = {.count = FIRST_SLOT + optimizer->slot_count};
    inputs.at[NUMBERS].data = optimizer->recorded->device_numbers;
    inputs.at[GRADIENT].data = optimizer->params->device_gradients + offset;
    inputs.at[WEIGHT].data = update->buffers.weights + offset;
    for (int i = 0; i < optimizer->slot_count; i++)
        inputs.at[FIRST_SLOT + i].data = update->buffers.slots[i] + offset;
    cairn_replay replay = {.workspace = optimizer->recorded->workspace, .batch = &inputs};
    if (!cairn_plan_replay(planned.plan, &replay, error))
        return false;
    for (int i = WEIGHT; i < inputs.count; i++)
        update->backend->copy(update->backend, inputs.at[i].data, cairn_plan_result(planned.plan, &replay, i - WEIGHT),
                              (size_t)planned.param->count * sizeof(float));
    return true;
}

bool cairn_replay_updates(const cairn_optimizer *optimizer, cairn_error *error) {
    recorded_updates *recorded = optimizer->recorded;
    const cairn_update *update = optimizer->update;
    if (!update->backend->wait(update->backend, error))
        return false;
    if (!isfinite(update->verdict->norm) || !recorded->updates.count)
        return true;
    bool ok = send_numbers(recorded, update, error);
    for (int i = 0; ok && i < recorded->updates.count; i++)
        ok = replay_update(optimizer, recorded->updates.at[i], error);
    return ok;
}

void cairn_release_updates(recorded_updates *recorded) {
    if (!recorded)
        return;
    cairn_backend *backend = recorded->graph->params->backend;
    backend->await_sums(backend); /* a step that failed may have left work queued */
    backend->wait(backend, &(cairn_error){0});
    for (int i = 0; i < recorded->updates.count; i++)
        cairn_plan_release(recorded->updates.at[i].plan);
    cairn_graph_free(recorded->graph);
}
