/* A training step from the loader to the update, which all ranks take together. */
#pragma once

#include "runner/train/damaged.h"

/* Start it as {.learner = ..., .loader = ..., .progress = ..., .log = ...}. */
typedef struct {
    cairn_learner *learner;
    cairn_loader *loader;
    cairn_progress *progress; /* where damaged samples are counted, */
    const cairn_log *log;     /* and named */
    const cairn_batch *batch; /* this rank's, of the last step */
    bool torn;                /* a step failed half way: the weights are in doubt, and the ranks out of step */
} cairn_stepper;

/* Takes step number `step`, from 1. Afterwards every rank has noted a signal that any of them got. */
bool cairn_take_step(cairn_stepper *stepper, int64_t step, cairn_train_metrics *metrics, cairn_error *error);

typedef struct {
    const char *samples; /* the batch's names or, if it is known, those of the micro-batch at fault */
    const char *tensor;  /* the first that is not finite; NULL if there is none */
} cairn_diagnosis;

/* Tells rank 0 about the last step. If that was not finite, it is taken again to find the cause. */
bool cairn_learner_diagnose(cairn_stepper *stepper, const cairn_train_metrics *metrics, cairn_arena *arena,
                            cairn_diagnosis *diagnosis, cairn_error *error);
