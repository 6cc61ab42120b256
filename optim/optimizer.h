/* Optimizers, with PyTorch's options and formulas. They work on a model's flat buffers, and touch only the entries that
 * are `trained` at their first step. */
#pragma once

#include "cairn/optimizer.h"
#include "core/graph/params.h"
#include "core/options.h"
#include "optim/loss_scale.h"

/* Each member is the `component` of a cairn_optimizer_kind. */
extern cairn_registry cairn_optimizers;

/* The slots, the update count and the loss scale are all the state that there is. */
typedef struct {
    const cairn_optimizer_kind *kind;
    const void *config;
    cairn_params *params;
    int64_t updates;
    cairn_loss_scale loss_scale; /* its user sets and adjusts it */
    int slot_count;
    const char *slot_names[CAIRN_MAX_SLOTS];
    float *slots[CAIRN_MAX_SLOTS];           /* flat buffers on the host. After a step, see cairn_optimizer_fetch */
    struct cairn_recorded_updates *recorded; /* of a kind that has `record` */
    cairn_update *update;                    /* NULL until the first step */
} cairn_optimizer;

typedef struct {
    double lr;
    double max_norm; /* of the loss's gradient, as in clip_grad_norm_; 0 is no clipping */
    cairn_device_loss loss;
} cairn_optimizer_step;

/* `optimizer.lr`: the peak of the schedule. */
double cairn_optimizer_peak_lr(const void *config);

/* The number of flat buffers that it would allocate. */
int cairn_optimizer_slot_count(const cairn_optimizer_kind *kind, const void *config);

/* It lives in the arena of `params`, and is freed with them. `config` must outlive it. A kind that has `record` needs
 * to know by now which weights are trained. */
cairn_optimizer *cairn_optimizer_create(const cairn_optimizer_kind *kind, const void *config, cairn_params *params,
                                        cairn_error *error);

/* Call it before freeing the parameters. Takes NULL too. */
void cairn_optimizer_release(cairn_optimizer *optimizer);

/* Queues a step on the parameters' back end: it divides, clips and updates, leaving the gradients as they are, and
 * applies the changes of tracked buffers. If the loss or the gradient's norm is not finite, neither the weights nor the
 * optimizer's state change. The result does not depend on the number of threads. Restore any state before the first
 * step. */
bool cairn_optimizer_start(cairn_optimizer *optimizer, cairn_optimizer_step step, cairn_error *error);

/* Once the back end has been waited for: returns the norm before clipping, which is not finite for a skipped step. */
double cairn_optimizer_finish(cairn_optimizer *optimizer);

/* Brings the weights and the slots on the host up to date. */
bool cairn_optimizer_fetch(const cairn_optimizer *optimizer, cairn_error *error);
