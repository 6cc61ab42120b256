/* Layers: ops together with their named parameters. Input widths come from the tensors, so there are no constructors.
 * Asking for a name again gives the same parameters, so a plain loop unrolls a recurrence with shared weights. */
#pragma once

#include "kernels/nn.h"

typedef enum {
    NN_INIT_PYTORCH,     /* uniform within 1 / sqrt(fan-in) */
    NN_INIT_KAIMING_OUT, /* normal, by fan-out, with ReLU's gain */
    NN_INIT_XAVIER,      /* uniform, by the mean of fan-in and fan-out */
    NN_INIT_LECUN,       /* uniform within sqrt(3 / fan-in) */
} nn_weight_init;

/* A place in the tree of state-dict keys. It is a value, so there is nothing to pop. */
typedef struct {
    cairn_graph *graph;
    const char *path;              /* "" at the root */
    nn_weight_init conv_init;      /* for the convolutions and linear layers below it */
    float norm_eps, norm_momentum; /* for the batch and layer norms below it; 0 is PyTorch's default */
} nn_scope;

nn_scope nn_child(nn_scope m, const char *format, ...) CAIRN_PRINTF(2, 3);

/* Lists every entry of the child `target` under the child `name` too, as PyTorch does for a module with two names. */
void nn_alias(nn_scope m, const char *name, const char *target);

/* Gives the entries that lie below `m` the first values of those below `original`, as a deep copy has in PyTorch. */
void nn_start_as(nn_scope m, nn_scope original);

/* Says that all below `m` starts from a file. Call it before any of that is declared. It fills in `module`. */
void nn_pretrained(nn_scope m, cairn_pretrained part);

nn_tensor *nn_weight(nn_scope m, const char *name, cairn_shape shape, cairn_init init);

/* A weight with no axes. */
nn_tensor *nn_scalar(nn_scope m, const char *name, double first_value);

typedef struct {
    int64_t out;
    int kernel, stride, pad; /* a stride of 0 is 1 */
    bool no_bias, zero_bias; /* the latter only starts at zero */
} nn_conv_opts;

nn_tensor *nn_conv2d(nn_scope m, const char *name, nn_tensor *x, nn_conv_opts opts);
nn_tensor *nn_depthwise_conv2d(nn_scope m, const char *name, nn_tensor *x, int kernel, int stride, nn_padding pad);

/* PyTorch's ConvTranspose2d, with a weight of [in, out, k, k], whose stride is its kernel, up to 8. It has no padding.
 */
nn_tensor *nn_conv_transposed2d(nn_scope m, const char *name, nn_tensor *x, nn_conv_opts opts);

/* Adds rows and columns of zeros, for a convolution that pads more behind than in front. */
nn_tensor *nn_pad_behind(nn_tensor *x, int64_t extra);

typedef struct {
    int64_t out;
    int kernel, pad;
    int transposed_stride; /* unless 0, it is PyTorch's ConvTranspose3d */
} nn_conv3d_opts;

/* On volumes, [N, X, Y, Z, C], with no bias. */
nn_tensor *nn_conv3d(nn_scope m, const char *name, nn_tensor *x, nn_conv3d_opts opts);

typedef struct {
    int64_t out;
    bool no_bias, zero_bias; /* the latter only starts at zero */
    bool conv1d;             /* the weight is [out, in, 1], as that of PyTorch's Conv1d */
    const char *starts_as;   /* optional: a layer of the same size and scope, whose first values it shares */
} nn_linear_opts;

/* Over the last axis, with a weight of [out, in]. In mixed precision it is like a convolution. */
nn_tensor *nn_linear(nn_scope m, const char *name, nn_tensor *x, nn_linear_opts opts);
nn_tensor *nn_apply_linear(nn_tensor *x, nn_tensor *weight, nn_tensor *bias); /* for weights that are made otherwise */

typedef enum {
    NN_FROZEN_BATCH_NORM, /* always on its running statistics, which never change; gain and bias learn */
    NN_GROUP_NORM,        /* eight channels a group */
    NN_INSTANCE_NORM,     /* with no parameters */
    NN_NO_NORM,
    NN_BATCH_NORM, /* as PyTorch's; in training it takes in all ranks */
    NN_LAYER_NORM, /* over the channels of each pixel or token */
} nn_norm_kind;

extern const char *const nn_norm_names[]; /* of the first four; a model has an option of its own to unfreeze */

nn_tensor *nn_norm(nn_scope m, const char *name, nn_tensor *x, nn_norm_kind kind);

/* For padded sets (see kernels/nn.h): the padding takes no part in the statistics. */
nn_tensor *nn_padded_norm(nn_scope m, const char *name, nn_tensor *x, nn_tensor *counts, nn_norm_kind kind);
