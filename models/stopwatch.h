/* Where a training step's time goes, by the device's own clock. Every call but the last only queues work. */
#pragma once

#include "core/graph/params.h"
#include "kernels/math/lap.h"

/* Start it as {0}. Its memory belongs to the parameters. */
typedef struct {
    cairn_backend *backend;
    cairn_laps *on_device, *on_host;
} cairn_stopwatch;

bool cairn_stopwatch_start(cairn_stopwatch *watch, cairn_params *params, cairn_error *error);

/* The work since the last lap was of this phase. Laps of one phase add up. */
void cairn_stopwatch_lap(const cairn_stopwatch *watch, cairn_phase phase);

/* The last lap. Once the back end has been waited for, the times can be read. */
void cairn_stopwatch_stop(const cairn_stopwatch *watch, cairn_phase phase);
double cairn_stopwatch_seconds(const cairn_stopwatch *watch, cairn_phase phase);
