/* The jobs of a sweep that are still to run, and what each needs. */
#pragma once

#include "runner/experiment/options.h"
#include "runner/sweep/sweep.h"

typedef struct {
    cairn_names overrides; /* of `run resume`, for every job that runs */
    bool retry_failed;
    cairn_optional_int only; /* the one job to look at */
} cairn_queue_request;

typedef struct {
    int number;
    cairn_names overrides;
    cairn_device device;
    int ranks;
    int threads; /* of each rank; 0 if the job decides */
} cairn_queued_job;

typedef struct {
    CAIRN_LIST(cairn_queued_job) jobs;
    int failed; /* earlier, and left alone */
} cairn_queue;

/* It writes nothing. It refuses an override that a job would, or that would change what the sweep compares. */
bool cairn_queue_fill(cairn_queue *queue, const cairn_sweep *sweep, const cairn_queue_request *request,
                      cairn_error *error);

/* A config never holds trainer.stop_after, so a job is given it as an override. */
void cairn_queue_add_stop(const cairn_sweep *sweep, cairn_queued_job *job);
