/* Reading a plan's arithmetic and time, for `run plan` and `run bench`. */
#pragma once

#include "core/graph/plan.h"
#include "models/network.h"

cairn_network_cost cairn_plan_cost(const cairn_plan *plan, cairn_arena *arena);

/* Adds the times of the plan's last replay, which must have been timed. */
void cairn_add_op_times(cairn_op_times *times, const cairn_plan *plan, cairn_arena *arena);

/* A copy, longest first. */
cairn_op_times cairn_sorted_op_times(const cairn_op_times *times, cairn_arena *arena);
