/* Metric3D's decoder: a first guess from a fusion of the tokens, and RAFT-Stereo's GRUs to refine it. The guess has six
 * channels: the depth as (metres - 200) / 100, its confidence, the normal, and the normal's concentration. */
#include "models/backbones/metric3d.h"

#include "kernels/vision.h"
#include "models/backbones/dpt.h"
#include "models/blocks/maps.h"

#include <math.h>

enum { STATE_WIDTH = 128, DEPTH_BINS = 256, ITERATIONS = 8, UPSAMPLING = 4 };

#define NEAREST 0.1F
#define FARTHEST 200.0F
#define DEPTH_UNIT 100.0F

/* The map at 3.5, 2 and 1 times the grid of tokens. */
typedef struct {
    nn_tensor *at[METRIC3D_LEVELS];
} pyramid;

/* Tells every patch of the tokens that belong to none. */
static nn_tensor *read_tokens(nn_scope m, int index, dinov2_tokens tokens) {
    m = nn_child(m, "token2feature.read_%d.readoper", index);
    int64_t width = nn_dim(tokens.patches, NN_CHANNELS);
    nn_tensor *own = nn_linear(m, "project_patch", tokens.patches, (nn_linear_opts){.out = width});
    nn_tensor *shared = nn_linear(m, "project_learn", tokens.extra, (nn_linear_opts){.out = width, .no_bias = true});
    return nn_gelu(nn_add(own, nn_resize_nearest(shared, nn_dim(own, NN_ROWS), nn_dim(own, NN_COLUMNS))));
}

/* The published code rectifies the two coarser levels in place, so all that reads them sees that. */
static pyramid read_pyramid(nn_scope m, dinov2_tokens tokens) {
    int64_t rows = nn_dim(tokens.patches, NN_ROWS), columns = nn_dim(tokens.patches, NN_COLUMNS),
            width = nn_dim(tokens.patches, NN_CHANNELS);
    nn_tensor *fine = nn_conv_same(m, "token2feature.read_0.sample.0", read_tokens(m, 0, tokens), width / 4, 1);
    nn_tensor *middle = nn_conv_transposed2d(m, "token2feature.read_1.sample", read_tokens(m, 1, tokens),
                                             (nn_conv_opts){.out = width / 2, .kernel = 2});
    fine = nn_resize_nearest(fine, rows * DINOV2_PATCH / UPSAMPLING, columns * DINOV2_PATCH / UPSAMPLING);
    return (pyramid){{fine, nn_relu(middle), nn_relu(read_tokens(m, 2, tokens))}};
}

/* The result is as large as the finest level, with two more channels. */
static nn_tensor *fuse(nn_scope m, nn_tensor *x, pyramid levels) {
    for (int level = METRIC3D_LEVELS - 1; level >= 0; level--) {
        nn_scope block = nn_child(m, "decoder_mono.upconv_%d", level + 1);
        if (level < METRIC3D_LEVELS - 1)
            x = nn_add(x, dpt_residual_unit(nn_child(block, "way_branch"), levels.at[level + 1]));
        x = dpt_residual_unit(nn_child(block, "way_trunk"), nn_relu(x));
        const nn_tensor *next = levels.at[level];
        x = dpt_enlarge(block, x, nn_dim(next, NN_CHANNELS) + (level ? 0 : 2), nn_dim(next, NN_ROWS),
                        nn_dim(next, NN_COLUMNS));
    }
    return x;
}

/* [bins, 1], spaced geometrically. */
static nn_tensor *bin_depths(cairn_graph *graph) {
    nn_tensor *places = nn_coordinates(nn_fill(graph, CAIRN_SHAPE(1, 1, DEPTH_BINS, 1), 0));
    nn_tensor *index = nn_reshape(nn_slice(places, NN_CHANNELS, 0, 1), CAIRN_SHAPE(DEPTH_BINS, 1));
    return nn_exp(nn_scale_shift(index, logf(FARTHEST / NEAREST) / (DEPTH_BINS - 1), logf(NEAREST)));
}

static nn_tensor *guess_depth(nn_scope m, nn_tensor *x) {
    x = nn_conv_relu(m, "depth_regressor.0", x, DEPTH_BINS, 3);
    x = nn_softmax(nn_conv_same(m, "depth_regressor.2", x, DEPTH_BINS, 1));
    nn_tensor *shares = nn_reshape(x, CAIRN_SHAPE(nn_count(x) / DEPTH_BINS, DEPTH_BINS));
    nn_tensor *depth = nn_reshape(nn_matmul(shares, bin_depths(m.graph), (nn_matmul_opts){0}),
                                  CAIRN_SHAPE(nn_dim(x, NN_BATCH), nn_dim(x, NN_ROWS), nn_dim(x, NN_COLUMNS), 1));
    return nn_scale_shift(nn_clamp(depth, NEAREST, FARTHEST), 1 / DEPTH_UNIT, -FARTHEST / DEPTH_UNIT);
}

