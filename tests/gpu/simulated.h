/* For tests that run the program on the simulated GPU. */
#pragma once

#include "tests/support/cli.h"

#include <stdlib.h>

/* Later runs find the simulator, with `value` for one of its variables and the defaults for the rest. */
static inline void simulate_with(const char *variable, const char *value) {
    static const char *last;
    if (last)
        unsetenv(last);
    unsetenv("CUDA_VISIBLE_DEVICES");
    setenv("LD_LIBRARY_PATH", CAIRN_TEST_SIMULATOR, 1);
    setenv(last = variable, value, 1);
}

static inline void simulate(void) {
    simulate_with("CAIRN_SIM_SEED", "0");
}
