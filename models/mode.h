/* A model recorded and planned for one mode and one shape of batch. */
#pragma once

#include "core/graph/plan.h"
#include "models/recording.h"

/* Unless the mode is CAIRN_PREDICT, the results begin with these. */
enum { CAIRN_LOSS_SUM, CAIRN_LOSS_COUNT, CAIRN_LOSS_RESULTS };

/* It lives in its graph's arena. */
typedef struct {
    cairn_graph *graph;
    cairn_fields batch; /* without data */
    cairn_recording recording;
    cairn_plan *plan;

    /* Without data; each is the plan's goal of the same place. The model's outputs come last or, in training, the
     * task's scores. */
    cairn_fields results;
    /* Goals in training; see cairn_device_loss. A plan that scales its loss reads the scale as one more field of the
     * batch. */
    int loss, divisor;
} cairn_planned_mode;

/* Takes over the graph, which gets any error. */
cairn_planned_mode *cairn_mode_record(cairn_graph *graph, const cairn_model *model, const void *config, cairn_mode mode,
                                      const cairn_fields *batch);
bool cairn_mode_plan(cairn_planned_mode *planned, const cairn_task *task, cairn_error *error);
void cairn_mode_free(cairn_planned_mode *planned); /* takes NULL too */
