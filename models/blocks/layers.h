/* The layers that only Cairn's own models use. cairn/layers.h has the others. */
#pragma once

#include "cairn/layers.h"
#include "kernels/nn.h"

/* Gives the entries that lie below `m` the first values of those below `original`, as a deep copy has in PyTorch. */
void nn_start_as(nn_scope m, nn_scope original);

/* Says that all below `m` starts from a file. Call it before any of that is declared. It fills in `module`. */
void nn_pretrained(nn_scope m, cairn_pretrained part);

/* Lets the batch norms recorded so far below `m` move their statistics whenever a step needs `cause`, even if nothing
 * reads their results. */
void nn_track_with(nn_scope m, nn_tensor *cause);

/* Says that a file of weights may have another name for `m`, from its root. */
void nn_also_stored_as(nn_scope m, const char *name);

/* A weight with no axes. */
nn_tensor *nn_scalar(nn_scope m, const char *name, double first_value);

/* Adds rows and columns of zeros, for a convolution that pads more behind than in front. */
nn_tensor *nn_pad_behind(nn_tensor *x, int64_t extra);

typedef struct {
    int64_t out;
    int kernel, pad;
    int transposed_stride; /* unless 0, it is PyTorch's ConvTranspose3d */
} nn_conv3d_opts;

/* On volumes, [N, X, Y, Z, C], with no bias. */
nn_tensor *nn_conv3d(nn_scope m, const char *name, nn_tensor *x, nn_conv3d_opts opts);

nn_tensor *nn_apply_linear(nn_tensor *x, nn_tensor *weight, nn_tensor *bias); /* for weights that are made otherwise */

extern const char *const nn_norm_names[]; /* of the first four kinds; a model has an option of its own to unfreeze */

/* For padded sets (see kernels/nn.h): the padding takes no part in the statistics. */
nn_tensor *nn_padded_norm(nn_scope m, const char *name, nn_tensor *x, nn_tensor *counts, nn_norm_kind kind);
