/* What Adam and AdamW share: all but the way that weights decay. */
#pragma once

#include "optim/optimizer.h"

typedef struct {
    double lr;
    cairn_floats betas;
    double eps, weight_decay;
    bool amsgrad;
} cairn_adam_config;

/* eps stays a normal float32, or a weight whose gradient is zero would become 0 / 0. */
#define CAIRN_ADAM_OPTIONS                                                                                             \
    CAIRN_FLOAT(cairn_adam_config, lr, 1e-3, 0, 1e6, "learning rate at the peak of the schedule"),                     \
        CAIRN_FLOATS(cairn_adam_config, betas, (0.9, 0.999), 0, 1, "decay of the gradient's mean and mean square"),    \
        CAIRN_FLOAT(cairn_adam_config, eps, 1e-8, 1e-37, 1e6, "added to the root of the mean square"),                 \
        CAIRN_BOOL(cairn_adam_config, amsgrad, false, "divide by the largest mean square so far")

bool cairn_adam_check(const void *config, cairn_error *error);
int cairn_adam_name_slots(const void *config, const char *names[CAIRN_MAX_SLOTS]);

/* `l2` times a weight joins its gradient, and the weight is multiplied by `shrink`. */
void cairn_adam_update(const cairn_adam_config *adam, const cairn_update *update, double l2, double shrink);
