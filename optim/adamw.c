#include "optim/adam.h"

#include "optim/update.h"

static void adamw_update(const void *config, const cairn_update *update) {
    const cairn_adam_config *adam = config;
    cairn_adam_update(adam, update, 0, 1 - update->lr * adam->weight_decay);
}

static const cairn_option options[] = {
    CAIRN_ADAM_OPTIONS,
    CAIRN_FLOAT(cairn_adam_config, weight_decay, 1e-2, 0, 1e6, "each step shrinks the weights by lr times this"),
    {0},
};

const cairn_optimizer_kind cairn_optimizer_adamw = {
    .component = {.name = "adamw",
                  .summary = "Adam with decoupled weight decay, as torch.optim.AdamW",
                  .options = options,
                  .config_size = sizeof(cairn_adam_config),
                  .check = cairn_adam_check},
    .name_slots = cairn_adam_name_slots,
    .update = adamw_update,
};
