#include "models/maskrcnn/maskrcnn.h"

#include "models/blocks/imagenet.h"
#include "models/blocks/pyramid.h"

#include <math.h>
#include <sys/param.h>

enum { COARSEST_STRIDE = 32, EXPANSION = 4 };

/* Nothing else keeps a fresh network's values in range while its norms are frozen: at 1, each block would double their
 * variance. */
#define FIRST_BRANCH_GAIN 0.25

static nn_tensor *standardise_as_imagenet(nn_tensor *image) {
    nn_tensor *mean = nn_imagenet_mean(image->graph), *deviation = nn_imagenet_deviation(image->graph);
    nn_tensor *gain = nn_divide(nn_fill(image->graph, CAIRN_SHAPE(3), 1 / 255.0F), deviation);
    return nn_axis_affine(image, NN_CHANNELS, gain, nn_scale(nn_divide(mean, deviation), -1));
}

/* Rounding down may leave a side one short of its limit, as it does in torchvision. */
static nn_tensor *resize(const maskrcnn_config *config, nn_tensor *image) {
    double height = (double)nn_dim(image, NN_ROWS), width = (double)nn_dim(image, NN_COLUMNS);
    double scale = fmin(config->min_size / fmin(height, width), config->max_size / fmax(height, width));
    return scale == 1 ? image
                      : nn_resize_half_pixel(image, (int64_t)fmax(height * scale, 1), (int64_t)fmax(width * scale, 1));
}

static nn_tensor *pad(nn_tensor *image, int axis) {
    cairn_shape margin = image->shape;
    margin.dim[axis] = roundup(nn_dim(image, axis), COARSEST_STRIDE) - nn_dim(image, axis);
    return margin.dim[axis] ? nn_cat(axis, image, nn_fill(image->graph, margin, 0)) : image;
}

static nn_tensor *buffer(nn_scope m, const char *name, int64_t size, double first_value) {
    return cairn_graph_param(m.graph, (cairn_param){.name = nn_child(m, "%s", name).path,
                                                    .shape = CAIRN_SHAPE(size),
                                                    .kind = CAIRN_BUFFER,
                                                    .init = {CAIRN_INIT_CONSTANT, first_value}});
}

/* Unlike NN_FROZEN_BATCH_NORM, the frozen form learns no gain or bias either. */
static nn_tensor *norm(nn_scope m, const maskrcnn_config *config, const char *name, nn_tensor *x, double first_gain) {
    if (!config->freeze_bn)
        return nn_norm(m, name, x, NN_BATCH_NORM);
    m = nn_child(m, "%s", name);
    int64_t width = nn_dim(x, NN_CHANNELS);
    nn_tensor *weight = buffer(m, "weight", width, first_gain), *bias = buffer(m, "bias", width, 0);
    nn_tensor *mean = buffer(m, "running_mean", width, 0), *variance = buffer(m, "running_var", width, 1);
    nn_tensor *gain = nn_mul(weight, nn_rsqrt(nn_scale_shift(variance, 1, (float)config->frozen_bn_eps)));
    return nn_axis_affine(x, NN_CHANNELS, gain, nn_sub(bias, nn_mul(mean, gain)));
}

static nn_tensor *conv(nn_scope m, const char *name, nn_tensor *x, int64_t out, int kernel, int stride) {
    return nn_conv2d(
        m, name, x, (nn_conv_opts){.out = out, .kernel = kernel, .stride = stride, .pad = kernel / 2, .no_bias = true});
}

static nn_tensor *bottleneck(nn_scope m, const maskrcnn_config *config, nn_tensor *x, int64_t width, int stride) {
    nn_tensor *y = nn_relu(norm(m, config, "bn1", conv(m, "conv1", x, width, 1, 1), 1));
    y = nn_relu(norm(m, config, "bn2", conv(m, "conv2", y, width, 3, stride), 1));
    y = norm(m, config, "bn3", conv(m, "conv3", y, EXPANSION * width, 1, 1), FIRST_BRANCH_GAIN);
    if (nn_dim(x, NN_CHANNELS) != EXPANSION * width)
        x = norm(m, config, "downsample.1", conv(m, "downsample.0", x, EXPANSION * width, 1, stride), 1);
    return nn_relu(nn_add(x, y));
}

/* The stem is layer 0. A weight that no gradient reaches is not trained. */
static nn_tensor *after_layer(const maskrcnn_config *config, int layer, nn_tensor *x) {
    return layer + config->trainable_backbone_layers <= MASKRCNN_STAGES ? nn_detach(x) : x;
}

static void resnet(nn_scope m, const maskrcnn_config *config, nn_tensor *image, nn_tensor *maps[MASKRCNN_STAGES]) {
    nn_pretrained(m, (cairn_pretrained){.option = "model.weights_backbone",
                                        .path = config->weights_backbone,
                                        .file = "model.safetensors",
                                        .source = "timm/resnet50.a1_in1k on Hugging Face (Apache-2.0)"});
    m.conv_init = NN_INIT_KAIMING_OUT;
    nn_tensor *x = nn_relu(norm(m, config, "bn1", conv(m, "conv1", image, config->backbone_width, 7, 2), 1));
    x = after_layer(config, 0, nn_max_pool(x, (nn_window){3, 2, 1}));
    for (int stage = 0; stage < MASKRCNN_STAGES; stage++) {
        for (int block = 0; block < config->backbone_blocks.at[stage]; block++)
            x = bottleneck(nn_child(m, "layer%d.%d", stage + 1, block), config, x,
                           (int64_t)config->backbone_width << stage, stage && !block ? 2 : 1);
        maps[stage] = x = after_layer(config, stage + 1, x);
    }
}

maskrcnn_features maskrcnn_backbone(nn_scope m, const maskrcnn_config *config, nn_tensor *image) {
    image = resize(config, standardise_as_imagenet(image));
    nn_tensor *padded = pad(pad(image, NN_COLUMNS), NN_ROWS);
    maskrcnn_features features = {.image = maskrcnn_extent_of(image), .padded = maskrcnn_extent_of(padded)};
    resnet(nn_child(m, "body"), config, padded, features.levels);
    nn_feature_pyramid(nn_child(m, "fpn"), features.levels, MASKRCNN_STAGES, config->fpn_channels);
    nn_window every_second = {.size = 1, .stride = 2};
    features.levels[MASKRCNN_STAGES] = nn_avg_pool(features.levels[MASKRCNN_STAGES - 1], every_second, every_second);
    return features;
}
