/* Both frames pass through here as one batch, the first frames before the second, so batch norm pools them. */
#include "models/neuflow/neuflow.h"

#include "models/blocks/maps.h"

static const nn_window same = {3, 1, 1}, halving = {6, 2, 2}, quartering = {8, 4, 2};

static nn_tensor *firsts(nn_tensor *x) {
    return nn_chunk(x, NN_BATCH, 0, 2);
}

static nn_tensor *seconds(nn_tensor *x) {
    return nn_chunk(x, NN_BATCH, 1, 2);
}

static nn_tensor *pool(nn_tensor *x) {
    nn_window pairs = {.size = 2, .stride = 2};
    return nn_avg_pool(x, pairs, pairs);
}

/* Adds each cell's row and column, counted from the middle. They need float32. */
static nn_tensor *with_positions(nn_tensor *map) {
    nn_tensor *grid = nn_coordinates(map), *x = nn_chunk(grid, NN_CHANNELS, 0, 2),
              *y = nn_chunk(grid, NN_CHANNELS, 1, 2);
    return nn_cat(NN_CHANNELS, nn_float(map), nn_scale_shift(y, 1, (float)nn_dim(map, NN_ROWS) / -2),
                  nn_scale_shift(x, 1, (float)nn_dim(map, NN_COLUMNS) / -2));
}

typedef struct {
    nn_tensor *s16, *s8;
} backbone_maps;

static backbone_maps backbone(nn_scope m, const neuflow_config *config, nn_tensor *frames) {
    int f8 = config->feature_dim_s8, f16 = config->feature_dim_s16;
    nn_tensor *half = pool(frames), *quarter = pool(half), *eighth = pool(quarter);
    nn_tensor *s8 = nn_cat(NN_CHANNELS, neuflow_block(m, "block_8_1", half, 2 * f8, quartering),
                           neuflow_block(m, "block_8_2", quarter, f8, halving));
    s8 = neuflow_block(m, "block_cat_8", s8, f8 + config->context_dim_s8, same);
    nn_tensor *s16 = nn_cat(NN_CHANNELS, neuflow_block(m, "block_16_1", eighth, f16, halving),
                            neuflow_block(m, "block_8_16", s8, f16, halving));
    s16 = neuflow_block(m, "block_cat_16", s16, f16 + config->context_dim_s16 - 2, same);
    return (backbone_maps){with_positions(s16), s8};
}

/* Each frame's tokens attend to the other's. */
static nn_tensor *attention_layer(nn_scope m, nn_tensor *x) {
    int64_t width = nn_dim(x, NN_CHANNELS);
    nn_linear_opts project = {.out = width}, widen = {2 * width, .no_bias = true}, narrow = {width, .no_bias = true};
    nn_tensor *other = nn_cat(NN_BATCH, seconds(x), firsts(x));
    nn_tensor *message = nn_attention(nn_linear(m, "q_proj", x, project), nn_linear(m, "k_proj", other, project),
                                      nn_linear(m, "v_proj", other, project), NULL, (nn_attention_opts){.heads = 1});
    message = nn_norm(m, "norm1", nn_linear(m, "merge", message, project), NN_LAYER_NORM);
    message = nn_gelu(nn_linear(m, "mlp.0", nn_cat(NN_CHANNELS, x, message), widen));
    return nn_add(x, nn_norm(m, "norm2", nn_linear(m, "mlp.2", message, narrow), NN_LAYER_NORM));
}

static nn_tensor *cross_attention(nn_scope m, nn_tensor *map) {
    nn_tensor *x = nn_as_tokens(map);
    for (int i = 0; i < 2; i++)
        x = attention_layer(nn_child(m, "layers.%d", i), x);
    return nn_norm(m, "norm", nn_reshape(x, map->shape), NN_BATCH_NORM);
}

typedef struct {
    nn_tensor *features, *context;
} split_map;

static split_map split(nn_tensor *map, int context) {
    return (split_map){.features = nn_slice(map, NN_CHANNELS, context, nn_dim(map, NN_CHANNELS) - context),
                       .context = nn_relu(nn_slice(firsts(map), NN_CHANNELS, 0, context))};
}

static nn_tensor *merge(nn_scope m, nn_tensor *fine, nn_tensor *coarse) {
    int64_t width = nn_dim(fine, NN_CHANNELS);
    nn_tensor *x = nn_gelu(neuflow_conv(m, "0", nn_cat(NN_CHANNELS, fine, neuflow_double(coarse)), width));
    return nn_norm(m, "3", neuflow_conv(m, "2", x, width), NN_BATCH_NORM);
}

static neuflow_level level_of(split_map map) {
    nn_tensor *features = nn_float(map.features);
    return (neuflow_level){firsts(features), seconds(features), map.context};
}

neuflow_encoding neuflow_encode(nn_scope m, const neuflow_config *config, nn_tensor *first, nn_tensor *second) {
    backbone_maps maps = backbone(nn_child(m, "backbone"), config, nn_cat(NN_BATCH, first, second));
    split_map s16 = split(cross_attention(nn_child(m, "cross_attn_s16"), maps.s16), config->context_dim_s16);
    split_map s8 = split(maps.s8, config->context_dim_s8);
    s8.features = merge(nn_child(m, "merge_s8"), s8.features, s16.features);
    s8.context = merge(nn_child(m, "context_merge_s8"), s8.context, s16.context);
    return (neuflow_encoding){level_of(s16), level_of(s8)};
}
