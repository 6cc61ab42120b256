#include "models/mode.h"

#include "tasks/task.h"

#include <assert.h>

cairn_planned_mode *cairn_mode_record(cairn_graph *graph, const cairn_model *model, const void *config, cairn_mode mode,
                                      const cairn_fields *batch) {
    cairn_planned_mode *p = CAIRN_NEW(&graph->arena, cairn_planned_mode, 1);
    *p = (cairn_planned_mode){graph, *batch, .recording = {.root = {.graph = graph, .path = ""}, .mode = mode}};
    for (int i = 0; i < batch->count; i++) {
        cairn_array *field = &p->batch.at[i];
        field->name = cairn_arena_printf(&graph->arena, "%s", field->name);
        field->data = NULL;
        nn_name(&p->recording.inputs, field->name, nn_float(cairn_graph_input(graph, i, field->dtype, field->shape)));
    }
    model->record(&p->recording, config);
    return p;
}

static void keep_result(cairn_planned_mode *p, cairn_program *program, const char *name, nn_tensor *tensor) {
    assert(p->results.count < CAIRN_MAX_FIELDS);
    cairn_program_keep(program, nn_float(tensor));
    p->results.at[p->results.count++] = (cairn_array){name, CAIRN_F32, tensor->shape, NULL};
}

/* The loss comes first, so that each prediction is consumed as soon as it is made. */
static void keep_results(cairn_planned_mode *p, cairn_program *program, const cairn_task *task) {
    const cairn_recording *r = &p->recording;
    if (r->mode != CAIRN_PREDICT) {
        keep_result(p, program, "loss_sum", r->loss_sum);
        keep_result(p, program, "loss_count", r->loss_count);
    }
    nn_named rest = r->mode == CAIRN_TRAIN ? task->record_scores(&r->inputs, &r->outputs) : r->outputs;
    for (int i = 0; i < rest.count; i++)
        keep_result(p, program, rest.at[i].name, rest.at[i].tensor);
}

/* It differentiates the sum, so that the parts of a batch can be added before dividing. The sum's gradients would
 * overflow fp16, so there it takes the loss times the scale. */
static void add_backward_pass(cairn_planned_mode *p, cairn_program *program) {
    nn_tensor *sum = program->goals.at[CAIRN_LOSS_SUM].tensor, *count = program->goals.at[CAIRN_LOSS_COUNT].tensor;
    nn_tensor *divisor = count, *seed = nn_fill(p->graph, (cairn_shape){0}, 1);
    if (cairn_scales_loss(p->graph->precision)) {
        divisor = cairn_graph_input(p->graph, p->batch.count, CAIRN_F32, (cairn_shape){0});
        seed = nn_divide(divisor, count);
    }
    p->loss = cairn_program_keep(program, nn_divide(sum, count));
    p->divisor = cairn_program_keep(program, divisor);
    nn_differentiate(program, sum, seed);
}

/* Fusing comes first so that the backward pass needs, and keeps alive, only what the fused ops read; and again after
 * it, for the gradients' own sums. */
bool cairn_mode_plan(cairn_planned_mode *p, const cairn_task *task, cairn_error *error) {
    cairn_program program = {.graph = p->graph};
    keep_results(p, &program, task);
    cairn_fuse(&program);
    if (p->recording.mode == CAIRN_TRAIN) {
        add_backward_pass(p, &program);
        cairn_fuse(&program);
    }
    p->plan = cairn_plan_create(program, CAIRN_REUSE_MEMORY, error);
    for (int i = 0; p->plan && i < program.goals.count; i++)
        if (program.goals.at[i].gradient_of)
            program.goals.at[i].gradient_of->trained = true;
    return p->plan != NULL;
}

void cairn_mode_free(cairn_planned_mode *p) {
    if (!p)
        return;
    cairn_plan_release(p->plan);
    cairn_graph_free(p->graph);
}
