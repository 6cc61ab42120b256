/* `constant` and `warmup` are one schedule with two defaults. */
#include "optim/rates.h"

static double flat_rate(const cairn_schedule *schedule, int64_t taken) {
    (void)taken;
    return schedule->peak;
}

static const cairn_option constant_options[] = {CAIRN_WARMUP_OPTIONS(0), {0}};
static const cairn_option warmup_options[] = {CAIRN_WARMUP_OPTIONS(500), {0}};

const cairn_scheduler cairn_scheduler_constant = {
    .component = {.name = "constant",
                  .summary = "A flat rate",
                  .options = constant_options,
                  .config_size = sizeof(cairn_warmup)},
    .rate = flat_rate,
};

const cairn_scheduler cairn_scheduler_warmup = {
    .component = {.name = "warmup",
                  .summary = "A linear warm-up, then a flat rate",
                  .options = warmup_options,
                  .config_size = sizeof(cairn_warmup)},
    .rate = flat_rate,
};
