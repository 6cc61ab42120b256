/* The queries, and the decoder layers that fill them from the tokens. */
#include "models/odtformer/odtformer.h"

#include "models/blocks/maps.h"

#include <math.h>

static nn_tensor *first_queries(nn_scope m, int64_t batch, int64_t width) {
    nn_linear_opts layer = {.out = width};
    nn_tensor *hidden = nn_relu(nn_linear(m, "0", odt_query_sines(m.graph, width), layer));
    return nn_tile(nn_linear(m, "2", hidden, layer), CAIRN_SHAPE(batch, ODT_QUERIES, width));
}

/* What a view's coarsest tokens show at the queries' anchors, [N x queries, width], and 1 where it sees them. */
typedef struct {
    nn_tensor *seen, *visible;
} glimpse;

static nn_tensor *within(nn_tensor *place, int64_t size) {
    nn_tensor *outside = nn_add(nn_below(place, 0), nn_below(nn_scale(place, -1), (float)(1 - size)));
    return nn_scale_shift(outside, -1, 1);
}

static glimpse look(odt_scale scale, odt_points anchors) {
    nn_tensor *columns = odt_project(scale.camera, anchors, 0, 0), *rows = odt_project(scale.camera, anchors, 1, 0);
    nn_tensor *inside =
        nn_mul(within(columns, nn_dim(scale.map, NN_COLUMNS)), within(rows, nn_dim(scale.map, NN_ROWS)));
    nn_tensor *ahead = nn_below(nn_scale(anchors.at[2], -1), -ODT_LEAST_DEPTH);
    nn_tensor *seen = nn_float(nn_read_bilinear(scale.map, columns, rows));
    return (glimpse){nn_reshape(seen, CAIRN_SHAPE(nn_count(rows), nn_dim(seen, -1))),
                     nn_reshape(nn_mul(inside, ahead), CAIRN_SHAPE(nn_count(rows)))};
}

static nn_tensor *replace_unseen(nn_scope m, glimpse g) {
    cairn_shape shape = CAIRN_SHAPE(1, nn_dim(g.seen, -1), 1, 1);
    nn_tensor *unseen = nn_tile(nn_weight(m, "ooi_embed", shape, (cairn_init){CAIRN_INIT_NORMAL, 1}), g.seen->shape);
    return nn_add(unseen, nn_axis_affine(nn_sub(g.seen, unseen), 0, g.visible, NULL));
}

static nn_tensor *query_positions(nn_scope m, const odt_config *config, const odt_view views[ODT_VIEWS],
                                  const odt_tokens *tokens) {
    glimpse left = look(tokens->at[0][ODT_SCALES - 1], odt_anchors(config, &views[0]));
    glimpse right = look(tokens->at[1][ODT_SCALES - 1], odt_anchors(config, &views[1]));
    if (config->use_ooi_embed)
        return nn_scale(nn_add(replace_unseen(m, left), replace_unseen(m, right)), 0.5F);
    nn_tensor *share = nn_scale_shift(nn_mul(left.visible, right.visible), -0.5F, 1); /* a half where both see it */
    return nn_axis_affine(nn_add(left.seen, right.seen), 0, share, NULL);
}

/* The queries, keys or values of PyTorch's multi-head attention: [N, heads, queries, a head's width]. */
static nn_tensor *heads_of(nn_scope m, nn_tensor *x, int part, int64_t heads) {
    int64_t width = nn_dim(x, -1);
    cairn_init xavier = {CAIRN_INIT_UNIFORM, sqrt(6 / (4 * (double)width))};
    nn_tensor *weight = nn_weight(m, "in_proj_weight", CAIRN_SHAPE(3 * width, width), xavier);
    nn_tensor *bias = nn_weight(m, "in_proj_bias", CAIRN_SHAPE(3 * width), (cairn_init){CAIRN_INIT_CONSTANT, 0});
    nn_tensor *y = nn_apply_linear(x, nn_chunk(weight, 0, part, 3), nn_chunk(bias, 0, part, 3));
    return nn_permute(nn_reshape(y, CAIRN_SHAPE(nn_dim(x, NN_BATCH), ODT_QUERIES, heads, width / heads)), "nqhd",
                      "nhqd");
}

/* Unlike nn_attention it stores the probabilities, which are few, since dropout acts on them. */
static nn_tensor *self_attention(nn_scope m, const odt_layer_config *layer, nn_tensor *x, nn_tensor *positions) {
    nn_tensor *placed = nn_add(x, positions);
    nn_tensor *q = heads_of(m, placed, 0, layer->num_heads), *k = heads_of(m, placed, 1, layer->num_heads);
    nn_tensor *scores =
        nn_matmul(nn_scale(q, 1 / sqrtf((float)nn_dim(q, -1))), k, (nn_matmul_opts){.transpose_b = true});
    nn_tensor *weights = nn_dropout(nn_softmax(scores), m.path, (float)layer->dropout);
    nn_tensor *heard = nn_matmul(weights, heads_of(m, x, 2, layer->num_heads), (nn_matmul_opts){0});
    return nn_linear(m, "out_proj", nn_reshape(nn_permute(heard, "nhqd", "nqhd"), x->shape),
                     (nn_linear_opts){.out = layer->d_model, .zero_bias = true});
}

static nn_tensor *feed_forward(nn_scope m, const odt_layer_config *layer, nn_tensor *x) {
    nn_tensor *hidden = nn_relu(nn_linear(m, "linear1", x, (nn_linear_opts){.out = layer->ff_dim}));
    hidden = nn_dropout(hidden, m.path, (float)layer->dropout);
    return nn_linear(m, "linear2", hidden, (nn_linear_opts){.out = layer->d_model});
}

static nn_tensor *add_and_norm(nn_scope m, const char *norm, const odt_layer_config *layer, nn_tensor *x,
                               nn_tensor *branch) {
    branch = nn_dropout(branch, nn_child(m, "%s", norm).path, (float)layer->dropout);
    return nn_norm(m, norm, nn_add(x, branch), NN_LAYER_NORM);
}

/* As published, norm2 comes first, and x enters the cross-attention's sum twice. */
static nn_tensor *decoder_layer(nn_scope m, const odt_config *config, nn_tensor *x, nn_tensor *positions,
                                const odt_tokens *tokens) {
    const odt_layer_config *layer = &config->decoder_layer;
    x = add_and_norm(m, "norm2", layer, x, self_attention(nn_child(m, "self_attn"), layer, x, positions));
    x = add_and_norm(m, "norm1", layer, x,
                     nn_add(odt_cross_attention(nn_child(m, "cross_attn"), config, x, tokens), x));
    return add_and_norm(m, "norm3", layer, x, feed_forward(m, layer, x));
}

nn_tensor *odt_decode_queries(nn_scope m, const odt_config *config, const odt_view views[ODT_VIEWS],
                              const odt_tokens *tokens) {
    nn_tensor *x =
        first_queries(nn_child(m, "position_encoder"), nn_dim(views->image, NN_BATCH), config->decoder_layer.d_model);
    m = nn_child(m, "deform_decoders.0");
    nn_tensor *positions = nn_reshape(query_positions(m, config, views, tokens), x->shape);
    for (int i = 0; i < config->num_decoder_layers.at[0]; i++) {
        nn_scope layer = nn_child(m, "layers.%d", i);
        x = decoder_layer(layer, config, x, positions, tokens);
        nn_start_as(layer, nn_child(m, "layers.0"));
    }
    return x;
}
