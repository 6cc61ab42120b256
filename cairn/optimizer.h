/* An optimizer describes how one weight changes by recording it. The engine runs that for each trained weight. */
#pragma once

#include "cairn/ops.h"
#include "cairn/options.h"

enum { CAIRN_MAX_SLOTS = 3 };

/* Every tensor is float32, in the weight's shape. */
typedef struct {
    cairn_graph *graph;
    const char *name;                           /* the weight's state-dict key */
    nn_tensor *weight, *slots[CAIRN_MAX_SLOTS]; /* replace each with its new value; slots start as zeros */
    nn_tensor *gradient;                        /* of the whole batch's loss, clipped */
    nn_tensor *lr, *number;                     /* this step's rate, and the number of this update, from 1 */
} nn_update;

typedef struct cairn_update cairn_update;

/* An entry of the `optimizer` config group. Its config begins with `double lr`. */
typedef struct {
    cairn_component component;
    /* Names the state that this config needs, as checkpoints store it, and returns the number of names. A plug-in
     * without state may leave it out. */
    int (*name_slots)(const void *config, const char *names[CAIRN_MAX_SLOTS]);
    void (*record)(nn_update *update, const void *config);
    /* For Cairn's own optimizers, in place of `record`: queues one loop over all weights. */
    void (*update)(const void *config, const cairn_update *update);
} cairn_optimizer_kind;
