/* What a model's `record` function works with. */
#pragma once

#include "models/blocks/layers.h"
#include "models/model.h"

struct cairn_recording {
    nn_scope root;
    cairn_mode mode;
    nn_named inputs, outputs, scores;
    nn_tensor *loss_sum, *loss_terms;
};
