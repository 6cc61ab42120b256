/* Looking up stereo correlation. The attributes are nn_lookup_opts, and the first input is always the shift. */
#pragma once

#include "core/graph/op.h"
#include "kernels/math/lookup.h"
#include "kernels/nn.h"

extern const cairn_kernel cairn_lookup_cpu;            /* (shift, volume) */
extern const cairn_kernel cairn_lookup_grad_cpu;       /* (shift, dy, optional sum to add to) */
extern const cairn_kernel cairn_lookup_products_cpu;   /* (shift, left, right) */
extern const cairn_kernel cairn_lookup_left_grad_cpu;  /* (shift, dy, right) */
extern const cairn_kernel cairn_lookup_right_grad_cpu; /* (shift, dy, left) */
