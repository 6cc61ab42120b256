#include "models/stopwatch.h"

#include "kernels/launch.h"

bool cairn_stopwatch_start(cairn_stopwatch *watch, cairn_params *params, cairn_error *error) {
    watch->backend = params->backend;
    if (!watch->on_device)
        watch->on_device = cairn_params_reserve(params, CAIRN_DEVICE_MEMORY, sizeof(cairn_laps), error);
    if (!watch->on_host)
        watch->on_host = cairn_params_reserve(params, CAIRN_PINNED_MEMORY, sizeof(cairn_laps), error);
    if (!watch->on_device || !watch->on_host)
        return false;
    cairn_stopwatch_lap(watch, CAIRN_PHASES);
    return true;
}

void cairn_stopwatch_lap(const cairn_stopwatch *watch, cairn_phase phase) {
    CAIRN_LAUNCH(watch->backend, lap, 1, 1, {watch->on_device, phase});
}

void cairn_stopwatch_stop(const cairn_stopwatch *watch, cairn_phase phase) {
    cairn_stopwatch_lap(watch, phase);
    watch->backend->copy(watch->backend, watch->on_host, watch->on_device, sizeof(cairn_laps));
}

double cairn_stopwatch_seconds(const cairn_stopwatch *watch, cairn_phase phase) {
    return 1e-9 * (double)watch->on_host->spent[phase];
}
