/* Lets the backward pass compute results of the forward pass again, in place of keeping them. The same kernels get the
 * same inputs, so no bit of any result changes. */
#pragma once

#include "core/graph/op.h"
#include "core/graph/program.h"

/* Whether other ranks take part in the op, so that it must run just once. */
bool cairn_is_collective(const nn_tensor *node);

/* `turn` is where the backward pass starts in the program's order, and `dropped` has a flag for each step before it.
 * A view must be dropped with its base. */
cairn_program cairn_with_twins(const cairn_program *program, int turn, const bool *dropped);

/* Drops what one quick pass over tensors that are kept anyway gives back, such as a norm's result. The program must be
 * scheduled. Its backward pass starts at `seed`. */
cairn_program cairn_without_cheap_results(const cairn_program *program, const nn_tensor *seed);
