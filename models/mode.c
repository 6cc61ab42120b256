#include "models/mode.h"

#include "core/graph/recompute.h"
#include "kernels/math/draws.h"
#include "tasks/plain.h"

#include <assert.h>

_Static_assert(CAIRN_MAX_PLAIN_FIELDS + CAIRN_STEP_INPUTS <= CAIRN_MAX_FIELDS, "a step adds its inputs to the batch");

static nn_tensor *step_input(const cairn_planned_mode *p, int which) {
    return cairn_graph_input(p->graph, p->batch.count + which, CAIRN_F32, (cairn_shape){0});
}

cairn_planned_mode *cairn_mode_record(cairn_graph *graph, const cairn_model *model, const void *config, cairn_mode mode,
                                      const cairn_fields *batch, cairn_portion portion) {
    cairn_planned_mode *p = CAIRN_NEW(&graph->arena, cairn_planned_mode, 1);
    *p = (cairn_planned_mode){graph, *batch, .recording = {.root = {.graph = graph, .path = ""}, .mode = mode}};
    for (int i = 0; i < batch->count; i++) {
        cairn_array *field = &p->batch.at[i];
        field->name = cairn_arena_printf(&graph->arena, "%s", field->name);
        field->data = NULL;
        nn_name(&p->recording.inputs, field->name, nn_float(cairn_graph_input(graph, i, field->dtype, field->shape)));
    }
    graph->training = mode == CAIRN_TRAIN;
    bool across_ranks = portion.ranks > 1 && !portion.invariant;
    graph->presence = graph->training && across_ranks ? step_input(p, CAIRN_PRESENCE_INPUT) : NULL;
    if (graph->training)
        graph->draws = cairn_graph_input(graph, batch->count + CAIRN_DRAWS_INPUT, CAIRN_I32,
                                         CAIRN_SHAPE(sizeof(cairn_draws) / sizeof(int32_t)));
    if (graph->training && (portion.rounds > 1 || portion.invariant))
        p->recording.batch_counts =
            cairn_graph_input(graph, batch->count + CAIRN_COUNTS_INPUT, CAIRN_F32, CAIRN_SHAPE(NN_MOST_MEANS + 1));
    model->record(&p->recording, config);
    cairn_recording_check(&p->recording, model->task, batch);
    return p;
}

static void keep_result(cairn_planned_mode *p, cairn_program *program, const char *name, nn_tensor *tensor) {
    assert(p->results.count < CAIRN_MAX_FIELDS);
    cairn_program_keep(program, tensor);
    p->results.at[p->results.count++] = (cairn_array){name, tensor->dtype, tensor->shape, NULL};
}

static nn_tensor *as_pair(nn_tensor *sum, nn_tensor *count) {
    return nn_cat(0, nn_reshape(nn_float(sum), CAIRN_SHAPE(1)), nn_reshape(count, CAIRN_SHAPE(1)));
}

static nn_ratios own_scores(const cairn_recording *r) {
    nn_ratios scores = {.count = r->scores.count};
    for (int i = 0; i < scores.count; i++) {
        nn_tensor *of_samples = r->scores.at[i].tensor;
        scores.at[i].name = r->scores.at[i].name;
        scores.at[i].sum = nn_sum(of_samples);
        scores.at[i].count = nn_fill(r->root.graph, (cairn_shape){0}, (float)nn_count(of_samples));
    }
    return scores;
}

