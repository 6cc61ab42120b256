#include "optim/rates.h"

typedef enum { COSINE, LINEAR } anneal_kind;
static const char *const anneal_names[] = {"cos", "linear", NULL};

typedef struct {
    cairn_warmup warmup;
    double pct_start;
    anneal_kind anneal_strategy;
    double div_factor, final_div_factor;
    int extra_steps;
} onecycle_config;

static double anneal(anneal_kind kind, double from, double to, double progress) {
    return kind == LINEAR ? from + (to - from) * progress : cairn_cosine_between(from, to, progress);
}

static double onecycle_rate(const cairn_schedule *schedule, int64_t taken) {
    const onecycle_config *cycle = schedule->config;
    double total = (double)(schedule->steps + cycle->extra_steps), start = schedule->peak / cycle->div_factor;
    double top = cycle->pct_start * total - 1, last = total - 1, t = fmin((double)taken, last);
    if (t == top) /* also covers a phase of no length, where PyTorch divides by zero */
        return schedule->peak;
    if (t < top)
        return anneal(cycle->anneal_strategy, start, schedule->peak, t / top);
    return anneal(cycle->anneal_strategy, schedule->peak, start / cycle->final_div_factor, (t - top) / (last - top));
}

static const cairn_option options[] = {
    CAIRN_FLOAT(onecycle_config, pct_start, 0.3, 0, 1, "share of the cycle in which the rate rises"),
    CAIRN_ENUM(onecycle_config, anneal_strategy, COSINE, anneal_names, "shape of the rise and the fall"),
    CAIRN_FLOAT(onecycle_config, div_factor, 25, 1e-12, 1e12, "the first rate is optimizer.lr over this"),
    CAIRN_FLOAT(onecycle_config, final_div_factor, 1e4, 1e-12, 1e12, "the last rate is the first over this"),
    CAIRN_INT(onecycle_config, extra_steps, 0, 0, 1e9, "steps by which the cycle outlasts the run"),
    CAIRN_WARMUP_OPTIONS(0),
    {0},
};

const cairn_scheduler cairn_scheduler_onecycle = {
    .component = {.name = "onecycle",
                  .summary = "One rise and one fall, as OneCycleLR",
                  .options = options,
                  .config_size = sizeof(onecycle_config)},
    .rate = onecycle_rate,
};
