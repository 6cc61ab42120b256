#include "optim/optimizer.h"

#include <assert.h>
#include <sys/param.h>

extern const cairn_optimizer_kind cairn_optimizer_adamw, cairn_optimizer_adam, cairn_optimizer_sgd;

const cairn_registry cairn_optimizers = {
    .group = "optimizer",
    .members =
        (const cairn_component *const[]){
            &cairn_optimizer_adamw.component,
            &cairn_optimizer_adam.component,
            &cairn_optimizer_sgd.component,
            NULL,
        },
};

double cairn_optimizer_peak_lr(const void *config) {
    return *(const double *)config;
}

int cairn_optimizer_slot_count(const cairn_optimizer_kind *kind, const void *config) {
    const char *names[CAIRN_MAX_SLOTS];
    return kind->name_slots(config, names);
}

cairn_optimizer *cairn_optimizer_create(const cairn_optimizer_kind *kind, const void *config, cairn_params *params,
                                        cairn_error *error) {
    cairn_optimizer *optimizer = CAIRN_NEW(&params->arena, cairn_optimizer, 1);
    *optimizer = (cairn_optimizer){.kind = kind, .config = config, .params = params};
    optimizer->slot_count = kind->name_slots(config, optimizer->slot_names);
    for (int i = 0; i < optimizer->slot_count; i++) {
        optimizer->slots[i] = cairn_params_buffer(params, error);
        if (!optimizer->slots[i])
            return NULL;
    }
    return optimizer;
}

/* Done at every step, which takes microseconds, so that it follows whichever plan made the gradients. */
static void cut_into_blocks(cairn_optimizer *optimizer) {
    cairn_params *params = optimizer->params;
    optimizer->blocks.count = 0;
    for (int i = 0; i < params->entries.count; i++) {
        const cairn_param *param = params->entries.at[i];
        for (int64_t done = 0; param->trained && done < param->count; done += CAIRN_BLOCK_FLOATS) {
            cairn_block block = {.offset = param->offset + done, .count = MIN(param->count - done, CAIRN_BLOCK_FLOATS)};
            CAIRN_PUSH(&params->arena, &optimizer->blocks, block);
        }
    }
}

/* The 1e-6 is that of PyTorch's clip_grad_norm_. */
static double clipping_factor(double norm, double max_norm) {
    return max_norm > 0 ? fmin(1, max_norm / (norm + 1e-6)) : 1;
}

double cairn_optimizer_step(cairn_optimizer *optimizer, cairn_step step) {
    const cairn_params *params = optimizer->params;
    assert(params->values && params->gradients);
    cut_into_blocks(optimizer);
    cairn_update buffers = {optimizer->blocks.at, optimizer->blocks.count, params->values, params->gradients,
                            optimizer->slots};
    double norm = step.gradient_scale * cairn_gradient_norm_cpu(buffers);
    if (isfinite(norm))
        optimizer->kind->update(optimizer->config, buffers, ++optimizer->updates, step.lr,
                                step.gradient_scale * clipping_factor(norm, step.max_norm));
    return norm;
}
