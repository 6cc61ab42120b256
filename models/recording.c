#include "models/recording.h"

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
    return field ? field
                 : cairn_graph_fail(recording->root.graph, "the model reads the field %s, which the data lacks", name);
}

nn_tensor *nn_stored_input(cairn_recording *recording, const char *name) {
    nn_tensor *field = nn_input(recording, name);
    return field->in[0] ? field->in[0] : field; /* from before the cast */
}

void nn_output(cairn_recording *recording, const char *name, nn_tensor *tensor) {
    nn_name(&recording->outputs, name, tensor->dtype == CAIRN_I32 ? tensor : nn_float(tensor));
}

void nn_loss(cairn_recording *recording, nn_tensor *sum, nn_tensor *terms) {
    recording->loss_sum = sum;
    recording->loss_terms = terms;
}

void nn_score(cairn_recording *recording, const char *name, nn_tensor *values) {
    nn_name(&recording->scores, name, nn_float(values));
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
