/* From features to flow. */
#include "models/neuflow/neuflow.h"

#include "models/blocks/maps.h"

#include <math.h>

enum { RADIUS = 4, INNER_LAYERS = 5, STATE_BOUND = 4, CELL = 8 };

static cairn_shape with_channels(const nn_tensor *map, int64_t channels) {
    return CAIRN_SHAPE(nn_dim(map, NN_BATCH), nn_dim(map, NN_ROWS), nn_dim(map, NN_COLUMNS), channels);
}

nn_tensor *neuflow_match(neuflow_level level) {
    nn_tensor *grid = nn_coordinates(level.first);
    nn_tensor *matches = nn_attention(nn_as_tokens(level.first), nn_as_tokens(level.second), nn_as_tokens(grid), NULL,
                                      (nn_attention_opts){.heads = 1});
    return nn_sub(nn_reshape(matches, grid->shape), grid);
}

/* The volume grows with the square of a frame's area, so only training, whose gradient needs it, stores it. */
static nn_tensor *correlate(neuflow_level level, nn_tensor *flow) {
    nn_tensor *first = nn_scale(level.first, 1 / sqrtf((float)nn_dim(level.first, NN_CHANNELS)));
    if (!flow->graph->training)
        return nn_flow_lookup_products(first, level.second, flow, RADIUS);
    nn_tensor *volume =
        nn_matmul(nn_as_tokens(first), nn_as_tokens(level.second), (nn_matmul_opts){.transpose_b = true});
    return nn_flow_lookup(nn_reshape(volume, with_channels(flow, nn_dim(volume, -1))), flow, RADIUS);
}

neuflow_state neuflow_start(nn_tensor *flow, int hidden_width) {
    return (neuflow_state){flow, nn_fill(flow->graph, with_channels(flow, hidden_width), 0)};
}

static nn_tensor *conv_leaky(nn_scope m, nn_tensor *x, int64_t out) {
    return nn_leaky_relu(neuflow_conv(m, "conv", x, out));
}

void neuflow_refine(nn_scope m, neuflow_level level, int width, neuflow_state *state) {
    int64_t hidden = nn_dim(state->hidden, NN_CHANNELS);
    nn_tensor *radius = nn_fill(m.graph, with_channels(state->flow, 1), RADIUS);
    nn_tensor *x =
        nn_cat(NN_CHANNELS, correlate(level, state->flow), level.context, state->hidden, state->flow, radius);
    x = conv_leaky(nn_child(m, "conv1"), x, nn_dim(level.context, NN_CHANNELS) + hidden);
    x = conv_leaky(nn_child(m, "conv2"), x, width);
    for (int i = 0; i < INNER_LAYERS; i++)
        x = conv_leaky(nn_child(m, "conv_layers.%d", i), x, width);
    x = nn_conv_same(m, "conv3", x, 2 + hidden, 3);
    state->flow = nn_add(state->flow, nn_slice(x, NN_CHANNELS, 0, 2));
    state->hidden = nn_clamp(nn_slice(x, NN_CHANNELS, 2, hidden), -STATE_BOUND, STATE_BOUND);
}

/* Each call updates the guide's running statistics, as in the published code. The guide itself is computed once. */
nn_tensor *neuflow_upsample(nn_scope m, const neuflow_config *config, nn_tensor *frame, nn_tensor *flow) {
    nn_tensor *guide = neuflow_block(m, "conv_s8", frame, config->feature_dim_s1, (nn_window){CELL, CELL, 0});
    m = nn_child(m, "upsample_s8");
    nn_tensor *x = nn_conv_relu(m, "conv1", nn_cat(NN_CHANNELS, flow, guide), 256, 3);
    x = nn_conv_relu(m, "conv2", x, 512, 3);
    return nn_convex_upsample(nn_scale(flow, CELL), nn_conv_same(m, "conv3", x, (int64_t)9 * CELL * CELL, 1), CELL);
}
