/* What a model's `record` function works with. It reads the batch, and gives its outputs and, unless the mode is
 * CAIRN_PREDICT, its loss. It frees nothing and checks no errors. */
#pragma once

#include "models/blocks/layers.h"
#include "models/model.h"

struct cairn_recording {
    nn_scope root;
    cairn_mode mode;
    nn_named inputs, outputs;

    /* Scalars. The loss is their ratio; the count is a constant that can be added over the parts of a batch. */
    nn_tensor *loss_sum, *loss_count;
};

/* A field of the batch, as float32. */
nn_tensor *nn_input(cairn_recording *recording, const char *name);

/* `name` must be static, and the tensor must have the samples along its first axis. */
void nn_output(cairn_recording *recording, const char *name, nn_tensor *tensor);
