/* A model's state dict. Recording declares the entries; their values then lie in one flat float32 buffer, in PyTorch's
 * layout, and their gradients and optimizer state at the same offsets of further such buffers. */
#pragma once

#include "cairn/layers.h"
#include "core/array.h"
#include "core/graph/region.h"

typedef enum {
    CAIRN_WEIGHT,  /* a parameter, in PyTorch's sense */
    CAIRN_BUFFER,  /* such as running_mean */
    CAIRN_COUNTER, /* a buffer that PyTorch keeps as int64: num_batches_tracked */
} cairn_param_kind;

/* A module that starts from its publisher's file, unless a checkpoint holds all of it. */
typedef struct {
    const char *module;    /* "cnet.encoder" */
    const char *stored_as; /* optional: the module's name in the file, "depth_model.encoder". Other keys are ignored */
    const char *option;    /* the config key that names the file, "model.metric3d_model_path" */
    const char *path;      /* that key's value, or NULL: the file, or a folder that has it under the name `file` */
    const char *file, *source; /* for the user: what to get; and from where, under what licence */
    bool frozen; /* it never learns, and so it must have weights. Otherwise they are random if there is no path */
} cairn_pretrained;

/* Another name that some files have for a module. With "", such a file holds that module alone. */
typedef struct {
    const char *module, *stored_as;
} cairn_synonym;

typedef struct cairn_param {
    const char *name; /* the published state-dict key */
    cairn_shape shape;
    cairn_param_kind kind;
    cairn_init init;
    const char
        *drawn_as; /* optional: the name from which its first values are drawn, to start as a copy of that entry */
    int64_t offset, count;              /* in floats; gaps between entries keep each aligned, and stay zero */
    const struct cairn_param *alias_of; /* set if this is a second name for that entry, whose offset it shares */
    const cairn_pretrained *pretrained; /* the module that it lies in, or NULL */
    bool frozen;                        /* set it before the first training plan, to leave the weight untrained */
    bool trained; /* a weight that is not frozen and that the loss depends on; never an alias. As in PyTorch, no
                     other entry has a gradient, weight decay or optimizer state. A training plan sets it. */
    bool tracked; /* a buffer that training changes. Its change lies where a weight's gradient would. */
    const float *first_values; /* optional, in place of `init` */
} cairn_param;

/* Start it as {.backend = ...}; without one, it can only be declared, read and written. */
typedef struct {
    cairn_backend *backend;
    cairn_arena arena;
    CAIRN_LIST(cairn_param *) entries;
    CAIRN_LIST(const cairn_pretrained *) pretrained;
    CAIRN_LIST(cairn_synonym) synonyms;
    int64_t size;       /* of a flat buffer, in floats */
    int64_t fixed_size; /* of its end, which holds what the model itself freezes, and which only the values have */
    float *values;      /* on the host; NULL until allocated. Once they are placed, see cairn_params_fetch */
    float *device_values, *device_gradients; /* in the back end's memory; NULL until placed */
    CAIRN_LIST(cairn_region) regions;
} cairn_params;

/* What goes with the gradients of a step. */
typedef struct {
    const float *loss, *divisor; /* in the back end's memory. The gradients are `divisor` times those of the loss, */
    double change_divisor;       /* and the buffers' changes this times the true ones */
} cairn_device_loss;

/* NULL if there is none. */
cairn_param *cairn_params_find(const cairn_params *params, const char *name);

/* Adds an entry, before the values are allocated. Of `entry`, it reads name, shape, kind, init, drawn_as, alias_of,
 * frozen and first_values. */
cairn_param *cairn_params_add(cairn_params *params, cairn_param entry);

/* Before the module's entries. It copies the texts. Adding a module again does nothing. */
void cairn_params_add_pretrained(cairn_params *params, cairn_pretrained part);

/* Once all entries are added: moves those that the model itself freezes to the end of the buffer. */
void cairn_params_settle(cairn_params *params);

/* The number of floats in all weights, aliases counted once: PyTorch's parameter count. */
int64_t cairn_params_weight_count(const cairn_params *params);

size_t cairn_params_bytes(const cairn_params *params);          /* of the values */
size_t cairn_params_changing_bytes(const cairn_params *params); /* of the gradients, or a slot of optimizer state */

/* A zeroed flat buffer on the host, which lives as long as `params`. Pages that are never touched take no memory. */
float *cairn_params_buffer(cairn_params *params, cairn_error *error);

/* Allocates the values and draws them. Each entry's depend on the seed and its name alone. */
bool cairn_params_initialise(cairn_params *params, uint64_t seed, cairn_error *error);

/* The same, but for the pretrained modules that are frozen or have a path: a file is about to fill those. */
bool cairn_params_initialise_own(cairn_params *params, uint64_t seed, cairn_error *error);

/* Memory of the back end, with any content, which lives as long as `params`. */
void *cairn_params_reserve(cairn_params *params, cairn_memory_kind kind, size_t bytes, cairn_error *error);

/* A copy of host memory in such device memory. On the CPU it is that memory itself. */
void *cairn_params_upload(cairn_params *params, void *host, size_t bytes, cairn_error *error);

/* Gives the back end the values and, if asked, room for the gradients, unless it has them. Load weights before this. */
bool cairn_params_place(cairn_params *params, bool with_gradients, cairn_error *error);

/* Brings a flat buffer on the host up to date with its copy on the device, if it has one. */
bool cairn_params_fetch(const cairn_params *params, float *host, const float *device, cairn_error *error);

/* Call it before the back end is closed. */
void cairn_params_free(cairn_params *params);
