/* Optimizers, with PyTorch's options and formulas. They work on a model's flat buffers, and touch only the entries that
 * are `trained` at the time of the step. */
#pragma once

#include "core/graph/params.h"
#include "core/options.h"
#include "kernels/cpu/update.h"

enum { CAIRN_MAX_SLOTS = 3 };

/* An entry of the `optimizer` config group. Its config begins with `double lr`. */
typedef struct {
    cairn_component component;
    /* Names the state that this config needs, as PyTorch does, and returns the number of names. */
    int (*name_slots)(const void *config, const char *names[CAIRN_MAX_SLOTS]);
    /* Makes update number `number`, from 1, with the gradients times `gradient_scale`. */
    void (*update)(const void *config, cairn_update buffers, int64_t number, double lr, double gradient_scale);
} cairn_optimizer_kind;

/* Each member is the `component` of a cairn_optimizer_kind. */
extern const cairn_registry cairn_optimizers;

/* The slots and the update count are all the state that there is. */
typedef struct {
    const cairn_optimizer_kind *kind;
    const void *config;
    cairn_params *params;
    int64_t updates;
    int slot_count;
    const char *slot_names[CAIRN_MAX_SLOTS];
    float *slots[CAIRN_MAX_SLOTS];  /* flat buffers */
    CAIRN_LIST(cairn_block) blocks; /* the trained entries, cut into pieces for the threads */
} cairn_optimizer;

typedef struct {
    double lr;
    double gradient_scale; /* 1 / count, for the gradients of a sum of `count` losses */
    double max_norm;       /* of the scaled gradients, as in clip_grad_norm_; 0 is no clipping */
} cairn_step;

/* `optimizer.lr`: the peak of the schedule. */
double cairn_optimizer_peak_lr(const void *config);

/* The number of flat buffers that it would allocate. */
int cairn_optimizer_slot_count(const cairn_optimizer_kind *kind, const void *config);

/* It lives in the arena of `params`, and is freed with them. `config` must outlive it. */
cairn_optimizer *cairn_optimizer_create(const cairn_optimizer_kind *kind, const void *config, cairn_params *params,
                                        cairn_error *error);

/* Scales, clips and updates, leaving the gradients as they are. Returns the norm of the scaled gradients before
 * clipping. If that is not finite, the step is skipped: neither the weights nor the optimizer's state change. The
 * result does not depend on the number of threads. */
double cairn_optimizer_step(cairn_optimizer *optimizer, cairn_step step);
