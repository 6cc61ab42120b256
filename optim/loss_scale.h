/* Dynamic loss scaling for fp16, by the rule of PyTorch's GradScaler: the scale halves after a step whose gradient
 * overflowed, and doubles after `interval` good ones in a row. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    double value; /* 0 where the loss is not scaled */
    int64_t interval, good_steps;
} cairn_loss_scale;

void cairn_loss_scale_pass(cairn_loss_scale *scale);

/* False if a smaller scale cannot be the cure: there is none, or it is down to 1. */
bool cairn_loss_scale_back_off(cairn_loss_scale *scale);
