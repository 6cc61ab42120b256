/* The checks of `run doctor` that hold a back end's kernels to the CPU's. Each notes what differs or cannot run. */
#pragma once

#include "core/dtype.h"
#include "core/graph/backend.h"
#include "runner/doctor/findings.h"

/* Every op, with convolutions in `format`; `tf32` is as the back end was opened. */
void cairn_check_ops(cairn_backend *backend, cairn_dtype format, bool tf32, cairn_findings *findings);

void cairn_check_optimizers(cairn_backend *backend, cairn_findings *findings);

/* The group's collectives, and the back end's sums over it, against known results. Every rank calls it, and it joins
 * the back end to the group. After a failure the ranks cannot go on together. */
bool cairn_check_collectives(cairn_backend *backend, cairn_group *group, cairn_error *error);
