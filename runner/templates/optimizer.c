/* An optimizer for Cairn: RMSprop. */
#include <cairn.h>

typedef struct {
    double lr; /* first, for the scheduler */
    double alpha, eps;
} optimizer_config;

static const cairn_option options[] = {
    CAIRN_FLOAT(optimizer_config, lr, 1e-4, 0, 1e6, "learning rate at the peak of the schedule"),
    CAIRN_FLOAT(optimizer_config, alpha, 0.99, 0, 1, "share of the mean square that a step keeps"),
    CAIRN_FLOAT(optimizer_config, eps, 1e-8, 1e-37, 1, "added to the root of the mean square"),
    {0},
};

/* The state that each weight has. Checkpoints store it under these names. */
static int name_slots(const void *config, const char *names[CAIRN_MAX_SLOTS]) {
    (void)config;
    names[0] = "square_avg";
    return 1;
}

/* Called once for each weight. Each nn_ call only adds to a graph, which then runs in every step. */
static void record(nn_update *update, const void *config) {
    const optimizer_config *optimizer = config;
    nn_tensor *kept = nn_scale(update->slots[0], (float)optimizer->alpha);
    nn_tensor *fresh = nn_scale(nn_mul(update->gradient, update->gradient), (float)(1 - optimizer->alpha));
    update->slots[0] = nn_add(kept, fresh);
    nn_tensor *root = nn_scale_shift(nn_sqrt(update->slots[0]), 1, (float)optimizer->eps);
    update->weight = nn_sub(update->weight, nn_mul(update->lr, nn_divide(update->gradient, root)));
}

static const cairn_optimizer_kind optimizer = {
    .component = {.name = "@NAME@",
                  .summary = "Divides each gradient by the root of its mean square",
                  .options = options,
                  .config_size = sizeof(optimizer_config)},
    .name_slots = name_slots,
    .record = record,
};

CAIRN_PLUGIN(.optimizers = {&optimizer});
