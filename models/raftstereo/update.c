#include "models/raftstereo/raftstereo.h"

enum { MOTION_WIDTH = 128, HEAD_WIDTH = 256 };

static nn_tensor *conv_relu(nn_scope m, const char *name, nn_tensor *x, int out, int kernel) {
    return nn_relu(nn_conv_same(m, name, x, out, kernel));
}

static nn_tensor *motion_features(nn_scope m, nn_tensor *flow, nn_tensor *correlation) {
    flow = nn_cat(NN_CHANNELS, flow, nn_fill(m.graph, flow->shape, 0)); /* the weights expect a vertical flow too */
    nn_tensor *matched = conv_relu(m, "convc2", conv_relu(m, "convc1", correlation, 64, 1), 64, 3);
    nn_tensor *moved = conv_relu(m, "convf2", conv_relu(m, "convf1", flow, 64, 7), 64, 3);
    return nn_cat(NN_CHANNELS, conv_relu(m, "conv", nn_cat(NN_CHANNELS, matched, moved), MOTION_WIDTH - 2, 3), flow);
}

static nn_scope gru_scope(nn_scope m, int level) {
    return nn_child(m, "gru%02d", RAFTSTEREO_LEVEL_NAME(level));
}

static nn_tensor *halve(nn_tensor *x) {
    nn_window window = {.size = 3, .stride = 2, .pad = 1};
    return nn_avg_pool(x, window, window);
}

/* A level reads the finer one (the finest reads the motion features), then the coarser. */
static void advance_level(nn_scope m, const raftstereo_config *config, raftstereo_state *state, int level,
                          nn_tensor *motion) {
    nn_tensor *h = state->hidden[level], *finer = level ? halve(state->hidden[level - 1]) : motion, *coarser = NULL;
    if (level + 1 < config->n_gru_layers)
        coarser = nn_resize_bilinear(state->hidden[level + 1], nn_dim(h, NN_ROWS), nn_dim(h, NN_COLUMNS));
    state->hidden[level] = nn_conv_gru(gru_scope(m, level), h, finer, coarser, state->context[level]);
}

nn_tensor *raftstereo_update(nn_scope m, const raftstereo_config *config, raftstereo_state *state, nn_tensor *flow,
                             nn_tensor *correlation) {
    nn_tensor *motion = motion_features(nn_child(m, "encoder"), flow, correlation);
    int coarsest = config->n_gru_layers - 1;
    /* With slow_fast_gru, passes that stop short of the finest level come first. */
    for (int finest = config->slow_fast_gru ? coarsest : 0; finest >= 0; finest--)
        for (int level = coarsest; level >= finest; level--)
            advance_level(m, config, state, level, motion);

    nn_scope head = nn_child(m, "flow_head");
    nn_tensor *step = nn_conv_same(head, "conv2", conv_relu(head, "conv1", state->hidden[0], HEAD_WIDTH, 3), 2, 3);
    return nn_add(flow, nn_slice(step, NN_CHANNELS, 0, 1));
}

nn_tensor *raftstereo_upsample(nn_scope m, const raftstereo_config *config, const raftstereo_state *state,
                               nn_tensor *flow) {
    int factor = 1 << config->n_downsample;
    nn_tensor *features = conv_relu(m, "mask.0", state->hidden[0], HEAD_WIDTH, 3);
    nn_tensor *logits = nn_scale(nn_conv_same(m, "mask.2", features, 9 * (int64_t)factor * factor, 1), 0.25F);
    return nn_convex_upsample(nn_scale(flow, (float)-factor), logits, factor);
}

void raftstereo_declare_idle_levels(nn_scope m, const raftstereo_config *config, const raftstereo_state *state) {
    for (int level = config->n_gru_layers; level < RAFTSTEREO_LEVELS; level++) {
        nn_tensor *h = state->hidden[level];
        nn_conv_gru(gru_scope(m, level), h, halve(state->hidden[level - 1]), NULL, (nn_gru_context){h, h, h});
    }
}
