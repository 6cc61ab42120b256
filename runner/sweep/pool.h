/* Runs a sweep's jobs on this machine, each as a process of `run resume`, and passes their output on to stderr. */
#pragma once

#include "runner/sweep/queue.h"

enum { CAIRN_MAX_PARALLEL = 512 };

typedef struct {
    int parallel;
    bool fail_fast; /* after a failure, stop the others and start no more */
} cairn_pool_options;

typedef struct {
    int failed;
    int cut_short; /* stopped or killed by a signal, or never started */
} cairn_pool_result;

/* A job that fails is no error here. On a signal to this process (signals.h), every job saves and stops. */
bool cairn_pool_run(const cairn_sweep *sweep, const cairn_queue *queue, cairn_pool_options options,
                    cairn_pool_result *result, cairn_error *error);
