/* A model recorded and planned for one mode and one shape of batch. */
#pragma once

#include "core/portion.h"
#include "models/buckets.h"
#include "models/recording.h"
#include "tasks/task.h"

#include <math.h>

/* A plan's totals are a vector of pairs, each a sum and a count: the loss's, and in training those of the task's
 * scores. */
enum { CAIRN_LOSS_SUM, CAIRN_LOSS_COUNT, CAIRN_FIRST_SCORE };

/* What a training plan reads after the batch's fields: the gradient of the loss's sum; 0 for a stand-in or else 1; a
 * cairn_draws; and a recording's batch_counts. */
enum { CAIRN_SEED_INPUT, CAIRN_PRESENCE_INPUT, CAIRN_DRAWS_INPUT, CAIRN_COUNTS_INPUT, CAIRN_STEP_INPUTS };

/* It lives in its graph's arena. */
typedef struct {
    cairn_graph *graph;
    cairn_fields batch; /* without data */
    cairn_recording recording;
    cairn_plan *plan;
    cairn_plan *counting; /* gives the recording's counts, if `plan` reads their sums; otherwise NULL */

    /* Without data; each is the plan's goal of the same place. First come the totals, except in prediction; then the
     * model's outputs, except in training; then, in evaluation, each sample's value of the model's own scores. */
    cairn_fields results;
    nn_ratios scores; /* in training */
    cairn_buckets buckets;
} cairn_planned_mode;

/* Takes over the graph, which gets any error. In training, the batch is a micro-batch of `portion`; all zeros is none.
 */
cairn_planned_mode *cairn_mode_record(cairn_graph *graph, const cairn_model *model, const void *config, cairn_mode mode,
                                      const cairn_fields *batch, cairn_portion portion);

/* In training it recomputes, if that is what brings the workspace within `budget` bytes or nearer. */
bool cairn_mode_plan(cairn_planned_mode *planned, const cairn_task *task, size_t budget, cairn_error *error);
void cairn_mode_free(cairn_planned_mode *planned); /* takes NULL too */

static inline double cairn_power_of_two_from(double least) {
    return exp2(ceil(log2(least)));
}
