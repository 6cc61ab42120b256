/* Runs the real program, as a user does, in the test's folder. */
#pragma once

#include "tests/support/test.h"

#include <cJSON.h>
#include <sys/types.h>

/* The whole of RAFT-Stereo's training step, at a size that takes a moment. */
#define TINY_MODEL                                                                                                     \
    "model.train_iters=1 model.valid_iters=1 model.hidden_dims=[16,16,16] model.shared_backbone=true "                 \
    "model.n_downsample=3 model.n_gru_layers=1 model.corr_levels=2 model.base_width=8 "
#define TINY TINY_MODEL "dataset.crop=[32,32] dataset.max_disparity=4 dataset.val_samples=2 trainer.log_every=1 "

typedef struct {
    int status; /* the exit status, or minus the signal that killed it */
    const char *out, *err;
} cli_result;

/* The arguments are the words of the formatted line; no shell sees them. */
cli_result cli_run(cairn_test *test, const char *format, ...) CAIRN_PRINTF(2, 3);

/* Ends the test unless the exit status is 0. */
cli_result cli_ok(cairn_test *test, const char *format, ...) CAIRN_PRINTF(2, 3);

/* Expects exit status 2, nothing on stdout, and `part` in the error. */
void cli_refused(cairn_test *test, const char *part, const char *format, ...) CAIRN_PRINTF(3, 4);

typedef struct {
    const char *folder;    /* the working directory, under the test's folder */
    const char *out, *err; /* files for stdout and stderr, in place of capturing them */
    pid_t pid;
    const char *capture;
} cli_process;

/* Starts it without waiting. Set only the first three fields, if any. */
void cli_start(cairn_test *test, cli_process *process, const char *format, ...) CAIRN_PRINTF(3, 4);
cli_result cli_finish(cairn_test *test, const cli_process *process);

/* Ends the test if the process has ended, saying that it did so before `until`. */
void cli_expect_running(cairn_test *test, const cli_process *process, const char *until);

/* Waits until a file in the test's folder holds `part`. The test ends if the process does first. */
void cli_await(cairn_test *test, const cli_process *process, const char *name, const char *part);

bool cli_exists(cairn_test *test, const char *name);
const char *cli_read(cairn_test *test, const char *name);

/* The number at a dotted path, "best.step", in the JSON object that `text` starts with; NaN if there is none. */
double cli_number(const char *text, const char *path);

/* The lines of a logdir's metrics.jsonl as "train:1 train:2 val:2 ". */
const char *cli_metric_steps(cairn_test *test, const char *logdir);

const char *cli_metrics_without_times(cairn_test *test, const char *logdir);

/* A number in the training line of that step. */
double cli_metric(cairn_test *test, const char *logdir, int step, const char *name);

/* That number of the first step in the run NAME#`number`, over the one in NAME#0. */
double cli_ratio_to_first_run(cairn_test *test, const char *name, int number, const char *metric);

/* Expects that NAME#0 and NAME#1 have the same metrics, and the same model in their checkpoints of that step. */
void cli_expect_same_runs(cairn_test *test, const char *name, int step);

/* Trains NAME#0 for three steps, and NAME#1 with a stop and a resume on the way, and expects the same of both. */
void cli_expect_exact_resume(cairn_test *test, const char *name, const char *overrides);

/* Writes two 32x32 pairs for dataset=hdf5, with one disparity everywhere. `valid` is each one's mask. */
void cli_write_pairs(cairn_test *test, const char *name, float disparity, const bool valid[2]);
void cli_write_one_pair(cairn_test *test, const char *name);

/* Whether two checkpoints hold the same bits in every tensor of a group. */
bool cli_same_tensors(cairn_test *test, const char *first, const char *second, const char *group);
