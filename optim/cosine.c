#include "optim/rates.h"

typedef struct {
    cairn_warmup warmup;
    double eta_min;
} cosine_config;

static double cosine_rate(const cairn_schedule *schedule, int64_t taken) {
    const cosine_config *cosine = schedule->config;
    double progress = taken < schedule->steps ? (double)taken / (double)schedule->steps : 1;
    return cairn_cosine_between(schedule->peak, cosine->eta_min, progress);
}

static const cairn_option options[] = {
    CAIRN_FLOAT(cosine_config, eta_min, 0, 0, 1e6, "the rate that the run ends at"),
    CAIRN_WARMUP_OPTIONS(0),
    {0},
};

const cairn_scheduler cairn_scheduler_cosine = {
    .component = {.name = "cosine",
                  .summary = "Half a cosine wave over the run, as CosineAnnealingLR",
                  .options = options,
                  .config_size = sizeof(cosine_config)},
    .rate = cosine_rate,
};
