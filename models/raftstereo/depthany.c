/* Depth Anything V2 as the context and as the matching features: the trained layers on top of the frozen backbone. */
#include "models/backbones/depth_anything.h"
#include "models/raftstereo/raftstereo.h"

enum { ADAPTER_WIDTH = 256 };

static depth_anything_maps adapted(nn_scope m, const raftstereo_config *config, nn_tensor *image) {
    depth_anything_config backbone = {config->encoder, config->target_size, config->depthany_model_dir};
    depth_anything_maps maps =
        depth_anything(nn_child(m, "depth_anything"), backbone, image, nn_dim(image, NN_ROWS) >> config->n_downsample,
                       nn_dim(image, NN_COLUMNS) >> config->n_downsample);
    maps.features = nn_conv_relu(m, "layer1.0", maps.features, ADAPTER_WIDTH, 3);
    maps.features = nn_conv_relu(m, "layer1.2", maps.features, RAFTSTEREO_TRUNK_WIDTH, 3);
    return maps;
}

static nn_tensor *view_features(nn_scope fnet, const raftstereo_config *config, nn_tensor *image) {
    nn_tensor *x = adapted(fnet, config, image).features;
    x = nn_residual_stage(nn_child(fnet, "layer2"), x, RAFTSTEREO_TRUNK_WIDTH, 1, NN_INSTANCE_NORM);
    return nn_conv_same(fnet, "conv", x, RAFTSTEREO_FEATURE_WIDTH, 1);
}

static raftstereo_pair encode_features(nn_scope m, const raftstereo_config *config, raftstereo_pair images) {
    nn_scope fnet = nn_child(m, "fnet");
    return (raftstereo_pair){view_features(fnet, config, images.left), view_features(fnet, config, images.right)};
}

static raftstereo_state encode_context(nn_scope m, const raftstereo_config *config, raftstereo_pair images) {
    nn_scope cnet = nn_child(m, "cnet");
    depth_anything_maps maps = adapted(cnet, config, images.left);
    raftstereo_state state = raftstereo_first_state(m, cnet, config, maps.features, 2);
    state.mono = nn_float(maps.depth);
    return state;
}

static const cairn_option options[] = {
    CAIRN_ENUM(raftstereo_config, encoder, DINOV2_VITL, dinov2_size_names, "the backbone's size"),
    CAIRN_INT(raftstereo_config, target_size, DEPTH_ANYTHING_TARGET_SIZE, 1, RAFTSTEREO_MAX_BACKBONE_SIDE,
              "the long side of the backbone's input"),
    CAIRN_OPTIONAL_STRING(raftstereo_config, depthany_model_dir,
                          "the folder with the backbone's published weights, unless trainer.loadckpt holds them"),
    {0},
};

const raftstereo_features raftstereo_depthany_features = {
    .component = {"depthany", "A frozen Depth Anything V2, on each view", .options = options},
    .encode = encode_features,
};

const raftstereo_context raftstereo_depthany_context = {
    .component = {"depthany", "A frozen Depth Anything V2, which also gives the monocular map", .options = options},
    .encode = encode_context,
    .monocular = true,
};
