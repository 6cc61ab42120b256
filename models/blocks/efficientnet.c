#include "models/blocks/efficientnet.h"

#include <math.h>

enum { STEM_WIDTH = 32, EXPANSION = 6, SQUEEZE = 4, HEAD_EXPANSION = 4, WIDTH_STEP = 8 };

/* B0's. */
static const struct {
    int blocks, kernel, stride, width;
} stages[NN_EFFICIENTNET_STAGES] = {{1, 3, 1, 16},  {2, 3, 2, 24},  {2, 5, 2, 40}, {3, 3, 2, 80},
                                    {3, 5, 1, 112}, {4, 5, 2, 192}, {1, 3, 1, 320}};

static const struct { double width, depth; } variants[] = {{1, 1}, {1, 1.1}, {1.1, 1.2}, {1.2, 1.4}};

/* The nearest multiple of 8, or the next if that would lose over a tenth. */
static int64_t width_of(nn_efficientnet_opts opts, int in_b0) {
    double exact = in_b0 * variants[opts.variant].width;
    int64_t width = lround(exact / WIDTH_STEP) * WIDTH_STEP;
    return (double)width < 0.9 * exact ? width + WIDTH_STEP : width;
}

static int blocks_of(nn_efficientnet_opts opts, int stage) {
    return (int)ceil(stages[stage].blocks * variants[opts.variant].depth);
}

/* Two layers: a convolution and its norm, or the gate's. */
typedef struct {
    const char *first, *second;
} keys;

typedef struct {
    keys expand, depthwise, gate, project;
} block_keys;

typedef struct {
    block_keys with_expansion, without;
    keys stem, head;
} port_keys;

#define NAMED_BLOCK(_)                                                                                                 \
    {                                                                                                                  \
        {_ "expand_conv", _ "bn0"}, {_ "depthwise_conv", _ "bn1"}, {_ "se_reduce", _ "se_expand"}, {                   \
            _ "project_conv", _ "bn2"                                                                                  \
        }                                                                                                              \
    }

static const port_keys ports[] = {
    [NN_TORCHVISION] = {{{"0.0", "0.1"}, {"1.0", "1.1"}, {"2.fc1", "2.fc2"}, {"3.0", "3.1"}},
                        {{NULL, NULL}, {"0.0", "0.1"}, {"1.fc1", "1.fc2"}, {"2.0", "2.1"}},
                        {"features.0.0", "features.0.1"},
                        {"features.8.0", "features.8.1"}},
    [NN_EFFICIENTNET_PYTORCH] = {NAMED_BLOCK("_"), NAMED_BLOCK("_"), {"_conv_stem", "_bn0"}, {"_conv_head", "_bn1"}},
    [NN_MONOCULAR_FUSION] = {NAMED_BLOCK(""), NAMED_BLOCK(""), .stem = {"stem.0", "stem.1"}},
};

/* The second port pads as TensorFlow would an input of even size, whatever the size is. */
static nn_padding padding_of(nn_efficientnet_port port, int kernel, int stride) {
    return (nn_padding){port == NN_EFFICIENTNET_PYTORCH ? (kernel - stride) / 2 : kernel / 2, kernel / 2};
}

static nn_tensor *norm(nn_scope m, keys k, nn_tensor *x, nn_efficientnet_opts opts) {
    return nn_norm(m, k.second, x, opts.frozen_norm ? NN_FROZEN_BATCH_NORM : NN_BATCH_NORM);
}

static nn_tensor *stem(nn_scope m, nn_tensor *x, nn_efficientnet_opts opts) {
    keys k = ports[opts.port].stem;
    nn_padding pad = padding_of(opts.port, 3, 2);
    nn_conv_opts conv = {width_of(opts, STEM_WIDTH), .kernel = 3, .stride = 2, pad.before, .no_bias = true};
    x = nn_conv2d(m, k.first, nn_pad_behind(x, pad.after - pad.before), conv);
    return nn_silu(norm(m, k, x, opts));
}

