#include "optim/rates.h"

typedef struct {
    cairn_warmup warmup;
    cairn_ints milestones;
    double gamma;
    cairn_interval interval;
} multistep_config;

static double multistep_rate(const cairn_schedule *schedule, int64_t taken) {
    const multistep_config *multistep = schedule->config;
    int64_t now = cairn_intervals_taken(schedule, multistep->interval, taken);
    int drops = 0;
    for (int i = 0; i < multistep->milestones.count; i++)
        drops += multistep->milestones.at[i] <= now;
    return schedule->peak * pow(multistep->gamma, drops);
}

static bool multistep_counts_epochs(const void *config) {
    return ((const multistep_config *)config)->interval == CAIRN_EACH_EPOCH;
}

static const cairn_option options[] = {
    CAIRN_INT_LIST(multistep_config, milestones, 0, 1e9, "the rate drops after each of these steps or epochs"),
    CAIRN_FLOAT(multistep_config, gamma, 0.1, 0, 1e3, "each drop multiplies the rate by this"),
    CAIRN_ENUM(multistep_config, interval, CAIRN_EACH_STEP, cairn_interval_names, "what milestones count"),
    CAIRN_WARMUP_OPTIONS(0),
    {0},
};

const cairn_scheduler cairn_scheduler_multistep = {
    .component = {.name = "multistep",
                  .summary = "Drops at chosen points, as MultiStepLR",
                  .options = options,
                  .config_size = sizeof(multistep_config)},
    .rate = multistep_rate,
    .counts_epochs = multistep_counts_epochs,
};
