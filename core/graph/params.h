/* A model's state dict. Recording declares the entries; their values then lie in one flat float32 buffer, in PyTorch's
 * layout, and their gradients and optimizer state at the same offsets of further such buffers. */
#pragma once

#include "core/array.h"

typedef enum {
    CAIRN_WEIGHT,  /* a parameter, in PyTorch's sense */
    CAIRN_BUFFER,  /* such as running_mean */
    CAIRN_COUNTER, /* a buffer that PyTorch keeps as int64: num_batches_tracked */
} cairn_param_kind;

typedef struct {
    enum { CAIRN_INIT_CONSTANT, CAIRN_INIT_UNIFORM, CAIRN_INIT_NORMAL } kind;
    double scale; /* the value; the bound of (-scale, scale); the standard deviation */
} cairn_init;

typedef struct cairn_param {
    const char *name; /* the published state-dict key */
    cairn_shape shape;
    cairn_param_kind kind;
    cairn_init init;
    int64_t offset, count;              /* in floats; gaps between entries keep each aligned, and stay zero */
    const struct cairn_param *alias_of; /* set if this is a second name for that entry, whose offset it shares */
    bool frozen;                        /* set it before the first training plan, to leave the weight untrained */
    bool trained; /* a weight that is not frozen and that the loss depends on; never an alias. As in PyTorch, no
                     other entry has a gradient, weight decay or optimizer state. A training plan sets it. */
} cairn_param;

/* Start it as {0}. */
typedef struct {
    cairn_arena arena;
    CAIRN_LIST(cairn_param *) entries;
    int64_t size;              /* of a flat buffer, in floats */
    float *values, *gradients; /* NULL until allocated */
} cairn_params;

/* NULL if there is none. */
cairn_param *cairn_params_find(const cairn_params *params, const char *name);

/* Adds an entry, before the values are allocated. Of `entry`, it reads name, shape, kind, init and alias_of. */
cairn_param *cairn_params_add(cairn_params *params, cairn_param entry);

/* The number of floats in all weights, aliases counted once: PyTorch's parameter count. */
int64_t cairn_params_weight_count(const cairn_params *params);

/* A zeroed flat buffer that lives as long as `params`. Pages that are never touched take no memory. */
float *cairn_params_buffer(cairn_params *params, cairn_error *error);

/* Allocates the values and draws them. Each entry's depend on the seed and its name alone. */
bool cairn_params_initialise(cairn_params *params, uint64_t seed, cairn_error *error);

void cairn_params_free(cairn_params *params);
