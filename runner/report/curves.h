/* A run's metrics.jsonl, thinned for a page in one pass and in bounded memory.
 *
 * A curve is the training lines, or those of one validation set. Each of its points stands for equally many lines,
 * and keeps their extremes and their faults beside their mean, so that thinning hides no spike and no NaN. */
#pragma once

#include <cJSON.h>

/* Adds to `run`:
 *   curves    [{set, first, last, metrics: {NAME: {mean, min, max, bad, overall: {last, mean, max, count}}}}]
 *   damaged   the number of whole lines that are not metrics
 * `set` is null for training. `first` and `last` are each point's steps, and `bad` counts its values that are not
 * finite. An array that would say nothing new is left out. The metric `skipped` has only `count`, of such steps.
 * `max_points` is even. */
void cairn_add_curves(cJSON *run, const char *path, int max_points);
