#include "core/graph/plan.h"

#include "core/clock.h"

#include <string.h>

static char *address(const cairn_plan *plan, const cairn_replay *replay, cairn_location location) {
    switch (location.memory) {
    case CAIRN_IN_PARAMS:
        return (char *)plan->program.graph->params->values + location.offset;
    case CAIRN_IN_BATCH:
        return (char *)replay->batch->at[location.index].data + location.offset;
    default:
        return replay->workspace + plan->buffers.at[location.index].offset + location.offset;
    }
}

static void run_step(const cairn_plan *plan, const cairn_replay *replay, cairn_step *step) {
    cairn_call *call = &step->call;
    call->out = address(plan, replay, step->out);
    if (step->kernel) {
        for (int i = 0; i < CAIRN_MAX_INPUTS; i++)
            call->in[i] = call->node->in[i] ? plan->steps[plan->step_of[call->node->in[i]->id]].call.out : NULL;
        call->scratch = call->scratch_bytes ? address(plan, replay, step->scratch) : NULL;
        step->kernel->run(call);
    }
    for (int i = 0; i < step->gradient_of.count; i++)
        memcpy(plan->program.graph->params->gradients + step->gradient_of.at[i]->offset, call->out, call->out_bytes);
}

bool cairn_plan_replay(cairn_plan *plan, const cairn_replay *replay, cairn_error *error) {
    cairn_error failure = {0};
    for (int index = 0; index < plan->program.order.count && failure.status == CAIRN_OK; index++) {
        cairn_step *step = &plan->steps[index];
        double start = replay->timed ? cairn_seconds() : 0;
        step->call.error = &failure;
        run_step(plan, replay, step);
        step->call.error = NULL;
        if (replay->timed)
            step->seconds = cairn_seconds() - start;
    }
    return failure.status == CAIRN_OK || cairn_fail(error, "%s", failure.message);
}

void *cairn_plan_result(const cairn_plan *plan, const cairn_replay *replay, int goal) {
    return address(plan, replay, plan->steps[plan->step_of[plan->program.goals.at[goal].tensor->id]].out);
}
