/* A sweep as a Slurm job array. Each task runs `run resume SWEEP --only JOB`, so a task that is requeued continues its
 * job. slurm_script.c writes the script, and slurm.c submits it. */
#pragma once

#include "runner/sweep/launcher.h"
#include "runner/sweep/queue.h"

/* The threads that a task is given; 0 if the settings do not say. */
int cairn_slurm_threads(const cairn_launcher *launcher);

/* Refuses settings that cannot become options of sbatch, and warns of those that do nothing. */
bool cairn_slurm_check(cairn_arena *arena, cairn_launcher *launcher, cairn_error *error);

const char *cairn_slurm_script(const cairn_sweep *sweep, const cairn_queue *queue, const cairn_launcher *launcher,
                               bool retry_failed, cairn_error *error);

/* Takes out of the queue the jobs that an earlier submission still has waiting or running, and counts them. */
bool cairn_slurm_drop_submitted(const cairn_sweep *sweep, cairn_queue *queue, int *dropped, cairn_error *error);

/* Returns the array's number. */
const char *cairn_slurm_submit(const cairn_sweep *sweep, const char *script, cairn_error *error);
