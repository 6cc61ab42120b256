/* What a model's `record` function works with. */
#pragma once

#include "models/blocks/layers.h"
#include "models/model.h"
#include "tasks/task.h"

enum { NN_MOST_MEANS = 7 };

struct cairn_recording {
    nn_scope root;
    cairn_mode mode;
    nn_named inputs, outputs;
    nn_named scores; /* each has one value for each sample */
    nn_tensor *loss_sum, *loss_terms;

    /* Of a loss of several means: each as a score, and the vector of their counts and then that of the samples. */
    nn_ratios means;
    nn_tensor *counts;
    nn_tensor *batch_counts; /* an input with their sums over the whole batch, if a step takes several replays */
    bool lacks_input;        /* if so, no smaller batch would mend its failure */
};

/* A field of the batch, in its own dtype. */
nn_tensor *nn_stored_input(cairn_recording *recording, const char *name);

typedef struct {
    const char *name;         /* static; training logs the mean under it */
    nn_tensor *sums, *counts; /* for each sample. The counts are whole constants */
    double weight;
} nn_mean;

/* In place of nn_loss: the weighted sum of up to NN_MOST_MEANS means. In training each is over the whole batch, however
 * that is split, and otherwise over one sample. A mean of nothing is 0. */
void nn_loss_of_means(cairn_recording *recording, const nn_mean *means, int count);

/* Gives the graph an error if the model has not recorded what its mode and its task ask for. */
void cairn_recording_check(const cairn_recording *recording, const cairn_task *task, const cairn_fields *batch);
