/* Layers: ops together with their named parameters. Input widths come from the tensors, so there are no constructors.
 * Asking for a name again gives the same parameters, so a plain loop unrolls a recurrence with shared weights. */
#pragma once

#include "cairn/ops.h"

typedef enum {
    NN_INIT_PYTORCH,     /* uniform within 1 / sqrt(fan-in) */
    NN_INIT_KAIMING_OUT, /* normal, by fan-out, with ReLU's gain */
    NN_INIT_XAVIER,      /* uniform, by the mean of fan-in and fan-out */
    NN_INIT_LECUN,       /* uniform within sqrt(3 / fan-in) */
    NN_INIT_KAIMING_IN,  /* normal, by fan-in, with ReLU's gain */
} nn_weight_init;

/* A place in the tree of state-dict keys. It is a value, so there is nothing to pop. */
typedef struct {
    cairn_graph *graph;
    const char *path;              /* "" at the root */
    nn_weight_init conv_init;      /* for the convolutions and linear layers below it */
    float norm_eps, norm_momentum; /* for the batch and layer norms below it; 0 is PyTorch's default */
    bool frozen; /* trainer.loadckpt must give its weights, which never learn; statistics still move */
} nn_scope;

nn_scope nn_child(nn_scope m, const char *format, ...) CAIRN_PRINTF(2, 3);

/* Lists every entry of the child `target` under the child `name` too, as PyTorch does for a module with two names. */
void nn_alias(nn_scope m, const char *name, const char *target);

typedef struct {
    enum { CAIRN_INIT_CONSTANT, CAIRN_INIT_UNIFORM, CAIRN_INIT_NORMAL } kind;
    double scale; /* the value; the bound of (-scale, scale); the standard deviation */
} cairn_init;

nn_tensor *nn_weight(nn_scope m, const char *name, cairn_shape shape, cairn_init init);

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

typedef struct {
    int64_t out;
    bool no_bias, zero_bias; /* the latter only starts at zero */
    bool conv1d;             /* the weight is [out, in, 1], as that of PyTorch's Conv1d */
    const char *starts_as;   /* optional: a layer of the same size and scope, whose first values it shares */
} nn_linear_opts;

/* Over the last axis, with a weight of [out, in]. In mixed precision it is like a convolution. */
nn_tensor *nn_linear(nn_scope m, const char *name, nn_tensor *x, nn_linear_opts opts);

typedef enum {
    NN_FROZEN_BATCH_NORM, /* always on its running statistics, which never change; gain and bias learn */
    NN_GROUP_NORM,        /* eight channels a group */
    NN_INSTANCE_NORM,     /* with no parameters */
    NN_NO_NORM,
    NN_BATCH_NORM, /* as PyTorch's; in training it takes in all ranks */
    NN_LAYER_NORM, /* over the channels of each pixel or token */
} nn_norm_kind;

nn_tensor *nn_norm(nn_scope m, const char *name, nn_tensor *x, nn_norm_kind kind);
