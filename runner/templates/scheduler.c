/* A learning-rate schedule for Cairn: a power of the share of the run that is left. */
#include <cairn.h>

#include <math.h>

typedef struct {
    cairn_warmup warmup; /* first, since Cairn applies it */
    double power;
} scheduler_config;

static const cairn_option options[] = {
    CAIRN_FLOAT(scheduler_config, power, 1, 0, 100, "1 falls in a straight line"),
    CAIRN_WARMUP_OPTIONS(0),
    {0},
};

/* It depends on its arguments alone, so there is no state to save. The first step has `taken` 0. */
static double rate(const cairn_schedule *schedule, int64_t taken) {
    const scheduler_config *scheduler = schedule->config;
    double left = fmax(1 - (double)taken / (double)schedule->steps, 0);
    return schedule->peak * pow(left, scheduler->power);
}

static const cairn_scheduler scheduler = {
    .component = {.name = "@NAME@",
                  .summary = "Falls from the peak to zero along a power",
                  .options = options,
                  .config_size = sizeof(scheduler_config)},
    .rate = rate,
};

CAIRN_PLUGIN(.schedulers = {&scheduler});
