/* `run predict` can chain runs: the models of earlier ones, which its options name, prepare the samples of the last. */
#pragma once

#include "tasks/source.h"

/* An option of `run predict` that names another run, and the task that that run's model must have. */
typedef struct {
    const char *name;
    const struct cairn_task *task;
} cairn_run_option;

/* Gets one sample's outputs, which are valid during the call. */
typedef bool cairn_output_taker(void *context, int64_t index, const cairn_fields *outputs, cairn_error *error);

/* A run's trained model. */
typedef struct cairn_link cairn_link;
struct cairn_link {
    const char *title; /* for messages: "predict.coarse=logs/coarse#0" */
    cairn_classes classes;

    /* Whether the model can predict from a sample with these fields. It reads no data. */
    bool (*accepts)(const cairn_link *link, cairn_fields sample);

    /* Runs the model on each sample, in order. Call it once at most, and not for the chain's last link. */
    bool (*predict)(cairn_link *link, const cairn_source *source, cairn_output_taker *take, void *context,
                    cairn_error *error);
};

typedef struct cairn_chain {
    const void *options;  /* the task's, for `run predict` */
    cairn_link **earlier; /* for each of the task's `run_options`; NULL where the option is not set */
    const cairn_link *last;
} cairn_chain;
