/* NeuFlow v2 (Zhang, Gupta, Jiang and Singh, 2024). It matches globally at 1/16 of the frames' size, and then refines
 * the flow at 1/16 and at 1/8. Inside, a flow is in cells of its scale, and stays float32 in every precision. */
#pragma once

#include "models/blocks/raft.h"

typedef struct {
    int train_iters_s16, train_iters_s8, iters_s16, iters_s8;
    double max_flow, gamma;
    int feature_dim_s16, feature_dim_s8, feature_dim_s1;
    int context_dim_s16, context_dim_s8, iter_context_dim_s16, iter_context_dim_s8;
} neuflow_config;

/* What refinement reads at one scale. */
typedef struct {
    nn_tensor *first, *second; /* each frame's matching features, float32 */
    nn_tensor *context;        /* of the first frame */
} neuflow_level;

typedef struct {
    neuflow_level s16, s8;
} neuflow_encoding;

typedef struct {
    nn_tensor *flow, *hidden;
} neuflow_state;

/* A 3x3 convolution without bias that keeps the size. */
nn_tensor *neuflow_conv(nn_scope m, const char *name, nn_tensor *x, int64_t out);

/* Two convolutions, each with batch norm and leaky ReLU. Only the first may change the size. */
nn_tensor *neuflow_block(nn_scope m, const char *name, nn_tensor *x, int out, nn_window first);

/* Enlarges a map from 1/16 to 1/8. */
nn_tensor *neuflow_double(nn_tensor *map);

/* The frames are scaled to 0 ... 1, and their sides are multiples of 16. */
neuflow_encoding neuflow_encode(nn_scope m, const neuflow_config *config, nn_tensor *first, nn_tensor *second);

/* The flow to each cell's expected match among all cells of the second frame. */
nn_tensor *neuflow_match(neuflow_level level);

neuflow_state neuflow_start(nn_tensor *flow, int hidden_width);

/* One iteration, with inner layers of `width` channels. */
void neuflow_refine(nn_scope m, neuflow_level level, int width, neuflow_state *state);

/* From 1/8 to full size, guided by the first frame. */
nn_tensor *neuflow_upsample(nn_scope m, const neuflow_config *config, nn_tensor *frame, nn_tensor *flow);
