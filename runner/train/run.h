/* A training run in a logdir. Its stages have a file each: run.c prepares, begins and ends it, resume.c takes one up
 * again, loop.c trains, save.c writes checkpoints, and announce.c tells the user. All that is rank 0's part; follow.c
 * has the others'. */
#pragma once

#include "runner/logdir/events.h"
#include "runner/logdir/log.h"
#include "runner/logdir/summary.h"
#include "runner/train/step.h"

typedef struct cairn_save cairn_save;

/* Start it as {.experiment = ...}, and close it whether or not a call succeeded. */
typedef struct {
    cairn_experiment *experiment;
    cairn_source *train_set;
    cairn_source_list val_sets;    /* none if validation is off */
    const cairn_source *monitored; /* the one that picks best.h5 */
    cairn_learner learner;
    cairn_stepper stepper;
    cairn_progress progress;

    const char *logdir, *config_text;
    cairn_lock *lock;
    cairn_log log;
    cairn_metrics_file metrics;
    cairn_events events;
    cJSON *summary;
    cairn_names notes; /* lines that wait for the log to open */

    int validated;       /* how many of the validation sets have their line for progress.step */
    bool saved;          /* whether progress.step has its file in checkpoints/ */
    double clock;        /* when progress.seconds was brought up to date */
    double step_seconds; /* a moving average, for the time left */

    struct {
        cairn_save *current;  /* the one in the background, or NULL */
        bool owes_best;       /* whether progress.step is the best, and best.h5 is not on its way yet */
        bool owes_checkpoint; /* one fell due in a streak of steps that are not finite */
        bool failed;
        double last_time; /* of the last checkpoint */
    } saving;
} cairn_run;

/* Trains in a new logdir. All that can be refused is refused before the logdir is made. */
bool cairn_run_train(cairn_run *run, cairn_error *error);

/* Continues the run in `logdir`. The experiment is its saved config, with the command line's overrides. */
bool cairn_run_resume(cairn_run *run, const char *logdir, cairn_error *error);

/* With the same experiment: takes the step trainer.stop_after again, and prints what came of it. */
bool cairn_run_replay(cairn_run *run, const char *logdir, cairn_error *error);

/* The newest run in its place that has the experiment's config, or NULL. */
bool cairn_run_find_alike(const cairn_experiment *experiment, const char **logdir, cairn_error *error);

void cairn_run_close(cairn_run *run);

/* The text of overrides.yaml. */
const char *cairn_overrides_yaml(cairn_arena *arena, cairn_names arguments, cairn_error *error);

/* The stages */

/* For a run whose summary has been read: the recorded threads, unless there is a reason for others. */
int cairn_run_threads_to_go_on(const cairn_run *run);

/* Opens the data and makes the network and the optimizer. It writes nothing. On rank 0, this and cairn_run_begin order
 * the other ranks to do the same. */
bool cairn_run_prepare(cairn_run *run, int threads, cairn_error *error);

/* Loads trainer.loadckpt, if it is set, and the model's pretrained modules. */
bool cairn_run_load_weights(cairn_run *run, cairn_error *error);

/* With the weights and the progress known: shares them, and starts the loader. */
bool cairn_run_begin(cairn_run *run, cairn_error *error);

/* With the logdir locked and the progress known: writes the run's files, trains, and records how it ended. */
bool cairn_run_go(cairn_run *run, cairn_error *error);

/* Has all ranks take the step after progress.step, and diagnose it if it made no update. It leaves progress.step. */
bool cairn_run_step(cairn_run *run, cairn_train_metrics *metrics, cairn_diagnosis *diagnosis, cairn_arena *arena,
                    cairn_error *error);

/* Trains until the last step, trainer.stop_after or a signal, and saves. */
bool cairn_run_loop(cairn_run *run, cairn_error *error);

/* Whether nothing is left to do. */
bool cairn_run_is_complete(const cairn_run *run);

void cairn_announce_start(const cairn_run *run);
void cairn_announce_step(const cairn_run *run, const cairn_train_metrics *metrics, bool logged);
void cairn_announce_end(const cairn_run *run, cairn_run_state state);