static nn_tensor *project(nn_scope m, keys k, nn_tensor *x, int64_t width, nn_efficientnet_opts opts) {
    x = nn_conv2d(m, k.first, x, (nn_conv_opts){width, .kernel = 1, .no_bias = true});
    return norm(m, k, x, opts);
}

static nn_tensor *squeeze_and_excite(nn_scope m, keys k, nn_tensor *x, int64_t width, bool zero_bias) {
    nn_conv_opts squeeze = {width, .kernel = 1, .zero_bias = zero_bias};
    nn_conv_opts excite = {nn_dim(x, NN_CHANNELS), .kernel = 1, .zero_bias = zero_bias};
    nn_tensor *hidden = nn_silu(nn_conv2d(m, k.first, nn_spatial_mean(x), squeeze));
    return nn_gate(x, nn_sigmoid(nn_conv2d(m, k.second, hidden, excite)));
}

/* The inverted bottleneck, without its shortcut. The first stage does not expand. */
static nn_tensor *branch(nn_scope m, nn_tensor *x, nn_efficientnet_opts opts, int stage, int stride) {
    const block_keys *k = stage ? &ports[opts.port].with_expansion : &ports[opts.port].without;
    int64_t in = nn_dim(x, NN_CHANNELS);
    int kernel = stages[stage].kernel;
    if (stage)
        x = nn_silu(project(m, k->expand, x, EXPANSION * in, opts));
    x = nn_depthwise_conv2d(m, k->depthwise.first, x, kernel, stride, padding_of(opts.port, kernel, stride));
    x = nn_silu(norm(m, k->depthwise, x, opts));
    x = squeeze_and_excite(m, k->gate, x, in / SQUEEZE, opts.port == NN_TORCHVISION);
    return project(m, k->project, x, width_of(opts, stages[stage].width), opts);
}

static nn_scope with_constants(nn_scope m, nn_efficientnet_port port) {
    m.conv_init = port == NN_TORCHVISION ? NN_INIT_KAIMING_OUT : NN_INIT_PYTORCH;
    if (port == NN_EFFICIENTNET_PYTORCH) {
        m.norm_eps = 1e-3F;
        m.norm_momentum = 0.01F;
    }
    return m;
}

static nn_scope block_scope(nn_scope m, nn_efficientnet_port port, int stage, int in_stage, int in_all) {
    if (port == NN_TORCHVISION)
        return nn_child(m, "features.%d.%d.block", stage + 1, in_stage);
    return port == NN_EFFICIENTNET_PYTORCH ? nn_child(m, "_blocks.%d", in_all)
                                           : nn_child(m, "blocks.%d.%d", stage, in_stage);
}

nn_efficientnet_maps nn_efficientnet(nn_scope m, nn_tensor *image, nn_efficientnet_opts opts) {
    m = with_constants(m, opts.port);
    int total = 0, number = 0;
    for (int stage = 0; stage < NN_EFFICIENTNET_STAGES; stage++)
        total += blocks_of(opts, stage);

    nn_tensor *x = stem(m, image, opts);
    nn_efficientnet_maps maps = {{x}};
    for (int stage = 0; stage < NN_EFFICIENTNET_STAGES; stage++) {
        for (int i = 0; i < blocks_of(opts, stage); i++, number++) {
            nn_scope block = block_scope(m, opts.port, stage, i, number);
            nn_tensor *y = branch(block, x, opts, stage, i ? 1 : stages[stage].stride);
            x = i ? nn_add(x, nn_drop_samples(y, block.path, opts.drop_rate * (float)number / (float)total)) : y;
        }
        maps.at[stage + 1] = x;
        if (stage + 1 == opts.stages)
            return maps;
    }
    x = project(m, ports[opts.port].head, x, HEAD_EXPANSION * nn_dim(x, NN_CHANNELS), opts);
    maps.at[NN_EFFICIENTNET_STAGES + 1] = nn_silu(x);
    return maps;
}
