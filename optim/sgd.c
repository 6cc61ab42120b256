#include "optim/update.h"

typedef struct {
    double lr, momentum, dampening, weight_decay;
    bool nesterov;
} sgd_config;

static bool sgd_check(const void *config, cairn_error *error) {
    const sgd_config *sgd = config;
    if (sgd->nesterov && (sgd->momentum == 0 || sgd->dampening != 0))
        return cairn_refuse(error, "optimizer.nesterov needs optimizer.momentum above 0 and optimizer.dampening=0");
    return true;
}

static int sgd_name_slots(const void *config, const char *names[CAIRN_MAX_SLOTS]) {
    names[0] = "momentum_buffer";
    return ((const sgd_config *)config)->momentum > 0 ? 1 : 0;
}

static void sgd_update(const void *config, const cairn_update *update) {
    const sgd_config *sgd = config;
    cairn_sgd_args args = {
        .buffers = update->buffers,
        .l2 = (float)sgd->weight_decay,
        .lr = (float)update->lr,
        .momentum = (float)sgd->momentum,
        .intake = update->number == 1 ? 1 : (float)(1 - sgd->dampening),
        .nesterov = sgd->nesterov,
    };
    CAIRN_LAUNCH(update->backend, sgd, update->spans, CAIRN_SPAN_FLOATS, args);
}

static const cairn_option options[] = {
    CAIRN_FLOAT(sgd_config, lr, 1e-3, 0, 1e6, "learning rate at the peak of the schedule"),
    CAIRN_FLOAT(sgd_config, momentum, 0, 0, 1, "share of the velocity that a step keeps"),
    CAIRN_FLOAT(sgd_config, dampening, 0, 0, 1, "share of the gradient that the velocity leaves out"),
    CAIRN_FLOAT(sgd_config, weight_decay, 0, 0, 1e6, "L2 penalty, added to the gradient"),
    CAIRN_BOOL(sgd_config, nesterov, false, "look ahead along the velocity"),
    {0},
};

const cairn_optimizer_kind cairn_optimizer_sgd = {
    .component = {.name = "sgd",
                  .summary = "Gradient descent with momentum, as torch.optim.SGD",
                  .options = options,
                  .config_size = sizeof(sgd_config),
                  .check = sgd_check},
    .name_slots = sgd_name_slots,
    .update = sgd_update,
};
