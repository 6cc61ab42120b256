#include "models/raftstereo/raftstereo.h"

enum { HEAD_WIDTH = 256 };

static nn_tensor *motion_features(nn_scope m, const raftstereo_config *config, nn_tensor *flow,
                                  nn_tensor *correlation) {
    int width = config->base_width, flow_channels = config->update->flow_channels;
    if (flow_channels == 2)
        flow = nn_cat(NN_CHANNELS, flow, nn_fill(m.graph, flow->shape, 0));
    nn_tensor *matched = nn_conv_relu(m, "convc2", nn_conv_relu(m, "convc1", correlation, width, 1), width, 3);
    nn_tensor *moved = nn_conv_relu(m, "convf2", nn_conv_relu(m, "convf1", flow, width, 7), width, 3);
    nn_tensor *both = nn_conv_relu(m, "conv", nn_cat(NN_CHANNELS, matched, moved), 2 * width - flow_channels, 3);
    return nn_cat(NN_CHANNELS, both, flow);
}

static nn_scope gru_scope(nn_scope m, const raftstereo_config *config, int level) {
    m.conv_init = config->update->gru_init;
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
    nn_gru_context context = config->update->without_context ? (nn_gru_context){0} : state->context[level];
    state->hidden[level] = nn_conv_gru(gru_scope(m, config, level), h, finer, coarser, context);
}

nn_tensor *raftstereo_update(nn_scope m, const raftstereo_config *config, raftstereo_state *state) {
    nn_tensor *motion =
        motion_features(nn_child(m, "encoder"), config, state->flow, raftstereo_correlate(config, state));
    int coarsest = config->n_gru_layers - 1;
    /* With slow_fast_gru, passes that stop short of the finest level come first. */
    for (int finest = config->slow_fast_gru ? coarsest : 0; finest >= 0; finest--)
        for (int level = coarsest; level >= finest; level--)
            advance_level(m, config, state, level, motion);

    nn_scope head = nn_child(m, "%s", config->update->head);
    nn_tensor *features = nn_conv_relu(head, "conv1", state->hidden[0], raftstereo_width(config, HEAD_WIDTH), 3);
    return nn_slice(nn_conv_same(head, "conv2", features, config->update->flow_channels, 3), NN_CHANNELS, 0, 1);
}

nn_tensor *raftstereo_mask(nn_scope m, const raftstereo_config *config, nn_tensor *x) {
    int64_t factor = 1 << config->n_downsample;
    x = nn_conv_relu(m, "mask.0", x, raftstereo_width(config, HEAD_WIDTH), 3);
    return nn_conv_same(m, "mask.2", x, 9 * factor * factor, 1);
}

void raftstereo_declare_idle_levels(nn_scope m, const raftstereo_config *config, const raftstereo_state *state) {
    for (int level = config->n_gru_layers; level < RAFTSTEREO_LEVELS; level++) {
        nn_tensor *h = state->hidden[level];
        nn_conv_gru(gru_scope(m, config, level), h, halve(state->hidden[level - 1]), NULL, (nn_gru_context){0});
    }
}

const raftstereo_update_block raftstereo_base_update = {
    .component = {"base", .summary = "RAFT-Stereo's, whose weights are made for a vertical flow too"},
    .head = "flow_head",
    .flow_channels = 2,
};

static const cairn_option disp_options[] = {
    CAIRN_BOOL(raftstereo_config, stop_freeze_bn, true, "false freezes batch norm, as model.freeze_bn=true does"),
    {0},
};

const raftstereo_update_block raftstereo_disp_update = {
    .component = {"disp", "With the horizontal flow alone", .options = disp_options},
    .head = "disp_head",
    .flow_channels = 1,
    .gru_init = NN_INIT_KAIMING_IN,
};

const raftstereo_update_block raftstereo_noctx_update = {
    .component = {"noctx", "Like disp, with no context added to the GRU's gates", .options = disp_options},
    .head = "disp_head",
    .flow_channels = 1,
    .gru_init = NN_INIT_KAIMING_IN,
    .without_context = true,
};
