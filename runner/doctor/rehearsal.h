/* An op case, with its gradients, planned on one back end and replayed so that every op's result can be read. */
#pragma once

#include "core/graph/plan.h"
#include "kernels/cases.h"

/* Start it as {.params.backend = ...}, and free it whether or not a call succeeded. */
typedef struct {
    cairn_params params;
    cairn_graph *graph;
    cairn_plan *plan;
    cairn_fields batch;
    cairn_region memory; /* the workspace, and behind it a copy of each result */
    char *host;          /* the same, fetched */
} cairn_rehearsal;

/* It does not read `size.graph`. The same case gives the same steps on every back end. */
bool cairn_rehearsal_prepare(cairn_rehearsal *r, const cairn_op_case *op_case, cairn_case_frame size,
                             cairn_dtype precision, cairn_reuse reuse, cairn_error *error);

/* Replays over memory that is filled with NaN, and waits. */
bool cairn_rehearsal_run(cairn_rehearsal *r, cairn_error *error);

/* On the host: what a step that has a kernel gave, even if a later one overwrote it. */
void *cairn_rehearsal_result(const cairn_rehearsal *r, int step);

/* For a back end on the host, after a run: runs one step's kernel again, on what its inputs hold now. */
bool cairn_rehearsal_repeat_step(cairn_rehearsal *r, int step, cairn_error *error);

void cairn_rehearsal_free(cairn_rehearsal *r);
