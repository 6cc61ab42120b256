/* How the monocular map enters each iteration's step. */
#include "models/raftstereo/ordering.h"

#include <math.h>

static void add_step(nn_scope m, const raftstereo_config *config, raftstereo_state *state, nn_tensor *step, int t,
                     int iters) {
    (void)m, (void)config, (void)t, (void)iters;
    state->flow = nn_add(state->flow, step);
}

const raftstereo_local_fusion raftstereo_no_local_fusion = {
    .component = {"none", .summary = "Each step is taken as the update block proposes it"},
    .move = add_step,
    .grid_multiple = 1,
};

typedef struct {
    int outer, first, second; /* at the grid's size, and in the two blocks at half of it */
} hourglass_widths;

static nn_tensor *hourglass(nn_scope m, const raftstereo_config *config, nn_tensor *x, hourglass_widths widths) {
    nn_tensor *u = nn_conv_same(m, "conv1.2", nn_conv_relu(m, "conv1.0", x, widths.outer, 3), widths.outer, 3);
    nn_tensor *v = nn_residual_block(nn_child(m, "down.0"), u, widths.first, 2, raftstereo_batch_norm(config));
    v = nn_residual_block(nn_child(m, "down.1"), v, widths.second, 1, raftstereo_batch_norm(config));
    return nn_cat(NN_CHANNELS, u, nn_conv_transposed2d(m, "up", v, (nn_conv_opts){widths.outer, .kernel = 2}));
}

/* As published, the GRU is told of both the step and its correction, but the flow takes the correction alone. */
static void fuse_directly(nn_scope m, const raftstereo_config *config, raftstereo_state *state, nn_tensor *step, int t,
                          int iters) {
    (void)t, (void)iters;
    nn_scope fusion = nn_child(m, "fusion"), history = nn_child(m, "update_hist");
    nn_tensor *proposed = nn_add(state->flow, step), *h = state->hidden[0];
    nn_tensor *x = nn_cat(NN_CHANNELS, proposed, state->mono, step);
    x = hourglass(fusion, config, x, (hourglass_widths){4, 8, 8});
    nn_tensor *correction = nn_conv_same(fusion, "conv2.2", nn_conv_relu(fusion, "conv2.0", x, 4, 3), 1, 3);
    nn_tensor *told = nn_conv_same(history, "conv", nn_detach(nn_add(proposed, correction)), 1, 1);
    state->hidden[0] = nn_conv_same(history, "update.0", nn_cat(NN_CHANNELS, h, told), nn_dim(h, NN_CHANNELS), 3);
    state->flow = nn_add(state->flow, correction);
}

const raftstereo_local_fusion raftstereo_direct_fusion = {
    .component = {"direct", .summary = "A small network makes each step from the proposed one and the monocular map"},
    .move = fuse_directly,
    .grid_multiple = 2,
};

/* Beta modulation: the more the two maps disagree, the longer a step may become. */

static double ramp(const raftstereo_config *config, int t, int iters) {
    double share = config->modulation_alg == RAFTSTEREO_LINEAR_RAMP ? (double)t / iters : 1 / (1 + exp(-2.0 * (t - 5)));
    return config->modulation_ratio * share;
}

static nn_tensor *beta_shapes(nn_scope m, const raftstereo_config *config, nn_tensor *maps, int width) {
    nn_tensor *x = hourglass(m, config, maps, (hourglass_widths){2 * width, 2 * width < 64 ? 64 : 128, 128});
    x = nn_softplus(nn_conv2d(m, "conv2.0", x, (nn_conv_opts){width, .kernel = 3, .pad = 1, .no_bias = true}));
    x = nn_conv2d(m, "conv2.2", x, (nn_conv_opts){2, .kernel = 1, .no_bias = true});
    return nn_scale_shift(nn_softplus(nn_float(x)), 1, 1);
}

