/* How jobs that run side by side divide the machine. */
#pragma once

#include "core/files.h"

#include <sched.h>

/* The threads for each of `parallel` jobs: OMP_NUM_THREADS if it is set, else an equal part of the cores. */
int cairn_share_threads(int parallel);

/* A job's threads, divided among its ranks. 0, for a job that decides for itself, stays 0. */
int cairn_share_of_rank(int threads, int ranks);

int cairn_share_core_count(void);

/* Where OpenMP binds threads to cores (OMP_PROC_BIND, OMP_PLACES), all jobs would bind to the same ones, so each of the
 * `parallel` slots gets its own. NULL where it does not bind. */
const cpu_set_t *cairn_share_cores(cairn_arena *arena, int slot, int parallel);

/* What CUDA_VISIBLE_DEVICES must be for a job to see one of the `count` GPUs that this process sees. */
cairn_names cairn_share_gpus(cairn_arena *arena, int count);
