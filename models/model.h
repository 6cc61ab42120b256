/* The registered models. */
#pragma once

#include "cairn/model.h"
#include "core/array.h"
#include "core/options.h"

/* Whether training in this precision multiplies its loss, to keep small gradients from vanishing. */
static inline bool cairn_scales_loss(cairn_dtype precision) {
    return precision == CAIRN_F16;
}

/* Each member is the `component` of a cairn_model. */
extern cairn_registry cairn_models;