static nn_tensor *guess_normal(nn_scope m, nn_tensor *x) {
    m = nn_child(m, "normal_predictor");
    x = nn_conv_relu(m, "0", x, STATE_WIDTH, 3);
    x = nn_conv_relu(m, "2", x, STATE_WIDTH, 1);
    x = nn_conv_relu(m, "4", x, STATE_WIDTH, 1);
    return nn_unit_length(nn_conv_same(m, "6", x, 3, 1));
}

static nn_tensor *elu(nn_tensor *x) {
    return nn_add(nn_relu(x), nn_expm1(nn_clamp(x, -INFINITY, 0)));
}

static nn_tensor *first_guess(nn_scope m, nn_tensor *fused) {
    int64_t width = nn_dim(fused, NN_CHANNELS) - 2;
    nn_tensor *x = nn_slice(fused, NN_CHANNELS, 0, width), *rest = nn_float(nn_slice(fused, NN_CHANNELS, width, 2));
    nn_tensor *depth = guess_depth(m, x);
    nn_tensor *concentration = nn_scale_shift(elu(nn_slice(rest, NN_CHANNELS, 1, 1)), 1, 1.01F);
    return nn_cat(NN_CHANNELS, depth, nn_slice(rest, NN_CHANNELS, 0, 1), guess_normal(m, x), concentration);
}

static nn_tensor *context_head(nn_scope m, int level, int head, nn_tensor *x) {
    m = nn_child(m, "context_feature_encoder.outputs%02d.%d", 4 << level, head);
    return nn_conv_same(m, "1", nn_residual_block(nn_child(m, "0"), x, STATE_WIDTH, 1, NN_LAYER_NORM), STATE_WIDTH, 3);
}

static metric3d_maps first_states(nn_scope m, pyramid levels) {
    metric3d_maps maps = {0};
    for (int level = 0; level < METRIC3D_LEVELS; level++) {
        maps.states[level] = nn_tanh(context_head(m, level, 0, levels.at[level]));
        maps.gates[level] = nn_conv_same(m, cairn_arena_printf(&m.graph->arena, "context_zqr_convs.%d", level),
                                         nn_relu(context_head(m, level, 1, levels.at[level])), 3L * STATE_WIDTH, 3);
    }
    return maps;
}

static nn_tensor *resize_to(nn_tensor *x, const nn_tensor *like) {
    int64_t rows = nn_dim(like, NN_ROWS), columns = nn_dim(like, NN_COLUMNS);
    return rows == nn_dim(x, NN_ROWS) && columns == nn_dim(x, NN_COLUMNS) ? x : nn_resize_bilinear(x, rows, columns);
}

static void advance(nn_scope m, metric3d_maps *maps, int level, nn_tensor *guess) {
    nn_window halving = {3, 2, 1};
    nn_tensor **h = maps->states;
    nn_tensor *finer =
        level ? resize_to(nn_avg_pool(h[level - 1], halving, halving), h[level]) : nn_cast(guess, h[0]->dtype);
    nn_tensor *coarser = level < METRIC3D_LEVELS - 1 ? resize_to(h[level + 1], h[level]) : NULL;
    h[level] = nn_conv_gru(nn_child(m, "gru%02d", 8 << level), h[level], finer, coarser,
                           nn_gru_context_of(maps->gates[level]));
}

/* The coarser a level, the more often it is updated. */
static nn_tensor *refine(nn_scope m, metric3d_maps *maps, nn_tensor *guess) {
    for (int finest = METRIC3D_LEVELS - 1; finest >= 0; finest--)
        for (int level = METRIC3D_LEVELS - 1; level >= finest; level--)
            advance(m, maps, level, guess);
    nn_scope head = nn_child(m, "flow_head");
    nn_tensor *depth = nn_conv_relu(head, "conv1d", maps->states[0], STATE_WIDTH, 3);
    nn_tensor *normal = nn_conv_relu(head, "conv1n", maps->states[0], STATE_WIDTH, 3);
    return nn_add(guess, nn_cat(NN_CHANNELS, nn_conv_same(head, "conv2d", depth, 2, 3),
                                nn_conv_same(head, "conv2n", normal, 4, 3)));
}

static nn_tensor *fine_depth(nn_scope m, nn_tensor *guess, nn_tensor *state) {
    nn_tensor *logits = nn_conv_relu(m, "mask.0", state, STATE_WIDTH, 3);
    logits = nn_scale(nn_conv_same(m, "mask.2", logits, 9L * UPSAMPLING * UPSAMPLING, 1), 0.25F);
    nn_tensor *depth = nn_convex_upsample(nn_slice(guess, NN_CHANNELS, 0, 1), logits, UPSAMPLING);
    return nn_clamp(nn_scale_shift(depth, DEPTH_UNIT, FARTHEST), NEAREST, FARTHEST);
}

metric3d_maps metric3d_decode(nn_scope m, dinov2_tokens tokens) {
    pyramid levels = read_pyramid(m, tokens);
    nn_tensor *guess = first_guess(m, fuse(m, read_tokens(m, METRIC3D_LEVELS, tokens), levels));
    metric3d_maps maps = first_states(m, levels);
    nn_scope block = nn_child(m, "update_block");
    for (int i = 0; i < ITERATIONS; i++)
        guess = refine(block, &maps, guess);
    maps.depth = fine_depth(block, guess, maps.states[0]);
    return maps;
}
