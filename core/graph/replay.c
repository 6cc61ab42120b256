#include "core/graph/plan.h"

#include "core/clock.h"

static cairn_backend *backend_of(const cairn_plan *plan) {
    return plan->program.graph->params->backend;
}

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

static void run_step(const cairn_plan *plan, const cairn_replay *replay, int index) {
    cairn_step *step = &plan->steps[index];
    cairn_op_call *call = &step->call;
    call->out = address(plan, replay, step->out);
    if (step->kernel) {
        for (int i = 0; i < CAIRN_MAX_INPUTS; i++)
            call->in[i] = call->node->in[i] ? plan->steps[plan->step_of[call->node->in[i]->id]].call.out : NULL;
        call->scratch = call->scratch_bytes ? address(plan, replay, step->scratch) : NULL;
        step->kernel->run(call);
    }
    if (replay->hooks)
        replay->hooks->after_step(replay->hooks, step, index);
    for (int i = 0; !replay->hooks && i < step->gradient_of.count; i++)
        call->backend->copy(call->backend,
                            plan->program.graph->params->device_gradients + step->gradient_of.at[i]->offset, call->out,
                            call->out_bytes);
}

static bool run_steps(cairn_plan *plan, const cairn_replay *replay, cairn_error *error) {
    cairn_backend *backend = backend_of(plan);
    cairn_error failure = {0};
    for (int index = 0; index < plan->program.order.count && failure.status == CAIRN_OK; index++) {
        cairn_step *step = &plan->steps[index];
        double start = replay->timed ? cairn_seconds() : 0;
        step->call.error = &failure;
        run_step(plan, replay, index);
        step->call.error = NULL;
        if (replay->timed) {
            backend->await_sums(backend);
            backend->wait(backend, &failure);
            step->seconds = cairn_seconds() - start;
        }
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

static cairn_capture *capture(cairn_plan *plan, const cairn_replay *replay, cairn_error *error) {
    cairn_backend *backend = backend_of(plan);
    backend->begin_capture(backend);
    bool ok = run_steps(plan, replay, error);
    cairn_capture *work = backend->end_capture(backend, error);
    if (work && !ok)
        backend->discard(backend, work);
    return ok ? work : NULL;
}

void cairn_plan_drop_captures(cairn_plan *plan) {
    for (int i = 0; i < CAIRN_REPLAY_VARIANTS; i++) {
        if (plan->variants[i].capture)
            backend_of(plan)->discard(backend_of(plan), plan->variants[i].capture);
        plan->variants[i] = (cairn_variant){0};
    }
}

/* A first replay is never captured: libraries load and compile their kernels in it, and many a plan runs only once. */
bool cairn_plan_replay(cairn_plan *plan, const cairn_replay *replay, cairn_error *error) {
    cairn_backend *backend = backend_of(plan);
    int number = replay->hooks ? replay->hooks->variant : 0;
    if (!backend->begin_capture || replay->timed || number == CAIRN_NOT_CAPTURED)
        return run_steps(plan, replay, error);
    if (!repeats_addresses(plan, replay))
        cairn_plan_drop_captures(plan);
    cairn_variant *variant = &plan->variants[number];
    if (!variant->seen) {
        variant->seen = true;
        return run_steps(plan, replay, error);
    }
    if (!variant->capture)
        variant->capture = capture(plan, replay, error);
    if (variant->capture)
        backend->repeat(backend, variant->capture);
    return variant->capture != NULL;
}

void *cairn_plan_result(const cairn_plan *plan, const cairn_replay *replay, int goal) {
    return address(plan, replay, plan->steps[plan->step_of[plan->program.goals.at[goal].tensor->id]].out);
}