static void modulate(const raftstereo_config *config, raftstereo_state *state, nn_tensor *step, double height) {
    nn_tensor *shapes = state->beta_shapes;
    nn_tensor *guidance = config->sample_modulation && shapes->graph->training ? nn_beta(shapes, "modulation")
                                                                               : raftstereo_beta_moments(shapes).mean;
    state->flow = nn_add(state->flow, nn_mul(step, nn_scale_shift(guidance, (float)height, 1)));
}

raftstereo_moments raftstereo_beta_moments(nn_tensor *shapes) {
    nn_tensor *a = nn_chunk(shapes, NN_CHANNELS, 0, 2), *b = nn_chunk(shapes, NN_CHANNELS, 1, 2), *sum = nn_add(a, b);
    nn_tensor *mean = nn_divide(a, sum);
    return (raftstereo_moments){mean, nn_divide(nn_mul(mean, nn_divide(b, sum)), nn_scale_shift(sum, 1, 1))};
}

static void modulate_by_order(nn_scope m, const raftstereo_config *config, raftstereo_state *state, nn_tensor *step,
                              int t, int iters) {
    nn_tensor *stereo = config->lbp_on_disparity ? nn_scale(state->flow, -1) : state->flow;
    stereo = raftstereo_ordering(m, config, stereo);
    nn_tensor *maps = nn_cat(NN_CHANNELS, stereo, raftstereo_ordering(m, config, state->mono));
    state->beta_shapes = beta_shapes(nn_child(m, "modulater"), config, maps, (int)nn_dim(stereo, NN_CHANNELS));
    modulate(config, state, step, ramp(config, t, iters));
}

static void modulate_by_value(nn_scope m, const raftstereo_config *config, raftstereo_state *state, nn_tensor *step,
                              int t, int iters) {
    nn_tensor *maps = nn_cat(NN_CHANNELS, state->flow, state->mono);
    state->beta_shapes = beta_shapes(nn_child(m, "modulater"), config, maps, config->noLBP_hidden_dim);
    modulate(config, state, step, ramp(config, t, iters));
}

static const char *const ramp_names[] = {
    [RAFTSTEREO_LINEAR_RAMP] = "linear", [RAFTSTEREO_SIGMOID_RAMP] = "sigmoid", NULL};

#define MODULATION_OPTIONS                                                                                             \
    CAIRN_ENUM(raftstereo_config, modulation_alg, RAFTSTEREO_LINEAR_RAMP, ramp_names,                                  \
               "how the modulation grows: with t / T in iteration t of T, or with sigmoid(2 (t - 5))"),                \
        CAIRN_FLOAT(raftstereo_config, modulation_ratio, 1, 0, 100, "the height that the modulation grows to"),        \
        CAIRN_BOOL(raftstereo_config, sample_modulation, true, "training draws from the Beta; false takes its mean")

static const cairn_option order_options[] = {
    CAIRN_STRING(raftstereo_config, lbp_neighbor_offsets, "(-1,-1), (1,1), (1,-1), (-1,1)",
                 "the neighbours (dy,dx) with which an ordering map compares a pixel"),
    CAIRN_BOOL(raftstereo_config, lbp_on_disparity, true,
               "order the disparity, not the flow; weights suit only the setting that they were trained with"),
    MODULATION_OPTIONS,
    {0},
};

static const cairn_option value_options[] = {
    CAIRN_INT(raftstereo_config, noLBP_hidden_dim, 1, 1, 512, "the modulator's width"),
    MODULATION_OPTIONS,
    {0},
};

const raftstereo_local_fusion raftstereo_beta_fusion = {
    .component = {"beta", "Each step is lengthened by a Beta draw that follows from the two maps' local orderings",
                  .options = order_options, .check = raftstereo_check_offsets},
    .move = modulate_by_order,
    .grid_multiple = 2,
    .has_beta = true,
};

const raftstereo_local_fusion raftstereo_raw_beta_fusion = {
    .component = {"beta_nolbp", "Like beta, from the two maps themselves", .options = value_options},
    .move = modulate_by_value,
    .grid_multiple = 2,
    .has_beta = true,
};
