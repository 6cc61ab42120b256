/* MASt3R as the matching features: the trained layers on top of the frozen backbone. */
#include "models/backbones/mast3r.h"
#include "models/raftstereo/raftstereo.h"

enum { STEM_WIDTH = 64, MAX_WIDTH = 8192, MAX_DEPTH = 128, MAX_HEADS = 256 };

static nn_tensor *adapt(nn_scope fnet, nn_tensor *x) {
    x = nn_relu(nn_norm(fnet, "layer1.1", nn_conv_same(fnet, "layer1.0", x, STEM_WIDTH, 7), NN_INSTANCE_NORM));
    x = nn_relu(nn_norm(fnet, "layer1.4", nn_conv_same(fnet, "layer1.3", x, STEM_WIDTH, 3), NN_INSTANCE_NORM));
    for (int i = 0; i < 3; i++)
        x = nn_residual_block(nn_child(fnet, "layer2.%d", i), x, i ? RAFTSTEREO_TRUNK_WIDTH : STEM_WIDTH, 1,
                              NN_INSTANCE_NORM);
    return nn_conv_same(fnet, "conv", x, RAFTSTEREO_FEATURE_WIDTH, 1);
}

static raftstereo_pair encode(nn_scope m, const raftstereo_config *config, raftstereo_pair images) {
    mast3r_config backbone = {{config->enc_embed_dim, config->enc_depth, config->enc_num_heads},
                              {config->dec_embed_dim, config->dec_depth, config->dec_num_heads},
                              config->target_size,
                              config->mast3r_model_path};
    nn_scope fnet = nn_child(m, "fnet");
    mast3r_maps maps = mast3r(nn_child(fnet, "mast3r"), backbone, images.left, images.right,
                              nn_dim(images.left, NN_ROWS) >> config->n_downsample,
                              nn_dim(images.left, NN_COLUMNS) >> config->n_downsample);
    return (raftstereo_pair){adapt(fnet, maps.views[0]), adapt(fnet, maps.views[1])};
}

/* Rotary positions turn pairs of values in each half of a head. */
static bool check_heads(const char *stack, int width, int heads, cairn_error *error) {
    return width % (4 * heads) == 0 ||
           cairn_refuse(error, "model.%s_embed_dim is %d, but must be a multiple of 4 times model.%s_num_heads, %d",
                        stack, width, stack, 4 * heads);
}

static bool check(const void *options, cairn_error *error) {
    const raftstereo_config *config = options;
    return check_heads("enc", config->enc_embed_dim, config->enc_num_heads, error) &&
           check_heads("dec", config->dec_embed_dim, config->dec_num_heads, error);
}

static const cairn_option options[] = {
    CAIRN_INT(raftstereo_config, target_size, MAST3R_TARGET_SIZE, 1, RAFTSTEREO_MAX_BACKBONE_SIDE,
              "the long side of the backbone's input"),
    CAIRN_INT(raftstereo_config, enc_embed_dim, 1024, 4, MAX_WIDTH, "the width of MASt3R's encoder"),
    CAIRN_INT(raftstereo_config, enc_depth, 24, 1, MAX_DEPTH, "the encoder's layers"),
    CAIRN_INT(raftstereo_config, enc_num_heads, 16, 1, MAX_HEADS, "the encoder's heads of attention"),
    CAIRN_INT(raftstereo_config, dec_embed_dim, 768, 4, MAX_WIDTH, "the width of MASt3R's two decoders"),
    CAIRN_INT(raftstereo_config, dec_depth, 12, 2, MAX_DEPTH, "each decoder's layers"),
    CAIRN_INT(raftstereo_config, dec_num_heads, 12, 1, MAX_HEADS, "each decoder's heads of attention"),
    CAIRN_OPTIONAL_STRING(raftstereo_config, mast3r_model_path,
                          "the file of the backbone's published weights, unless trainer.loadckpt holds them"),
    {0},
};

const raftstereo_features raftstereo_mast3r_features = {
    .component = {"mast3r", "A frozen MASt3R, on both views together", .options = options, .check = check},
    .encode = encode,
};
