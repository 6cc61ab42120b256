/* An experiment's network with its weights and, for training, its optimizer. */
#pragma once

#include "runner/experiment/experiment.h"
#include "runner/experiment/needs.h"
#include "runner/logdir/metrics.h"

#include <semaphore.h>

/* Start it as {.experiment = ...}, and free it whether or not a call succeeded. */
typedef struct {
    const cairn_experiment *experiment;
    cairn_data_needs needs; /* optional: for the memory that it plans */
    bool loads_all;         /* optional: a strict load will follow, so no weight need be drawn */
    bool loads_nothing;     /* optional: no result is kept, so even pretrained modules may have random weights */

    cairn_backend *backend;
    cairn_network *network;
    cairn_params *params;
    cairn_optimizer *optimizer;
    cairn_portion portion;
    cairn_fields batch_shapes;   /* of the largest micro-batch, */
    cairn_network_cost cost;     /* and its cost */
    cairn_network_cost val_cost; /* of the largest validation batch in `needs` */
    sem_t *saving; /* or NULL. Until it is posted, a save is reading the host's weights and optimizer state */
} cairn_learner;

/* This rank's portion in micro-batches of that size; see cairn_portion_of. */
cairn_portion cairn_learner_portion(const cairn_learner *learner, int micro);

/* Freezes what trainer.freeze names and plans the training step. It allocates no tensor. */
bool cairn_learner_plan(cairn_learner *learner, cairn_error *error);

/* Each draws the initial weights from the seed. Call cairn_cpu_start first. */
bool cairn_learner_for_training(cairn_learner *learner, cairn_error *error);
bool cairn_learner_for_prediction(cairn_learner *learner, cairn_error *error);

/* Loads weights by name, from `path` unless it is NULL, and the pretrained modules that it lacks from their own files.
 * Returns the lines that tell the user what was loaded, which may be none. */
const char *cairn_learner_load(cairn_learner *learner, const char *path, bool strict, cairn_error *error);

/* The same from trainer.loadckpt, less trainer.reinit, to start training. It refuses to leave random what the model
 * itself freezes. */
const char *cairn_learner_load_start(cairn_learner *learner, cairn_error *error);

/* The number of floats that training changes. */
int64_t cairn_learner_trained_count(const cairn_learner *learner);

/* This rank's training batches, from the one after `steps_done` steps. */
cairn_loader *cairn_learner_loader(const cairn_learner *learner, const cairn_source *source, int64_t steps_done,
                                   cairn_error *error);

/* Training step number `step`, from 1. The first half queues all its work; the second waits for it, and fills all of
 * `metrics` but the host's times and the memory. */
bool cairn_learner_start_step(cairn_learner *learner, const cairn_fields *batch, int64_t step, cairn_error *error);
bool cairn_learner_finish_step(cairn_learner *learner, int64_t step, cairn_train_metrics *metrics, cairn_error *error);

/* So far: the process's resident memory or, on a GPU, what Cairn allocated there, which is also what PyTorch counts. */
double cairn_learner_peak_bytes(const cairn_learner *learner);

void cairn_learner_free(cairn_learner *learner);
