/* The last check of `run doctor`: whole training steps, against the CPU's. */
#pragma once

#include "core/files.h"
#include "runner/doctor/findings.h"
#include "runner/experiment/options.h"

/* A few steps of every model, twice on the device that the overrides select. */
void cairn_check_training(cairn_names overrides, cairn_precision precision, cairn_findings *findings);
