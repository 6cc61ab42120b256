/* What a model's `record` function works with. It reads the batch, and gives its outputs and, unless the mode is
 * CAIRN_PREDICT, its loss. It frees nothing and checks no errors. */
#pragma once

#include "models/blocks/layers.h"
#include "models/model.h"

struct cairn_recording {
    nn_scope root;
    cairn_mode mode;
    nn_named inputs, outputs;
    nn_tensor *loss_sum, *loss_terms;
};

/* A field of the batch, as float32. */
nn_tensor *nn_input(cairn_recording *recording, const char *name);

/* `name` must be static, and the tensor must have the samples along its first axis. It leaves as float32, unless it
 * was cast to i32. */
void nn_output(cairn_recording *recording, const char *name, nn_tensor *tensor);

/* The loss is the scalar `sum` over the sum of `terms`, which is a constant with 1 for each term that counts, and else
 * 0. Both are added over the parts of a batch before dividing. */
void nn_loss(cairn_recording *recording, nn_tensor *sum, nn_tensor *terms);
