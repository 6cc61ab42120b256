/* run.json: where a run stands, what ran it, and each of its resumes. Free one with cJSON_Delete. */
#pragma once

#include "runner/config/override.h"
#include "runner/experiment/saved_config.h"
#include "runner/logdir/checkpoint.h"

#include <cJSON.h>

typedef enum {
    CAIRN_RUN_RUNNING,
    CAIRN_RUN_STOPPED,
    CAIRN_RUN_FINISHED,
    CAIRN_RUN_FAILED,
    /* No run writes these two. */
    CAIRN_RUN_PENDING, /* it has not begun */
    CAIRN_RUN_KILLED,  /* it says that it is running, but no process holds its logdir */
    CAIRN_RUN_STATES,
} cairn_run_state;

extern const char *const cairn_run_state_names[CAIRN_RUN_STATES];

/* Refuses a logdir that a newer Cairn has written. */
bool cairn_summary_check_format(const char *logdir, cairn_error *error);

/* For a run that starts now, on this machine. */
cJSON *cairn_summary_create(void);

cairn_label cairn_processor_name(void); /* as the summary records it */

/* A run does not depend on the file: one that is missing or damaged reads as new. */
cJSON *cairn_summary_read(const char *logdir);

int cairn_summary_finished_at(const cJSON *summary); /* the last step; 0 unless the run is finished */
int cairn_summary_threads(const cJSON *summary);     /* 0 if it has none */
int cairn_summary_ranks(const cJSON *summary);
int cairn_summary_samples(const cJSON *summary, const char *key); /* "train_samples", "micro_batch_size"... */

/* Notes what the run goes on with. */
void cairn_summary_set_ranks(cJSON *summary, int ranks, const char *device);
void cairn_summary_set_samples(cJSON *summary, const char *key, int64_t samples);

void cairn_summary_add_resume(cJSON *summary, const cairn_progress *progress, const cairn_overrides *overrides,
                              const cairn_changes *changes);

/* The value of its key "best". */
cJSON *cairn_summary_best(const cairn_progress *progress);

/* Brings it up to date and writes it. */
bool cairn_summary_write(cJSON *summary, const char *logdir, cairn_run_state state, const cairn_progress *progress,
                         cairn_error *error);

/* Where a run stands, as another process sees it. Of the progress it has the step, the seconds and the best. */
typedef struct {
    cairn_run_state state;
    cairn_progress progress;
} cairn_run_status;

cairn_run_status cairn_summary_status(cairn_arena *arena, const char *logdir);

/* For a run that ended before it could say so itself. The caller holds the logdir. */
bool cairn_summary_mark_failed(const char *logdir, cairn_error *error);
