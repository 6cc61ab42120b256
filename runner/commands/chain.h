/* The earlier runs that the options of `run predict` name. */
#pragma once

#include "runner/commands/job.h"
#include "tasks/chain.h"

/* Opens the job's inputs, or else its validation samples, as the last model of the chain gets them. Each rank runs the
 * earlier models on all of them, one model at a time. `out` is checked first, since that can take long. */
cairn_source *cairn_job_open_chained(cairn_job *job, const char *out, cairn_error *error);
