#include "models/recording.h"

#include "tasks/plain.h"

#include <assert.h>
#include <math.h>

nn_scope nn_root(const cairn_recording *recording) {
    return recording->root;
}

cairn_mode nn_mode(const cairn_recording *recording) {
    return recording->mode;
}

nn_tensor *nn_input(cairn_recording *recording, const char *name) {
    nn_tensor *field = nn_find(&recording->inputs, name);
    if (field)
        return field;
    recording->lacks_input = true;
    return cairn_graph_fail(recording->root.graph, "the model reads the field %s, which the data lacks%s", name,
                            recording->mode == CAIRN_PREDICT ? "\n  in CAIRN_PREDICT, there may be no ground truth"
                                                             : "");
}

nn_tensor *nn_stored_input(cairn_recording *recording, const char *name) {
    nn_tensor *field = nn_input(recording, name);
    return field->in[0] ? field->in[0] : field; /* from before the cast */
}

static void add_result(cairn_recording *r, nn_named *results, const char *name, nn_tensor *tensor) {
    enum { MOST = CAIRN_MAX_FIELDS - 1 }; /* the loss takes a place too */
    if (nn_find(&r->outputs, name) || nn_find(&r->scores, name))
        cairn_graph_fail(r->root.graph, "two outputs or scores are named %s", name);
    else if (r->outputs.count + r->scores.count == MOST)
        cairn_graph_fail(r->root.graph, "a model has at most %d outputs and scores", MOST);
    else if (!tensor->shape.rank || nn_dim(tensor, 0) != nn_dim(r->inputs.at[0].tensor, 0))
        cairn_graph_fail(r->root.graph, "%s must have the samples along its first axis", name);
    else
        nn_name(results, name, tensor);
}

void nn_output(cairn_recording *recording, const char *name, nn_tensor *tensor) {
    add_result(recording, &recording->outputs, name, tensor->dtype == CAIRN_I32 ? tensor : nn_float(tensor));
}

void nn_loss(cairn_recording *recording, nn_tensor *sum, nn_tensor *terms) {
    recording->loss_sum = sum;
    recording->loss_terms = terms;
}

void nn_score(cairn_recording *recording, const char *name, nn_tensor *values) {
    float share = (float)nn_dim(values, 0) / (float)nn_count(values);
    add_result(recording, &recording->scores, name,
               values->shape.rank ? nn_scale(nn_axis_dot(values, NULL, 0), share) : values);
}

static void check_scores(const cairn_recording *r, const cairn_task *task) {
    int listed = 0;
    for (const cairn_score_spec *spec = task->scores; cairn_is_plain(task) && spec->name; spec++, listed++)
        if (!nn_find(&r->scores, spec->name))
            cairn_graph_fail(r->root.graph, "the model lists the score %s, but gives it no nn_score", spec->name);
    if (r->scores.count > listed)
        cairn_graph_fail(r->root.graph, "nn_score is for a model with no task, and for the `scores` that it lists");
}

static void check_outputs(const cairn_recording *r, const cairn_task *task, const cairn_fields *batch) {
    cairn_fields outputs = {.count = r->outputs.count};
    for (int i = 0; i < outputs.count; i++) {
        const nn_tensor *tensor = r->outputs.at[i].tensor;
        outputs.at[i] = (cairn_array){r->outputs.at[i].name, tensor->dtype, tensor->shape, NULL};
    }
    cairn_error reason = {0};
    if (!cairn_task_check_outputs(task, batch, &outputs, &reason))
        cairn_graph_fail(r->root.graph, "%s", reason.message);
}

void cairn_recording_check(const cairn_recording *recording, const cairn_task *task, const cairn_fields *batch) {
    bool needs_outputs = recording->mode != CAIRN_TRAIN || task->record_scores;
    if (needs_outputs || recording->outputs.count)
        check_outputs(recording, task, batch);
    if (recording->mode == CAIRN_PREDICT && !recording->outputs.count)
        cairn_graph_fail(recording->root.graph, "the model has no nn_output to predict");
    if (recording->mode == CAIRN_PREDICT)
        return;
    if (!recording->loss_sum || !recording->loss_terms || nn_count(recording->loss_sum) != 1)
        cairn_graph_fail(recording->root.graph, "the model needs an nn_loss, of one sum and its terms");
    check_scores(recording, task);
}

static nn_tensor *as_vector(nn_tensor *scalar) {
    return nn_reshape(scalar, CAIRN_SHAPE(1));
}

/* Every split of the batch gets the same counts, so unlike a batch norm's sums they do not mix its samples. */
static nn_tensor *counts_over_batch(cairn_recording *recording) {
    if (recording->batch_counts)
        return recording->batch_counts;
    cairn_graph *graph = recording->root.graph;
    bool mixed = graph->mixes_samples;
    nn_tensor *counts = nn_sum_over_ranks(recording->counts);
    graph->mixes_samples = mixed;
    return counts;
}

/* The loss is divided by the batch's samples in the end, so a sum is divided by its count for each sample. */
static nn_tensor *divisors_of(cairn_recording *recording, const nn_mean *means, int index) {
    if (recording->mode != CAIRN_TRAIN)
        return nn_clamp(means[index].counts, 1, INFINITY);
    nn_tensor *counts = counts_over_batch(recording), *count = nn_clamp(nn_slice(counts, 0, index, 1), 1, INFINITY);
    return nn_spread(nn_divide(count, nn_slice(counts, 0, recording->means.count, 1)), means[index].sums->shape);
}

void nn_loss_of_means(cairn_recording *recording, const nn_mean *means, int count) {
    assert(count <= NN_MOST_MEANS);
    nn_tensor *samples = nn_fill(recording->root.graph, means[0].sums->shape, 1), *counts[CAIRN_MAX_INPUTS] = {0};
    nn_ratios *scores = &recording->means;
    for (int i = 0; i < count; i++) {
        scores->at[i].name = means[i].name;
        scores->at[i].sum = nn_sum(means[i].sums);
        scores->at[i].count = nn_sum(means[i].counts);
        counts[i] = as_vector(scores->at[i].count);
    }
    scores->count = count;
    counts[count] = as_vector(nn_sum(samples));
    recording->counts = nn_cat_all(0, counts);

    nn_tensor *sum = NULL;
    for (int i = 0; i < count; i++) {
        nn_tensor *term = nn_scale(nn_divide(means[i].sums, divisors_of(recording, means, i)), (float)means[i].weight);
        sum = sum ? nn_add(sum, term) : term;
    }
    nn_loss(recording, nn_sum(sum), samples);
}
