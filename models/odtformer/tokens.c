/* From an image to its tokens: features at four scales, each with a code of its ray, its view and its scale. */
#include "models/blocks/efficientnet.h"
#include "models/blocks/imagenet.h"
#include "models/blocks/pyramid.h"
#include "models/odtformer/odtformer.h"

enum { IMAGENET_CLASSES = 1000 };

static void extract_features(nn_scope m, const odt_backbone_config *config, nn_tensor *image, nn_tensor *maps[]) {
    static const int taken[ODT_SCALES] = {2, 3, 5, 8};
    nn_scope body = nn_child(m, "body");
    nn_efficientnet_opts b0 = {NN_TORCHVISION, .drop_rate = (float)config->stochastic_depth_prob};
    nn_efficientnet_maps stages = nn_efficientnet(body, nn_imagenet_units_of_bytes(image), b0);
    for (int scale = 0; scale < ODT_SCALES; scale++)
        maps[scale] = stages.at[taken[scale]];
    /* Nothing reads it, but the published weights have it. */
    nn_linear(body, "classifier.1", maps[ODT_SCALES - 1], (nn_linear_opts){.out = IMAGENET_CLASSES, .zero_bias = true});
    nn_feature_pyramid(nn_child(m, "fpn"), maps, ODT_SCALES, config->feat_dim);
}

static nn_tensor *embedding(nn_scope m, const char *name, int count, int index, int64_t width) {
    nn_tensor *table = nn_weight(m, name, CAIRN_SHAPE(count, width), (cairn_init){CAIRN_INIT_NORMAL, 1});
    return nn_reshape(nn_slice(table, 0, index, 1), CAIRN_SHAPE(width));
}

static nn_tensor *ray_code(nn_scope m, nn_tensor *numbers, int64_t width) {
    m = nn_child(m, "im_seq_tokenizer.token_position_encoder.encoder");
    m.conv_init = NN_INIT_XAVIER;
    nn_linear_opts layer = {.out = width, .zero_bias = true};
    return nn_linear(m, "2", nn_relu(nn_linear(m, "0", numbers, layer)), layer);
}

/* The views go through the backbone one after the other, so each has batch statistics of its own. */
odt_tokens odt_tokenise(nn_scope m, const odt_config *config, const odt_view views[ODT_VIEWS]) {
    int64_t width = config->backbone.feat_dim;
    odt_tokens tokens;
    for (int view = 0; view < ODT_VIEWS; view++) {
        nn_tensor *maps[ODT_SCALES];
        extract_features(nn_child(m, "backbone"), &config->backbone, views[view].image, maps);
        nn_tensor *of_view = embedding(m, "cam_embeds", ODT_VIEWS, view, width);
        for (int scale = 0; scale < ODT_SCALES; scale++) {
            nn_tensor *label = nn_add(of_view, embedding(m, "level_embeds", ODT_SCALES, scale, width));
            nn_tensor *code = ray_code(m, odt_ray_numbers(config, &views[view], maps[scale]), width);
            code = nn_axis_affine(code, NN_CHANNELS, nn_fill(m.graph, label->shape, 1), label);
            tokens.at[view][scale] = (odt_scale){nn_add(maps[scale], code), odt_camera_for(&views[view], maps[scale])};
        }
    }
    return tokens;
}
