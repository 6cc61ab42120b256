/* From one process to the ranks of a job. */
#pragma once

#include "runner/commands/job.h"

/* Composes the job's config, on the saved one if there is one. */
bool cairn_job_compose(const cairn_job *job, cairn_composition *composition, cairn_error *error);

/* Starts or joins the ranks of a job that is bound from `composition`, if it has more than one. They then all have
 * rank 0's experiment, with their group in it. */
bool cairn_job_join(cairn_job *job, cairn_composition *composition, cairn_error *error);

/* A sweep starts its jobs itself, and a launcher would run one sweep for each rank. */
bool cairn_refuse_launcher(cairn_arena *arena, cairn_error *error);
