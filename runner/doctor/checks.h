/* The checks of `run doctor` that hold a back end's kernels to the CPU's. Each notes what differs or cannot run. */
#pragma once

#include "core/dtype.h"
#include "core/graph/backend.h"
#include "runner/doctor/findings.h"

/* Every op, with convolutions in `format`; `tf32` is as the back end was opened. */
void cairn_check_ops(cairn_backend *backend, cairn_dtype format, bool tf32, cairn_findings *findings);

void cairn_check_optimizers(cairn_backend *backend, cairn_findings *findings);
