#include "optim/adam.h"

#include "optim/update.h"

bool cairn_adam_check(const void *config, cairn_error *error) {
    const double *betas = ((const cairn_adam_config *)config)->betas.at;
    if (betas[0] >= 1 || betas[1] >= 1)
        return cairn_refuse(error, "optimizer.betas is [%g,%g], but both must be below 1", betas[0], betas[1]);
    return true;
}

int cairn_adam_name_slots(const void *config, const char *names[CAIRN_MAX_SLOTS]) {
    names[0] = "exp_avg";
    names[1] = "exp_avg_sq";
    names[2] = "max_exp_avg_sq";
    return ((const cairn_adam_config *)config)->amsgrad ? 3 : 2;
}

void cairn_adam_update(const cairn_adam_config *adam, const cairn_update *update, double l2, double shrink) {
    double beta1 = adam->betas.at[0], beta2 = adam->betas.at[1];
    cairn_adam_args args = {
        .buffers = update->buffers,
        .l2 = (float)l2,
        .shrink = (float)shrink,
        .one_minus_beta1 = (float)(1 - beta1),
        .beta2 = (float)beta2,
        .one_minus_beta2 = (float)(1 - beta2),
        .step_size = (float)(update->lr / (1 - pow(beta1, (double)update->number))),
        .root_correction = (float)(1 / sqrt(1 - pow(beta2, (double)update->number))),
        .eps = (float)adam->eps,
    };
    CAIRN_LAUNCH(update->backend, adam, update->spans, CAIRN_SPAN_FLOATS, args);
}

static void adam_update(const void *config, const cairn_update *update) {
    const cairn_adam_config *adam = config;
    cairn_adam_update(adam, update, adam->weight_decay, 1);
}

static const cairn_option options[] = {
    CAIRN_ADAM_OPTIONS,
    CAIRN_FLOAT(cairn_adam_config, weight_decay, 0, 0, 1e6, "L2 penalty, added to the gradient"),
    {0},
};

const cairn_optimizer_kind cairn_optimizer_adam = {
    .component = {.name = "adam",
                  .summary = "Adam, as torch.optim.Adam",
                  .options = options,
                  .config_size = sizeof(cairn_adam_config),
                  .check = cairn_adam_check},
    .name_slots = cairn_adam_name_slots,
    .update = adam_update,
};
