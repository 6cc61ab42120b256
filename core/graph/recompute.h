/* Trades arithmetic for memory, by recomputing segments of the forward pass: see segments.h and twins.h. */
#pragma once

#include "core/graph/plan.h"

/* Plans a program whose backward pass starts at `seed`. It always drops the cheap results. If the workspace is then
 * over `budget` bytes, it recomputes about as few segments as bring it within, or else those that make it smallest. */
cairn_plan *cairn_plan_within(cairn_program program, const nn_tensor *seed, size_t budget, cairn_error *error);
