#include "optim/rates.h"

typedef struct {
    cairn_warmup warmup;
    int step_size, delay;
    double gamma;
    cairn_interval interval;
} step_config;

static double step_rate(const cairn_schedule *schedule, int64_t taken) {
    const step_config *step = schedule->config;
    int64_t counted = cairn_intervals_taken(schedule, step->interval, taken) - step->delay;
    int64_t drops = counted > 0 ? counted / step->step_size : 0;
    return schedule->peak * pow(step->gamma, (double)drops);
}

static bool step_counts_epochs(const void *config) {
    return ((const step_config *)config)->interval == CAIRN_EACH_EPOCH;
}

static const cairn_option options[] = {
    CAIRN_INT(step_config, step_size, 1000, 1, 1e9, "steps or epochs between drops"),
    CAIRN_FLOAT(step_config, gamma, 0.1, 0, 1, "each drop multiplies the rate by this"),
    CAIRN_INT(step_config, delay, 0, 0, 1e9, "steps or epochs by which every drop comes later"),
    CAIRN_ENUM(step_config, interval, CAIRN_EACH_STEP, cairn_interval_names, "what step_size and delay count"),
    CAIRN_WARMUP_OPTIONS(0),
    {0},
};

const cairn_scheduler cairn_scheduler_step = {
    .component = {.name = "step",
                  .summary = "Drops at equal distances, as StepLR",
                  .options = options,
                  .config_size = sizeof(step_config)},
    .rate = step_rate,
    .counts_epochs = step_counts_epochs,
};
