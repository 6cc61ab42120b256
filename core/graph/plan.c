#include "core/graph/plan.h"

static cairn_step *step_of(const cairn_plan *plan, const nn_tensor *tensor) {
    return &plan->steps[plan->step_of[tensor->id]];
}

static cairn_buffer *buffer_of(const cairn_plan *plan, const nn_tensor *tensor) {
    const cairn_location *location = tensor ? &step_of(plan, tensor)->out : NULL;
    return location && location->memory == CAIRN_IN_WORKSPACE ? &plan->buffers.at[location->index] : NULL;
}

static cairn_location new_buffer(cairn_plan *plan, size_t bytes, int step) {
    CAIRN_PUSH(&plan->program.graph->arena, &plan->buffers, (cairn_buffer){bytes, step, step, 0});
    return (cairn_location){CAIRN_IN_WORKSPACE, plan->buffers.count - 1, 0};
}

/* Leaves and views need no memory of their own. */
static bool locate_in_other_memory(const cairn_plan *plan, const nn_tensor *node, cairn_location *location) {
    size_t offset = 0;
    if (cairn_param_of(node)) {
        *location = (cairn_location){CAIRN_IN_PARAMS, 0, (size_t)cairn_param_of(node)->offset * sizeof(float)};
    } else if (cairn_input_index(node) >= 0) {
        *location = (cairn_location){CAIRN_IN_BATCH, cairn_input_index(node), 0};
    } else if (node->op->view && node->op->view(node, &offset)) {
        *location = step_of(plan, node->in[0])->out;
        location->offset += offset;
    } else {
        return false;
    }
    return true;
}

static bool add_step(cairn_plan *plan, int index, cairn_error *error) {
    const nn_tensor *node = plan->program.order.at[index];
    cairn_step *step = &plan->steps[index];
    plan->step_of[node->id] = index;
    cairn_backend *backend = node->graph->params->backend;
    step->call = (cairn_op_call){.node = node,
                                 .backend = backend,
                                 .error = error,
                                 .out_bytes = (size_t)nn_count(node) * cairn_dtype_bytes(node->dtype)};
    for (int i = 0; i < CAIRN_MAX_INPUTS; i++) {
        cairn_buffer *read = buffer_of(plan, node->in[i]);
        if (read)
            read->last = index;
        if (node->in[i])
            step->call.in_bytes[i] = step_of(plan, node->in[i])->call.out_bytes;
    }
    if (locate_in_other_memory(plan, node, &step->out))
        return true;

    const cairn_kernel *special = cairn_special_kernel(node);
    step->kernel = special ? special : cairn_kernel_of(node->op, backend);
    if (!step->kernel)
        return cairn_fail(error, "the %s back end has no kernel for %s", backend->name, node->op->name);
    if (step->kernel->prepare && !step->kernel->prepare(&step->call, &node->graph->arena))
        return false;
    step->out = new_buffer(plan, step->call.out_bytes, index);
    if (step->call.scratch_bytes)
        step->scratch = new_buffer(plan, step->call.scratch_bytes, index);
    return true;
}

static void add_goals(cairn_plan *plan) {
    for (int i = 0; i < plan->program.goals.count; i++) {
        cairn_goal goal = plan->program.goals.at[i];
        cairn_buffer *buffer = buffer_of(plan, goal.tensor);
        if (goal.gradient_of)
            CAIRN_PUSH(&plan->program.graph->arena, &step_of(plan, goal.tensor)->gradient_of, goal.gradient_of);
        else if (buffer)
            buffer->last = plan->program.order.count;
    }
}

/* An input that this step may overwrite: it fills a buffer of the result's size, which nothing reads later, nor this
 * step through another input. */
static const nn_tensor *spent_input(const cairn_plan *plan, int index) {
    const cairn_op_call *call = &plan->steps[index].call;
    nn_tensor *const *in = call->node->in;
    for (int i = 0; i < CAIRN_MAX_INPUTS; i++) {
        const cairn_buffer *buffer = buffer_of(plan, in[i]);
        bool spent = (call->node->op->in_place >> i & 1U) && buffer && buffer->last == index &&
                     buffer->bytes == call->out_bytes && step_of(plan, in[i])->call.out_bytes == call->out_bytes;
        for (int other = 0; spent && other < CAIRN_MAX_INPUTS; other++)
            spent = other == i || buffer_of(plan, in[other]) != buffer;
        if (spent)
            return in[i];
    }
    return NULL;
}

static void work_in_place(cairn_plan *plan) {
    for (int index = 0; index < plan->program.order.count; index++) {
        cairn_step *step = &plan->steps[index];
        if (!step->kernel) { /* a view follows its base to wherever that went */
            locate_in_other_memory(plan, step->call.node, &step->out);
            continue;
        }
        const nn_tensor *spent = spent_input(plan, index);
        if (spent) {
            cairn_buffer *own = buffer_of(plan, step->call.node);
            buffer_of(plan, spent)->last = own->last;
            own->bytes = 0;
            step->out = step_of(plan, spent)->out;
        }
    }
}

cairn_plan *cairn_plan_create(cairn_program program, cairn_reuse reuse, cairn_error *error) {
    cairn_graph *graph = program.graph;
    cairn_program_schedule(&program);
    if (graph->error.status != CAIRN_OK) {
        cairn_error_set(error, graph->error.status, "%s", graph->error.message);
        return NULL;
    }
    cairn_plan *plan = CAIRN_NEW(&graph->arena, cairn_plan, 1);
    plan->program = program;
    plan->steps = CAIRN_NEW(&graph->arena, cairn_step, program.order.count);
    plan->step_of = CAIRN_NEW(&graph->arena, int, graph->count);
    for (int index = 0; index < program.order.count; index++)
        if (!add_step(plan, index, error)) {
            cairn_plan_release(plan);
            return NULL;
        }
    add_goals(plan);

    if (reuse == CAIRN_REUSE_MEMORY)
        work_in_place(plan);
    else
        for (int i = 0; i < plan->buffers.count; i++)
            plan->buffers.at[i].last = program.order.count;
    plan->workspace_bytes = cairn_place(plan->buffers.at, plan->buffers.count);
    return plan;
}

void cairn_plan_release(cairn_plan *plan) {
    if (!plan)
        return;
    cairn_plan_drop_captures(plan);
    for (int index = 0; index < plan->program.order.count; index++) {
        const cairn_step *step = &plan->steps[index];
        if (step->call.state && step->kernel->release)
            step->kernel->release(step->call.state);
    }
}
