/* Trades arithmetic for memory: the backward pass computes results of the forward pass again, in place of keeping them.
 * The same kernels get the same inputs, so no bit of any result changes. */
#pragma once

#include "core/graph/plan.h"

/* Takes over a plan whose backward pass starts at `seed`, and returns it or another one. That recomputes about as
 * little as brings its workspace within `budget` bytes; if nothing does, it is the smallest that was found. */
cairn_plan *cairn_recompute_within(cairn_plan *plan, const nn_tensor *seed, size_t budget, cairn_error *error);
