/* Where `run predict` may write: `out` is a folder, or a .h5 file. */
#pragma once

#include "runner/commands/job.h"

/* Refuses no `out` at all, one of the wrong kind, and one that is a checkpoint or the job's data. */
bool cairn_output_check(const cairn_job *job, const char *out, cairn_error *error);

/* Refuses a place where the files of the job's task could replace one that the source reads. */
bool cairn_output_spares_inputs(const cairn_job *job, const cairn_source *source, const char *out, cairn_error *error);
