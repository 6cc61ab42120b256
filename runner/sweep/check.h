/* What `run train` refuses once a config is bound: the data, the model's plan and memory, and the starting weights.
 * What jobs have in common is checked once. Nothing is written, and no GPU is opened. */
#pragma once

#include "runner/experiment/experiment.h"

/* Of each of those three. A check can take a good part of a second. */
enum { CAIRN_MAX_CHECKS = 64 };

/* Start it as {.arena = ...}, with `elsewhere` and `threads` if they apply. */
typedef struct {
    cairn_arena *arena;
    bool elsewhere; /* the jobs will run on other machines, so this one's memory and GPUs do not count */
    int threads;    /* of a job that leaves trainer.threads at 0 */
    cairn_config *verdicts[3];
    int unchecked; /* jobs with a part past the limit, which they will check as they start */
    double peak;   /* the most memory that a job on this machine's CPU will take */
} cairn_checker;

bool cairn_check_job(cairn_checker *checker, cairn_experiment *experiment, cairn_error *error);
