/* Chooses what to recompute. The forward pass is cut into segments. What a later segment reads is kept; the rest of a
 * segment is computed again when the backward pass reaches it. So it costs at most one more forward pass. */
#pragma once

#include "core/graph/plan.h"

/* A step of the plan. A view's uses count as those of its base. */
typedef struct {
    int base;          /* the step whose result it is or views */
    int last_forward;  /* its last reader before the turn, or itself */
    int last_backward; /* and after the turn, or 0 */
    int64_t bytes;
    bool constant;    /* it depends on no input, as a packed weight does. It is never worth keeping */
    int64_t pressure; /* the most memory in use while either pass is at this step, if nothing before it is dropped */
} cairn_lifetime;

typedef struct {
    const cairn_plan *plan;
    int turn; /* the first step of the backward pass */
    cairn_lifetime *steps;
    int64_t peak; /* the highest pressure */
} cairn_lifetimes;

cairn_lifetimes cairn_lifetimes_of(const cairn_plan *plan, int turn, cairn_arena *arena);

/* Sets `dropped` for each step before the turn. False if it finds no cuts that keep the pressure within the budget. */
bool cairn_choose_segments(const cairn_lifetimes *lives, int64_t budget, bool *dropped);
