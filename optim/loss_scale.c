#include "optim/loss_scale.h"

#include <math.h>

void cairn_loss_scale_pass(cairn_loss_scale *scale) {
    if (scale->value && ++scale->good_steps >= scale->interval) {
        scale->value *= 2;
        scale->good_steps = 0;
    }
}

bool cairn_loss_scale_back_off(cairn_loss_scale *scale) {
    scale->good_steps = 0;
    if (scale->value <= 1)
        return false;
    scale->value = fmax(scale->value / 2, 1);
    return true;
}
