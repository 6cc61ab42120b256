#include "models/inspector.h"

#include "kernels/launch.h"

static void inspect(cairn_replay_hooks *hooks, const cairn_step *step, int index) {
    const cairn_inspector *inspector = (const cairn_inspector *)hooks;
    const nn_tensor *node = step->call.node;
    if (!node->op->opaque && !cairn_is_integer(node->dtype))
        CAIRN_LAUNCH(inspector->backend, inspect, 1, nn_count(node),
                     {cairn_out(&step->call), (float *)inspector->flag.memory, (float)index + 1});
}

bool cairn_inspector_reset(cairn_inspector *inspector, cairn_error *error) {
    inspector->hooks = (cairn_replay_hooks){inspect, .variant = CAIRN_NOT_CAPTURED};
    if (!cairn_region_reserve(inspector->backend, &inspector->flag, sizeof(float), error))
        return false;
    cairn_fill(inspector->backend, cairn_floats_at((float *)inspector->flag.memory), 1, 0);
    return true;
}

bool cairn_inspector_read(cairn_inspector *inspector, int *step, cairn_error *error) {
    float mark = 0;
    inspector->backend->copy(inspector->backend, &mark, inspector->flag.memory, sizeof mark);
    bool ok = inspector->backend->wait(inspector->backend, error);
    *step = (int)mark - 1;
    return ok;
}

/* For an op that belongs to no layer, the latest one that leads to it. */
static const char *layer_text(const cairn_program *program, int step, cairn_arena *arena) {
    bool *leads_to_it = CAIRN_NEW(arena, bool, program->graph->count);
    leads_to_it[program->order.at[step]->id] = true;
    for (int index = step; index >= 0; index--) {
        const nn_tensor *node = program->order.at[index];
        if (!leads_to_it[node->id])
            continue;
        if (node->module)
            return cairn_arena_printf(arena, " %s %s", index == step ? "of" : "after", node->module);
        for (int i = 0; i < CAIRN_MAX_INPUTS; i++)
            if (node->in[i])
                leads_to_it[node->in[i]->id] = true;
    }
    return "";
}

const char *cairn_step_text(const cairn_planned_mode *planned, int step, cairn_arena *arena) {
    const cairn_plan *plan = planned->plan;
    const nn_tensor *node = plan->program.order.at[step];
    int input = cairn_input_index(node);
    if (cairn_param_of(node))
        return cairn_arena_printf(arena, "the model's %s", cairn_param_of(node)->name);
    if (input >= 0)
        return input < planned->batch.count ? cairn_arena_printf(arena, "the batch's %s", planned->batch.at[input].name)
                                            : "the loss scale";
    bool backward = step > plan->step_of[plan->program.goals.at[0].tensor->id];
    return cairn_arena_printf(arena, "%s%s, in the %s pass", node->op->name, layer_text(&plan->program, step, arena),
                              backward ? "backward" : "forward");
}

void cairn_inspector_free(cairn_inspector *inspector) {
    cairn_region_free(inspector->backend, &inspector->flag);
}
