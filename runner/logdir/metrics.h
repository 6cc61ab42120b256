/* metrics.jsonl: one JSON object a line, in the order of the steps. */
#pragma once

#include "kernels/math/lap.h"
#include "runner/logdir/json.h"

/* Whether a step changed the weights, or why not. */
typedef enum { CAIRN_UPDATED, CAIRN_NO_TRUTH, CAIRN_NOT_FINITE, CAIRN_OVERFLOW } cairn_step_outcome;

const char *cairn_skip_reason(cairn_step_outcome outcome);

typedef struct {
    int64_t step;
    double loss, lr, grad_norm;
    double loss_scale; /* that the step used; 0 for none */
    cairn_scores scores;
    cairn_step_outcome outcome;
    double data_seconds, step_seconds;
    double phase_seconds[CAIRN_PHASES]; /* parts of step_seconds */
    double peak_bytes;
} cairn_train_metrics;

typedef struct {
    int64_t step;
    const char *dataset;
    int64_t samples;
    cairn_scores scores;    /* the loss first; none if the set has no ground truth */
    cairn_label resolution; /* of the samples, in words; empty if they are not images */
} cairn_val_metrics;

cJSON *cairn_train_line(const cairn_train_metrics *metrics);
cJSON *cairn_val_line(const cairn_val_metrics *metrics);

/* Whether a key of a training line tells of time or memory, which differ between runs that are otherwise equal. */
bool cairn_is_cost_key(const char *key);

/* Whether an item of a line, as made here or as parsed, is a metric: not its step, its set or its number of samples.
 * Null gives NaN, and true gives 1. */
bool cairn_metric_value(const cJSON *item, double *value);

/* The training line of that step, or NULL. Free it with cJSON_Delete. */
cJSON *cairn_metrics_find(const char *path, int64_t step);

/* Start it as {0}. */
typedef struct {
    const char *path;
    FILE *file;
} cairn_metrics_file;

/* Opens the file, or makes it, for a run that stands after `step`. Lines of later steps are dropped, since the run will
 * write them again, and so is a torn last line. `validated` is the number of val lines of that step. */
bool cairn_metrics_open(cairn_metrics_file *metrics, const char *path, int64_t step, int *validated,
                        cairn_error *error);

/* Deletes the line. */
bool cairn_metrics_append(cairn_metrics_file *metrics, cJSON *line, cairn_error *error);

/* Call it before a checkpoint, which must not outlive the lines that lead up to it when the power fails. */
bool cairn_metrics_sync(cairn_metrics_file *metrics, cairn_error *error);

void cairn_metrics_close(cairn_metrics_file *metrics);
