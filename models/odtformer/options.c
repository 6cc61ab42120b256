/* The published config's options. Those that the network fixes are there too, so that its commands carry over. */
#include "models/odtformer/odtformer.h"

#include <math.h>

#define TOLERANCE 1e-6
#define MAX_RATE 0.99

enum { MAX_WIDTH = 4096, MAX_POINTS = 256, MAX_LAYERS = 64 };

static const char *const layer_names[] = {"-1", NULL};
static const char *const loss_names[] = {[ODT_IOU_LOSS] = "iou", [ODT_BCE_LOSS] = "bce", NULL};

static const cairn_option backbone_options[] = {
    CAIRN_INT(odt_backbone_config, feat_dim, 128, 2, MAX_WIDTH, "width of the pyramid and of the tokens"),
    CAIRN_INT(odt_backbone_config, trx_ff_dim, 256, 1, MAX_WIDTH, "the width that decoder_layer.ff_dim is tied to"),
    CAIRN_INT(odt_backbone_config, num_levels, ODT_SCALES, ODT_SCALES, ODT_SCALES, "scales of the pyramid; fixed"),
    CAIRN_ENUM(odt_backbone_config, layer, 0, layer_names, "the pyramid's maps that are used: -1 is all; fixed"),
    CAIRN_FLOAT(odt_backbone_config, stochastic_depth_prob, 0.2, 0, 1,
                "in training, block n of 16 is skipped with n / 16 times this probability"),
    {0},
};

static const cairn_option layer_options[] = {
    CAIRN_INT(odt_layer_config, d_model, 128, 2, MAX_WIDTH, "width of the queries, which must be backbone.feat_dim"),
    CAIRN_INT(odt_layer_config, ff_dim, 256, 1, MAX_WIDTH, "width of the feed-forward layer"),
    CAIRN_INT(odt_layer_config, num_cams, ODT_VIEWS, ODT_VIEWS, ODT_VIEWS, "views; fixed"),
    CAIRN_INT(odt_layer_config, num_levels, ODT_SCALES, ODT_SCALES, ODT_SCALES, "scales that are read; fixed"),
    CAIRN_INT(odt_layer_config, num_heads, 8, 1, MAX_WIDTH, "heads of both attentions"),
    CAIRN_INT(odt_layer_config, num_points, 16, 1, MAX_POINTS, "points that each head picks in its query's voxel"),
    CAIRN_FLOAT(odt_layer_config, dropout, 0.3, 0, MAX_RATE,
                "dropout of each branch, of the self-attention's probabilities and in the feed-forward layer"),
    CAIRN_FLOAT(odt_layer_config, cross_attn_dropout, 0.1, 0, MAX_RATE, "dropout of the cross-attention's result"),
    {0},
};

static const cairn_component enb0fpn = {"enb0fpn", "EfficientNet-B0 with a feature pyramid",
                                        .options = backbone_options};
static const cairn_component deformable_attn = {
    "deformable_attn", "Self-attention, and deformable attention to both views", .options = layer_options};

static const cairn_registry backbones = {"model/backbone", (const cairn_component *const[]){&enb0fpn, NULL}};
static const cairn_registry layers = {"model/decoder_layer", (const cairn_component *const[]){&deformable_attn, NULL}};

const cairn_option odt_options[] = {
    CAIRN_ROI_OPTION(odt_config, -8),
    CAIRN_FLOATS(odt_config, voxel_sizes, (3, 1.5, 0.75, 0.375), 0, ODT_EDGE, "each level's edge, in metres; fixed"),
    CAIRN_BOOL(odt_config, use_ooi_embed, true, "whether a learned vector stands in where a view does not see a query"),
    CAIRN_INTS(odt_config, num_decoder_layers, (3), 1, MAX_LAYERS, "decoder layers"),
    CAIRN_ENUM(odt_config, loss, ODT_IOU_LOSS, loss_names, "1 - the whole batch's soft IoU, or binary cross-entropy"),
    CAIRN_FLOATS(odt_config, loss_weights, (0.30, 0.27, 0.23, 0.20), 0, 1e6, "each level's weight, coarse to fine"),
    CAIRN_PART(odt_config, backbone, &backbones, "what makes the features"),
    CAIRN_PART(odt_config, decoder_layer, &layers, "what fills the queries"),
    {0},
};

static bool check_grid(const odt_config *config, cairn_error *error) {
    for (int level = 0; level < CAIRN_VOXEL_LEVELS; level++)
        if (fabs(config->voxel_sizes.at[level] - cairn_voxel_edge(level)) > TOLERANCE)
            return cairn_refuse(error,
                                "model.voxel_sizes must be [3,1.5,0.75,0.375]: the decoder halves 3 m three times");
    return cairn_check_roi("model.roi_scale", config->roi_scale.at, error);
}

bool odt_check_options(const void *options, cairn_error *error) {
    const odt_config *config = options;
    int width = config->decoder_layer.d_model, heads = config->decoder_layer.num_heads;
    if (width != config->backbone.feat_dim)
        return cairn_refuse(error,
                            "model.decoder_layer.d_model is %d, but model.backbone.feat_dim is %d\n"
                            "  set model.backbone.feat_dim alone; d_model follows it",
                            width, config->backbone.feat_dim);
    if (width % 2 || width % heads)
        return cairn_refuse(error,
                            "model.backbone.feat_dim is %d, but must be even and a multiple of "
                            "model.decoder_layer.num_heads, %d",
                            width, heads);
    return check_grid(config, error);
}

/* The grids have one shape wherever they lie, so labels of another region would train and score without a sign. */
bool odt_check_region(const void *options, const cairn_fields *batch, cairn_error *error) {
    const double *own = ((const odt_config *)options)->roi_scale.at;
    const cairn_array *regions = cairn_fields_find(batch, "roi_scale");
    for (int64_t i = 0; regions && regions->data && i < regions->shape.dim[0]; i++) {
        const float *given = (const float *)regions->data + 6 * i;
        if (given[0] != (float)own[0] || given[2] != (float)own[2] || given[4] != (float)own[4])
            return cairn_refuse(error,
                                "model.roi_scale starts at (%g, %g, %g), but the data's region at (%g, %g, %g)\n"
                                "  give dataset.roi_scale the same value; in a mix, each member's roi_scale; for input "
                                "pairs, predict.roi_scale",
                                own[0], own[2], own[4], given[0], given[2], given[4]);
    }
    return true;
}
