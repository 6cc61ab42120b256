/* val_results.txt: validation results for people, each with how it was measured. */
#pragma once

#include "runner/experiment/experiment.h"
#include "runner/logdir/metrics.h"

#define CAIRN_RESULTS_FILE "val_results.txt"

/* A line "step N  " and the scores, then indented lines on the pixels, the averaging, the resolution and the model's
 * settings. Like the texts below, it ends in a newline. */
const char *cairn_result_text(cairn_arena *arena, const cairn_experiment *experiment, const cairn_source *set,
                              const cairn_val_metrics *metrics);

/* One more of those lines. */
const char *cairn_result_note(cairn_arena *arena, const char *topic, const char *text);

/* What each of the task's scores means, or only each of `shown` if that is not NULL. */
const char *cairn_results_legend(cairn_arena *arena, const cairn_task *task, const cairn_scores *shown);

/* For a run that stands after `step`, with `validated` of that step's sets done: drops the results that it will write
 * again. */
bool cairn_results_rewind(const char *logdir, int64_t step, int validated, cairn_error *error);

/* A new file starts with the legend. */
bool cairn_results_append(const char *logdir, const cairn_experiment *experiment, const cairn_source *set,
                          const cairn_val_metrics *metrics, cairn_error *error);
