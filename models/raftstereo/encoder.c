#include "models/raftstereo/raftstereo.h"

static nn_norm_kind context_norm(const raftstereo_config *config) {
    return config->context_norm == NN_FROZEN_BATCH_NORM ? raftstereo_batch_norm(config) : config->context_norm;
}

static int trunk_width(const raftstereo_config *config) {
    return raftstereo_width(config, RAFTSTEREO_TRUNK_WIDTH);
}

static int feature_width(const raftstereo_config *config) {
    return raftstereo_width(config, RAFTSTEREO_FEATURE_WIDTH);
}

static nn_scope encoder_scope(nn_scope m, const char *name) {
    m.conv_init = NN_INIT_KAIMING_OUT;
    return nn_child(m, "%s", name);
}

static nn_tensor *trunk(nn_scope m, const raftstereo_config *config, nn_tensor *x, nn_norm_kind norm) {
    int halvings = config->n_downsample;
    nn_conv_opts stem = {.out = config->base_width, .kernel = 7, .pad = 3, .stride = halvings > 2 ? 2 : 1};
    x = nn_relu(nn_norm(m, "norm1", nn_conv2d(m, "conv1", x, stem), norm));
    x = nn_residual_stage(nn_child(m, "layer1"), x, config->base_width, 1, norm);
    x = nn_residual_stage(nn_child(m, "layer2"), x, raftstereo_width(config, 96), halvings > 1 ? 2 : 1, norm);
    return nn_residual_stage(nn_child(m, "layer3"), x, trunk_width(config), halvings > 0 ? 2 : 1, norm);
}

/* A residual block and a convolution. */
static nn_tensor *refine(nn_scope m, nn_tensor *x, int out, nn_norm_kind norm) {
    return nn_conv_same(m, "1", nn_residual_block(nn_child(m, "0"), x, (int)nn_dim(x, NN_CHANNELS), 1, norm), out, 3);
}

static nn_tensor *context_head(nn_scope cnet, int level, const char *head, nn_tensor *x, int out, nn_norm_kind norm) {
    nn_scope outputs = nn_child(cnet, "outputs%02d", RAFTSTEREO_LEVEL_NAME(level));
    return level == RAFTSTEREO_LEVELS - 1 ? nn_conv_same(outputs, head, x, out, 3)
                                          : refine(nn_child(outputs, "%s", head), x, out, norm);
}

/* Records every level, as published weights hold them all. The engine drops those that the GRU does not use. */
raftstereo_state raftstereo_first_state(nn_scope m, nn_scope cnet, const raftstereo_config *config, nn_tensor *x,
                                        int n) {
    raftstereo_state state = {0};
    for (int level = 0; level < RAFTSTEREO_LEVELS; level++) {
        int width = config->hidden_dims.at[RAFTSTEREO_LEVELS - 1 - level];
        if (level > 0)
            x = nn_residual_stage(nn_child(cnet, "layer%d", n + level - 1), x, trunk_width(config), 2,
                                  context_norm(config));
        state.hidden[level] = nn_tanh(context_head(cnet, level, "0", x, width, context_norm(config)));
        nn_tensor *context = nn_relu(context_head(cnet, level, "1", x, width, context_norm(config)));
        /* Without context, the published code still runs the second head, so its statistics move. */
        nn_track_with(nn_child(cnet, "outputs%02d", RAFTSTEREO_LEVEL_NAME(level)), state.hidden[level]);
        if (level >= config->n_gru_layers)
            continue;
        const char *name = cairn_arena_printf(&m.graph->arena, "context_zqr_convs.%d", level);
        state.context[level] = nn_gru_context_of(nn_conv_same(m, name, context, 3 * (int64_t)width, 3));
    }
    return state;
}

static nn_tensor *context_trunk(nn_scope m, const raftstereo_config *config, nn_tensor *image) {
    return trunk(encoder_scope(m, "cnet"), config, image, context_norm(config));
}

static nn_tensor *own_features(nn_scope m, const raftstereo_config *config, nn_tensor *image) {
    nn_scope fnet = encoder_scope(m, "fnet");
    nn_tensor *x = trunk(fnet, config, image, NN_INSTANCE_NORM);
    return nn_conv_same(fnet, "conv2", x, feature_width(config), 1);
}

/* The views are encoded one after the other, which halves the peak memory of a prediction. */
static raftstereo_pair encode_features(nn_scope m, const raftstereo_config *config, raftstereo_pair images) {
    return (raftstereo_pair){own_features(m, config, images.left), own_features(m, config, images.right)};
}

/* Only a shared backbone's live batch norm must see both views at once. */
static raftstereo_state encode_context(nn_scope m, const raftstereo_config *config, raftstereo_pair images) {
    bool together = config->shared_backbone && context_norm(config) == NN_BATCH_NORM && m.graph->training;
    nn_tensor *first = context_trunk(m, config, together ? nn_cat(NN_BATCH, images.left, images.right) : images.left);
    nn_tensor *left = together ? nn_chunk(first, NN_BATCH, 0, 2) : first;
    raftstereo_state state = raftstereo_first_state(m, encoder_scope(m, "cnet"), config, left, 4);
    if (config->shared_backbone) {
        nn_tensor *right = together ? nn_chunk(first, NN_BATCH, 1, 2) : context_trunk(m, config, images.right);
        state.features.left = refine(nn_child(m, "conv2"), left, feature_width(config), NN_INSTANCE_NORM);
        state.features.right = refine(nn_child(m, "conv2"), right, feature_width(config), NN_INSTANCE_NORM);
    }
    return state;
}

const raftstereo_features raftstereo_base_features = {
    .component = {"base", .summary = "RAFT-Stereo's feature encoder"},
    .encode = encode_features,
};

const raftstereo_context raftstereo_base_context = {
    .component = {"base", .summary = "RAFT-Stereo's context encoder"},
    .encode = encode_context,
};