/* The loss comes first, so that each prediction is consumed as soon as it is made. */
static void keep_results(cairn_planned_mode *p, cairn_program *program, const cairn_task *task) {
    const cairn_recording *r = &p->recording;
    if (r->mode == CAIRN_TRAIN)
        p->scores = task->record_scores ? task->record_scores(&r->inputs, &r->outputs) : own_scores(r);
    for (int i = 0; r->mode == CAIRN_TRAIN && i < r->means.count; i++)
        p->scores.at[p->scores.count++] = r->means.at[i];
    if (r->mode != CAIRN_PREDICT) {
        nn_tensor *totals = as_pair(r->loss_sum, nn_sum(r->loss_terms));
        for (int i = 0; i < p->scores.count; i++)
            totals = nn_cat(0, totals, as_pair(p->scores.at[i].sum, p->scores.at[i].count));
        keep_result(p, program, "totals", totals);
    }
    for (int i = 0; r->mode != CAIRN_TRAIN && i < r->outputs.count; i++)
        keep_result(p, program, r->outputs.at[i].name, r->outputs.at[i].tensor);
    for (int i = 0; r->mode == CAIRN_EVALUATE && i < r->scores.count; i++)
        keep_result(p, program, r->scores.at[i].name, r->scores.at[i].tensor);
}

/* A buffer's change is delivered like a gradient, times the number of samples, so that it too can be averaged over the
 * parts of a batch. A layer that nothing reads leaves its buffers alone. */
static void keep_changes(const cairn_planned_mode *p, cairn_program *program) {
    cairn_graph *graph = p->graph;
    cairn_program_schedule(program);
    bool *needed = CAIRN_NEW(&graph->arena, bool, graph->count);
    for (int i = 0; i < program->order.count; i++)
        needed[program->order.at[i]->id] = true;
    for (int i = 0; program->order.count && i < graph->assignments.count; i++) {
        const cairn_assignment *assignment = &graph->assignments.at[i];
        if (!needed[assignment->cause->id])
            continue;
        nn_tensor *change = nn_scale(nn_sub(assignment->value, assignment->buffer), (float)p->batch.at[0].shape.dim[0]);
        CAIRN_PUSH(&graph->arena, &program->goals, (cairn_goal){change, cairn_param_of(assignment->buffer)});
    }
}

/* It differentiates the loss's sum, so that the parts of a batch can be added before dividing. Fusing comes first so
 * that the backward pass needs, and keeps alive, only what the fused ops read; and again after it, for the gradients'
 * sums. */
static void add_backward_pass(const cairn_planned_mode *p, cairn_program *program) {
    int sum = cairn_program_keep(program, p->recording.loss_sum);
    keep_changes(p, program);
    cairn_fuse(program);
    nn_differentiate(program, program->goals.at[sum].tensor, step_input(p, CAIRN_SEED_INPUT));
}

static bool plan_counting(cairn_planned_mode *p, cairn_error *error) {
    if (!p->recording.counts || !p->recording.batch_counts)
        return true;
    cairn_program program = {.graph = p->graph};
    cairn_program_keep(&program, p->recording.counts);
    cairn_fuse(&program);
    cairn_lower(&program);
    p->counting = cairn_plan_create(program, CAIRN_REUSE_MEMORY, error);
    return p->counting != NULL;
}

bool cairn_mode_plan(cairn_planned_mode *p, const cairn_task *task, size_t budget, cairn_error *error) {
    if (p->graph->error.status != CAIRN_OK)
        return cairn_refuse(error, "%s", p->graph->error.message);
    cairn_program program = {.graph = p->graph};
    keep_results(p, &program, task);
    if (p->recording.mode == CAIRN_TRAIN)
        add_backward_pass(p, &program);
    cairn_fuse(&program);
    cairn_lower(&program);
    p->plan = p->recording.mode == CAIRN_TRAIN
                  ? cairn_plan_within(program, step_input(p, CAIRN_SEED_INPUT), budget, error)
                  : cairn_plan_create(program, CAIRN_REUSE_MEMORY, error);
    if (!p->plan || !plan_counting(p, error))
        return false;
    for (int i = 0; i < program.goals.count; i++) {
        cairn_param *param = program.goals.at[i].gradient_of;
        if (param)
            *(param->kind == CAIRN_WEIGHT ? &param->trained : &param->tracked) = true;
    }
    p->buckets = cairn_buckets_of(p->plan);
    return true;
}

void cairn_mode_free(cairn_planned_mode *p) {
    if (!p)
        return;
    cairn_plan_release(p->plan);
    cairn_plan_release(p->counting);
    cairn_graph_free(p->graph);
}
