/* Parts that RAFT (Teed and Deng, 2020) gave to a family of models, under its key names. */
#pragma once

#include "models/blocks/layers.h"

/* A convolution at stride 1 that keeps the size. */
nn_tensor *nn_conv_same(nn_scope m, const char *name, nn_tensor *x, int64_t out, int kernel);
nn_tensor *nn_conv_relu(nn_scope m, const char *name, nn_tensor *x, int64_t out, int kernel); /* that, and ReLU */

nn_tensor *nn_residual_block(nn_scope m, nn_tensor *x, int width, int stride, nn_norm_kind norm);

/* Two residual blocks, of which the first takes the stride. */
nn_tensor *nn_residual_stage(nn_scope m, nn_tensor *x, int width, int stride, nn_norm_kind norm);

/* Features that are added to each gate before its activation. */
typedef struct {
    nn_tensor *z, *r, *q;
} nn_gru_context;

/* `second` may be NULL, and the context all NULL. Under NN_INIT_KAIMING_IN the biases start at zero. */
nn_tensor *nn_conv_gru(nn_scope m, nn_tensor *h, nn_tensor *first, nn_tensor *second, nn_gru_context context);

nn_gru_context nn_gru_context_of(nn_tensor *gates); /* from the three, joined */

/* What to add to an image so that both sides are a multiple: half on each side, the odd pixel at the end. */
nn_margins nn_margins_to_multiple(const nn_tensor *image, int multiple);
nn_tensor *nn_crop(nn_tensor *x, nn_margins margins);

/* The L1 errors of successive predictions over the mask, summed. The last weighs 1, and each other `gamma` times the
 * next. */
nn_tensor *nn_sequence_error(nn_tensor *const *predictions, int count, double gamma, nn_tensor *truth, nn_tensor *mask);
