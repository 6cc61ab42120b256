/* The keypoint encoder and the attentional graph network. Both images share all weights.
 *
 * Batch norm updates its running statistics for the first image and then for the second, so the two are always
 * recorded in statements of their own. */
#include "models/superglue/superglue.h"

#include <math.h>
#include <strings.h>

/* One image's features, [B, M, D]. */
typedef struct {
    nn_tensor *x, *count;
} features;

static nn_tensor *linear(nn_scope m, const char *name, nn_tensor *x, nn_linear_opts opts) {
    opts.conv1d = true;
    return nn_linear(m, name, x, opts);
}

/* The published MLPs number their linear layers, norms and ReLUs in one sequence. */
static const char *position(nn_scope m, int index) {
    return cairn_arena_printf(&m.graph->arena, "%d", index);
}

static nn_tensor *mlp(nn_scope m, const superglue_config *config, features in, const cairn_ints *hidden) {
    nn_norm_kind norm = config->norm == SUPERGLUE_BATCH_NORM ? NN_BATCH_NORM : NN_INSTANCE_NORM;
    nn_tensor *x = in.x;
    for (int i = 0; i < hidden->count; i++) {
        x = linear(m, position(m, 3 * i), x, (nn_linear_opts){.out = hidden->at[i]});
        x = nn_relu(nn_padded_norm(m, position(m, 3 * i + 1), x, in.count, norm));
    }
    return linear(m, position(m, 3 * hidden->count), x,
                  (nn_linear_opts){.out = config->descriptor_dim, .zero_bias = true});
}

/* From the image's centre, in units of 0.7 of its longer side. */
static nn_tensor *centred_positions(const superglue_keypoints *image) {
    int64_t batch = nn_dim(image->positions, NN_BATCH);
    nn_tensor *size = nn_reshape(image->size, CAIRN_SHAPE(batch, 1, 2));
    nn_tensor *width = nn_chunk(size, 2, 0, 2), *height = nn_chunk(size, 2, 1, 2);
    nn_tensor *longer = nn_reshape(nn_add(width, nn_relu(nn_sub(height, width))), CAIRN_SHAPE(batch));
    nn_tensor *ones = nn_fill(size->graph, CAIRN_SHAPE(batch, nn_dim(image->positions, 1), 1), 1);
    nn_tensor *centre = nn_matmul(ones, nn_scale(size, 0.5F), (nn_matmul_opts){0});
    nn_tensor *unit = nn_axis_affine(nn_cat(2, ones, ones), NN_BATCH, nn_scale(longer, 0.7F), NULL);
    return nn_divide(nn_sub(image->positions, centre), unit);
}

/* Once the padding is cleared, every layer keeps it finite. */
static features encode(nn_scope m, const superglue_config *config, const superglue_keypoints *image) {
    nn_tensor *scores = nn_reshape(image->scores, CAIRN_SHAPE(nn_dim(image->scores, 0), nn_dim(image->scores, 1), 1));
    features where = {nn_clear_padding(nn_cat(2, centred_positions(image), scores), image->count), image->count};
    nn_tensor *code = mlp(nn_child(m, "kenc.encoder"), config, where, &config->keypoint_encoder);
    return (features){nn_add(nn_clear_padding(image->descriptors, image->count), code), image->count};
}

static nn_tensor *message(nn_scope m, nn_tensor *x, features source) {
    nn_linear_opts merge = {.out = nn_dim(x, NN_CHANNELS)}, projection = {.out = merge.out, .starts_as = "merge"};
    nn_tensor *q = linear(m, "proj.0", x, projection);
    nn_tensor *k = linear(m, "proj.1", source.x, projection);
    nn_tensor *v = linear(m, "proj.2", source.x, projection);
    nn_attention_opts heads = {.heads = SUPERGLUE_HEADS, .interleaved = true};
    return linear(m, "merge", nn_attention(q, k, v, source.count, heads), merge);
}

static features propagate(nn_scope m, const superglue_config *config, features own, features source) {
    nn_tensor *heard = message(nn_child(m, "attn"), own.x, source);
    features both = {nn_cat(NN_CHANNELS, nn_cast(own.x, heard->dtype), heard), own.count};
    nn_tensor *delta = mlp(nn_child(m, "mlp"), config, both, &(cairn_ints){1, {2 * config->descriptor_dim}});
    return (features){nn_add(own.x, delta), own.count};
}

nn_tensor *superglue_similarity(nn_scope m, const superglue_config *config, const superglue_keypoints images[2]) {
    features first = encode(m, config, &images[0]);
    features second = encode(m, config, &images[1]);
    for (int i = 0; i < config->GNN_layers.count; i++) {
        nn_scope layer = nn_child(m, "gnn.layers.%d", i);
        bool cross = !strcasecmp(config->GNN_layers.at[i], "cross");
        features before = first;
        first = propagate(layer, config, first, cross ? second : first);
        second = propagate(layer, config, second, cross ? before : second);
    }
    nn_linear_opts last = {.out = config->descriptor_dim};
    nn_tensor *rows = nn_float(linear(m, "final_proj", first.x, last));
    nn_tensor *columns = nn_float(linear(m, "final_proj", second.x, last));
    return nn_matmul(nn_scale(rows, 1 / sqrtf((float)config->descriptor_dim)), columns,
                     (nn_matmul_opts){.transpose_b = true});
}
