/* Instance and group norm, without their gain and bias. Each direction is a reduction and a pass that applies it.
 *
 * A reduction gives two values for each sample and group, repeated for each of the group's channels: [N, 2, C]. */
#pragma once

#include "core/graph/op.h"

typedef struct {
    int groups;
    float eps;
    int relu; /* whether a ReLU follows, and is taken in */
} cairn_standardise_attrs;

extern const cairn_kernel cairn_moments_cpu;      /* (x): the mean, and 1 / the standard deviation */
extern const cairn_kernel cairn_standardise_cpu;  /* (x, moments) */
extern const cairn_kernel cairn_grad_moments_cpu; /* (x, moments, dy): the means of dy, and of dy times the result */
extern const cairn_kernel cairn_standardise_grad_cpu; /* (x, moments, dy, grad_moments) */
