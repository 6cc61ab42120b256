/* From a command line to an experiment: what the commands that run a model share. */
#pragma once

#include "runner/commands/command.h"
#include "runner/experiment/learner.h"
#include "runner/logdir/checkpoint.h"

/* Rows for the flag table of such a command. */
#define CAIRN_JOB_FLAGS CAIRN_CONFIG_FLAGS

/* Start it as {.call = call}. */
typedef struct {
    cairn_call *call;
    cairn_names overrides, paths;
    const char *logdir, *checkpoint; /* the run that the job starts from, if any */
    const cairn_config *saved;       /* its config */
    cairn_classes classes;           /* of its checkpoint */
    bool takes_run;                  /* the command uses weights as they are */
    int64_t step;                    /* of its checkpoint, or the one to replay */
    cairn_checkpoint source; /* held open until cairn_job_run returns, since a live run may replace or prune it */
    cairn_experiment experiment;
} cairn_job;

typedef bool cairn_job_action(cairn_job *job, cairn_error *error);

/* Sorts the words into overrides and at most `max_paths` paths. A word that names a file or a folder is a path, even
 * with = in it. */
bool cairn_job_sort_words(cairn_job *job, int max_paths, cairn_error *error);

/* If the first path is a RUN, a logdir or a file of weights, takes it from the paths and reads its config, if it
 * has one. Any other path is refused, unless the command `takes_inputs`. */
bool cairn_job_take_run(cairn_job *job, bool takes_inputs, cairn_error *error);

/* Composes the config, on the saved one if there is one. With --cfg it prints it; otherwise it binds it, starts or
 * joins its ranks, and acts on each. Only rank 0 has a standard output then. */
bool cairn_job_run(cairn_job *job, cairn_job_action *action, cairn_error *error);

/* The same for an action that needs no ranks, whatever dist.nproc says. */
bool cairn_job_run_alone(cairn_job *job, cairn_job_action *action, cairn_error *error);

/* Makes a learner that predicts on `sets` with RUN's weights, or else with trainer.loadckpt, and says which. */
bool cairn_job_predictor(cairn_job *job, cairn_source_list sets, cairn_learner *learner, cairn_error *error);

/* The part of that which loads the weights. */
bool cairn_job_load_weights(const cairn_job *job, cairn_learner *learner, cairn_error *error);

/* The file of those weights, or NULL. */
const char *cairn_job_weights(const cairn_job *job);
