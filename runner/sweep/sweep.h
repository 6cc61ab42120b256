/* A sweep on disk. One file, sweep.json, holds the resolved config of every job, so a sweep exists whole or not at all.
 * The jobs' logdirs are made from it, and each job's state is that of its own logdir. */
#pragma once

#include "runner/config/node.h"
#include "runner/logdir/claim.h"

typedef struct {
    const char *subdir;
    cairn_names swept;              /* "optimizer.lr=0.0001", "scheduler=cosine" */
    const char *config, *overrides; /* YAML */
    int stop_after;                 /* trainer.stop_after, or 0; as with a run, it is not saved */
} cairn_sweep_job;

/* Start it as {.arena = ...}, and close it whether or not a call succeeded. */
typedef struct {
    cairn_arena *arena;
    const char *folder;
    cairn_lock *lock;
    /* For the jobs that leave trainer.threads at 0. It is fixed at the launch, since a job's bits depend on it. */
    int threads;
    CAIRN_LIST(cairn_sweep_job) jobs;
} cairn_sweep;

/* Makes the folder, locked, with sweep.json and one more file in it. */
bool cairn_sweep_freeze(cairn_sweep *sweep, const cairn_place *place, cairn_first_file also, cairn_error *error);

bool cairn_sweep_read(cairn_sweep *sweep, const char *folder, cairn_error *error);

/* If a sweep in the place has the same jobs, takes the folder, subdirs and threads of the newest such. */
bool cairn_sweep_find_alike(cairn_sweep *sweep, const cairn_place *place, cairn_error *error);

void cairn_sweep_close(cairn_sweep *sweep);

const char *cairn_sweep_logdir(cairn_arena *arena, const cairn_sweep *sweep, int job);

/* Its swept values on one line. */
const char *cairn_sweep_label(cairn_arena *arena, const cairn_sweep *sweep, int job);

/* Rising numbers as "0-3,7". */
const char *cairn_job_ranges(cairn_arena *arena, const int *numbers, int count);

/* The config that a job has now: its logdir's, or the frozen one if it has no logdir. */
cairn_config *cairn_sweep_config(cairn_arena *arena, const cairn_sweep *sweep, int job, cairn_error *error);

/* Makes the job's logdir, if it has none. */
bool cairn_sweep_lay_out(const cairn_sweep *sweep, int job, cairn_error *error);

/* Refuses subdirs that leave the sweep's folder, or in which two jobs or a job and the sweep's own files would mix. */
bool cairn_sweep_check_subdirs(const cairn_sweep *sweep, cairn_error *error);
