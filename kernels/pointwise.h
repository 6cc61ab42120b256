/* The element-wise ops, as their kernels and the ops that absorb them see them. */
#pragma once

#include "core/graph/op.h"
#include "kernels/math/pointwise.h"

/* Which activation made this tensor; CAIRN_LINEAR if none did. */
cairn_activation cairn_activation_of(const nn_tensor *y);

/* These are not among those, since their gradients need their inputs. */
bool cairn_is_silu(const nn_tensor *y);
bool cairn_is_gelu(const nn_tensor *y);

/* The gradient before an activation, from the one after it and the activation's result. */
nn_tensor *cairn_activation_grad(cairn_activation activation, nn_tensor *dy, nn_tensor *y);

/* If `dx` passes `dy` back through a ReLU, that ReLU's result; otherwise NULL. */
nn_tensor *cairn_gate_of(const nn_tensor *dy, const nn_tensor *dx);

/* If `sum` adds something of the same dtype to `term`, that something; otherwise NULL. */
nn_tensor *cairn_added_to(const nn_tensor *term, const nn_tensor *sum);
nn_tensor *cairn_added_before_relu(const nn_tensor *term, const nn_tensor *sum); /* for a sum that took in a ReLU */

/* An `absorb` for an op whose result is one term of a sum over iterations: the sum so far becomes its third input. */
nn_tensor *cairn_absorb_running_sum(const nn_tensor *y, const nn_tensor *consumer);

/* For a kernel of such an op that adds to its result: sets that to the third input, or else to zero. */
void cairn_start_running_sum(const cairn_op_call *call);
