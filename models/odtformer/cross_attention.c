/* Deformable cross-attention: each head of a query picks points in its voxel, compares what the two views show there
 * at each scale, and takes a weighted sum over the points. */
#include "models/odtformer/odtformer.h"

static const cairn_init zeros = {CAIRN_INIT_CONSTANT, 0};

/* A linear layer whose result starts out the same for every input. */
static nn_tensor *blank_linear(nn_scope m, nn_tensor *x, int64_t out, cairn_init first_bias) {
    nn_tensor *weight = nn_weight(m, "weight", CAIRN_SHAPE(out, nn_dim(x, -1)), zeros);
    return nn_float(nn_apply_linear(x, weight, nn_weight(m, "bias", CAIRN_SHAPE(out), first_bias)));
}

/* Each [N, queries, heads, points]. */
static odt_points pick_points(nn_scope m, const odt_config *config, nn_tensor *x) {
    int64_t heads = config->decoder_layer.num_heads, count = config->decoder_layer.num_points;
    nn_tensor *logits = blank_linear(m, x, heads * count * ODT_AXES, (cairn_init){CAIRN_INIT_NORMAL, 1});
    odt_points points =
        odt_coordinates(nn_sigmoid(logits), CAIRN_SHAPE(nn_dim(x, NN_BATCH), ODT_QUERIES, heads, count));
    nn_tensor *edges = nn_fill(m.graph, CAIRN_SHAPE(ODT_QUERIES), ODT_EDGE);
    for (int axis = 0; axis < ODT_AXES; axis++) {
        float low = (float)config->roi_scale.at[2 * (size_t)axis];
        nn_tensor *corners = nn_scale_shift(odt_query_indices(m.graph, axis), ODT_EDGE, low);
        points.at[axis] = nn_axis_affine(points.at[axis], 1, edges, corners);
    }
    return points;
}

static nn_tensor *projection(nn_scope m, const char *name, nn_tensor *x) {
    m.conv_init = NN_INIT_XAVIER;
    return nn_linear(m, name, x, (nn_linear_opts){.out = nn_dim(x, -1), .zero_bias = true});
}

/* [N, queries, heads x points, a head's width]. As published, the points do not go through the view's pose. */
static nn_tensor *sample(nn_scope m, odt_scale scale, odt_points points) {
    nn_tensor *read =
        nn_read_bilinear(projection(m, "value_proj", scale.map), odt_project(scale.camera, points, 0, -0.5F),
                         odt_project(scale.camera, points, 1, -0.5F));
    return nn_reshape(
        read, CAIRN_SHAPE(nn_dim(read, NN_BATCH), ODT_QUERIES, nn_dim(read, 2) * nn_dim(read, 3), nn_dim(read, -1)));
}

/* Joins the parts, and brings them down to the width of one. */
static nn_tensor *merge(nn_scope m, nn_tensor *const parts[CAIRN_MAX_INPUTS]) {
    nn_tensor *x = nn_cat_all(NN_CHANNELS, parts);
    x = nn_linear(m, "0", x, (nn_linear_opts){.out = nn_dim(x, NN_CHANNELS), .no_bias = true});
    x = nn_relu(nn_norm(m, "1", x, NN_BATCH_NORM));
    x = nn_linear(m, "3", x, (nn_linear_opts){.out = nn_dim(parts[0], NN_CHANNELS), .no_bias = true});
    return nn_relu(nn_norm(m, "4", x, NN_BATCH_NORM));
}

static nn_tensor *match_views(nn_scope m, const odt_tokens *tokens, odt_points points) {
    nn_tensor *scales[CAIRN_MAX_INPUTS] = {0};
    for (int scale = 0; scale < ODT_SCALES; scale++) {
        nn_tensor *views[CAIRN_MAX_INPUTS] = {0};
        for (int view = 0; view < ODT_VIEWS; view++)
            views[view] = sample(m, tokens->at[view][scale], points);
        scales[scale] = merge(nn_child(m, "matching_layer.%d", scale), views);
    }
    return merge(nn_child(m, "feature_distillation"), scales);
}

nn_tensor *odt_cross_attention(nn_scope m, const odt_config *config, nn_tensor *x, const odt_tokens *tokens) {
    const odt_layer_config *layer = &config->decoder_layer;
    odt_points points = pick_points(nn_child(m, "offset_sampler.offset_sampler"), config, x);
    m = nn_child(m, "deform_attn");
    int64_t heads = layer->num_heads, count = layer->num_points, sums = nn_dim(x, NN_BATCH) * ODT_QUERIES * heads;
    nn_tensor *logits = blank_linear(nn_child(m, "attention_weights"), x, heads * count, zeros);
    nn_tensor *weights = nn_softmax(nn_reshape(logits, CAIRN_SHAPE(sums, 1, count)));
    nn_tensor *matches = nn_reshape(match_views(m, tokens, points), CAIRN_SHAPE(sums, count, layer->d_model / heads));
    nn_tensor *joined = nn_reshape(nn_matmul(weights, matches, (nn_matmul_opts){0}), x->shape);
    return nn_dropout(projection(m, "output_proj", joined), m.path, (float)layer->cross_attn_dropout);
}
