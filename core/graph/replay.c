#include "core/graph/plan.h"

#include "core/clock.h"

static char *address(const cairn_plan *plan, const cairn_replay *replay, cairn_location location) {
    switch (location.memory) {
    case CAIRN_IN_PARAMS:
        return (char *)plan->program.graph->params->device_values + location.offset;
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
        call->backend->copy(call->backend,
                            plan->program.graph->params->device_gradients + step->gradient_of.at[i]->offset, call->out,
                            call->out_bytes);
}

static bool run_steps(cairn_plan *plan, const cairn_replay *replay, cairn_error *error) {
    cairn_error failure = {0};
    for (int index = 0; index < plan->program.order.count && failure.status == CAIRN_OK; index++) {
        cairn_step *step = &plan->steps[index];
        double start = replay->timed ? cairn_seconds() : 0;
        step->call.error = &failure;
        run_step(plan, replay, step);
        step->call.error = NULL;
        if (replay->timed && step->call.backend->wait(step->call.backend, &failure))
            step->seconds = cairn_seconds() - start;
    }
    return failure.status == CAIRN_OK || cairn_fail(error, "%s", failure.message);
}

/* Notes the replay's addresses, and tells whether they are those of the last one. */
static bool repeats_addresses(cairn_plan *plan, const cairn_replay *replay) {
    bool same = plan->workspace == replay->workspace;
    plan->workspace = replay->workspace;
    for (int i = 0; i < replay->batch->count; i++) {
        same &= plan->fields[i] == replay->batch->at[i].data;
        plan->fields[i] = replay->batch->at[i].data;
    }
    return same;
}

static bool capture(cairn_backend *backend, cairn_plan *plan, const cairn_replay *replay, cairn_error *error) {
    backend->begin_capture(backend);
    bool ok = run_steps(plan, replay, error);
    cairn_capture *work = backend->end_capture(backend, error);
    if (work && !ok)
        backend->discard(backend, work);
    plan->capture = ok ? work : NULL;
    return plan->capture != NULL;
}

/* A first replay is never captured: libraries load and compile their kernels in it, and many a plan runs only once. */
bool cairn_plan_replay(cairn_plan *plan, const cairn_replay *replay, cairn_error *error) {
    cairn_backend *backend = plan->program.graph->params->backend;
    if (!backend->begin_capture || replay->timed)
        return run_steps(plan, replay, error);
    if (!repeats_addresses(plan, replay)) {
        if (plan->capture)
            backend->discard(backend, plan->capture);
        plan->capture = NULL;
        return run_steps(plan, replay, error);
    }
    if (!plan->capture && !capture(backend, plan, replay, error))
        return false;
    backend->repeat(backend, plan->capture);
    return true;
}

void *cairn_plan_result(const cairn_plan *plan, const cairn_replay *replay, int goal) {
    return address(plan, replay, plan->steps[plan->step_of[plan->program.goals.at[goal].tensor->id]].out);
}
