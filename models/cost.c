#include "models/cost.h"

#include <stdlib.h>
#include <string.h>

enum { LIBRARY_OP_BYTES = 6 << 10 }; /* measured with oneDNN */

static double flops_of(const nn_tensor *node) {
    return node->op->flops ? node->op->flops(node) : 0;
}

/* The row for a dotted name's first two parts. */
static cairn_module_cost *module_row(cairn_network_cost *cost, const char *name, cairn_arena *arena) {
    size_t length = strcspn(name, ".");
    if (name[length])
        length += 1 + strcspn(name + length + 1, ".");
    for (int i = 0; i < cost->modules.count; i++)
        if (!strncmp(cost->modules.at[i].name, name, length) && !cost->modules.at[i].name[length])
            return &cost->modules.at[i];
    CAIRN_PUSH(arena, &cost->modules,
               (cairn_module_cost){.name = cairn_arena_printf(arena, "%.*s", (int)length, name)});
    return &cost->modules.at[cost->modules.count - 1];
}

cairn_network_cost cairn_plan_cost(const cairn_plan *plan, cairn_arena *arena) {
    cairn_network_cost cost = {.workspace_bytes = plan->workspace_bytes,
                               .plan_bytes = cairn_arena_bytes(&plan->program.graph->arena),
                               .recomputes = plan->program.recomputes,
                               .mixes_samples = plan->program.graph->mixes_samples};
    const cairn_params *params = plan->program.graph->params;
    for (int i = 0; i < params->entries.count; i++) {
        const cairn_param *param = params->entries.at[i];
        if (param->kind == CAIRN_WEIGHT && !param->alias_of)
            module_row(&cost, param->name, arena)->parameters += param->count;
    }
    for (int i = 0; i < plan->program.order.count; i++) {
        const nn_tensor *node = plan->program.order.at[i];
        double flops = flops_of(node);
        const cairn_kernel *kernel = plan->steps[i].kernel;
        cost.plan_bytes += kernel && kernel->release ? LIBRARY_OP_BYTES : 0;
        cost.flops += flops;
        if (flops > 0)
            module_row(&cost, node->module ? node->module : "(no parameters)", arena)->flops += flops;
    }
    return cost;
}

static cairn_op_time *op_row(cairn_op_times *times, const char *op, cairn_arena *arena) {
    for (int i = 0; i < times->count; i++)
        if (!strcmp(times->at[i].op, op))
            return &times->at[i];
    CAIRN_PUSH(arena, times, (cairn_op_time){.op = op});
    return &times->at[times->count - 1];
}

void cairn_add_op_times(cairn_op_times *times, const cairn_plan *plan, cairn_arena *arena) {
    for (int i = 0; i < plan->program.order.count; i++) {
        const cairn_step *step = &plan->steps[i];
        if (!step->kernel)
            continue;
        cairn_op_time *row = op_row(times, step->kernel->name ? step->kernel->name : step->call.node->op->name, arena);
        row->calls++;
        row->seconds += step->seconds;
        row->flops += flops_of(step->call.node);
    }
}

static int longest_first(const void *left, const void *right) {
    const cairn_op_time *a = left, *b = right;
    return (a->seconds < b->seconds) - (a->seconds > b->seconds);
}

cairn_op_times cairn_sorted_op_times(const cairn_op_times *times, cairn_arena *arena) {
    size_t count = (size_t)times->count;
    cairn_op_times sorted = {cairn_arena_copy(arena, times->at, count * sizeof *times->at), times->count, times->count};
    qsort(sorted.at, count, sizeof *sorted.at, longest_first);
    return sorted;
}
