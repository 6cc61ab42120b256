/* Adds up a training step over its micro-batches and ranks, all on the device.
 *
 * Gradients go into the flat buffer or, for an invariant step, into 64-bit fixed point. In the last round, each bucket
 * of them is summed over the ranks as soon as it is complete, while the backward pass goes on. A micro-batch's loss and
 * scores go into a table, in the row of its first sample; no two ranks fill one row, so the table's sum is exact. */
#pragma once

#include "models/mode.h"
#include "models/stopwatch.h"

/* Start it as {.params = ...}. */
typedef struct {
    cairn_replay_hooks hooks; /* first, so that the two have one address */
    cairn_params *params;
    cairn_portion portion;
    double terms;       /* of the loss, that a sample can have: a power of two, the same on every rank */
    uint64_t draws_key; /* of the step */

    cairn_region controls, table;
    int64_t *fixed;
    int64_t width;                     /* of the table */
    const cairn_planned_mode *planned; /* of the round */
    int next_bucket;
    cairn_stopwatch stopwatch;
} cairn_collector;

/* Begins a step whose micro-batches are planned like this one. `loss_scale` is 0 for none. */
bool cairn_collect_begin(cairn_collector *collector, const cairn_planned_mode *planned, double loss_scale,
                         cairn_error *error);

/* Before a round's replay: adds the inputs that a training plan reads after the batch's, and gives the replay's hooks.
 */
cairn_replay_hooks *cairn_collect_round(cairn_collector *collector, const cairn_planned_mode *planned, int round,
                                        cairn_fields *inputs);

/* A plan that has a `counting` one needs all rounds of that first. This follows each, with its result. */
void cairn_collect_counts(cairn_collector *collector, int round, const float *counts);

/* After a round of the plan itself, with the plan's totals. */
void cairn_collect_totals(cairn_collector *collector, int round, const void *totals);

/* Ends the step. `table` is then the array to download, for cairn_collected. */
cairn_device_loss cairn_collect_end(cairn_collector *collector, cairn_array *table);

/* A column of the totals, summed over the whole batch. */
double cairn_collected(const cairn_collector *collector, const cairn_array *table, int column);

void cairn_collector_free(cairn_collector *collector);
