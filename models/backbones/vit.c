#include "models/backbones/vit.h"

#include "kernels/vision.h"
#include "models/blocks/maps.h"

#include <sys/param.h>

enum { MLP_RATIO = 4 };

/* In floating point as published, where it may fall a pixel short of the exact size. */
static int64_t fitted_side(int64_t side, int64_t longest, int target_size, int patch) {
    int64_t scaled = side == longest ? target_size : (int64_t)((double)side * (target_size / (double)longest));
    return roundup(MAX(scaled, 1), patch);
}

nn_tensor *vit_fit_patches(nn_tensor *image, int target_size, int patch) {
    int64_t height = nn_dim(image, NN_ROWS), width = nn_dim(image, NN_COLUMNS), longest = MAX(height, width);
    return nn_resize_bicubic(image, fitted_side(height, longest, target_size, patch),
                             fitted_side(width, longest, target_size, patch), 0);
}

nn_tensor *vit_embed_patches(nn_scope m, nn_tensor *image, int patch, int width) {
    return nn_conv2d(m, "patch_embed.proj", image, (nn_conv_opts){.out = width, .kernel = patch, .stride = patch});
}

nn_tensor *vit_norm(nn_scope m, const char *name, nn_tensor *x) {
    m.norm_eps = 1e-6F;
    return nn_norm(m, name, x, NN_LAYER_NORM);
}

nn_tensor *vit_linear(nn_scope m, const char *name, nn_tensor *x, int64_t out) {
    return nn_linear(m, name, x, (nn_linear_opts){.out = out});
}

nn_tensor *vit_mlp(nn_scope m, nn_tensor *x, int64_t out) {
    return vit_linear(m, "fc2", nn_gelu(vit_linear(m, "fc1", x, MLP_RATIO * nn_dim(x, NN_CHANNELS))), out);
}

static nn_tensor *attend(nn_scope m, nn_tensor *q, nn_tensor *k, nn_tensor *v, vit_block_opts opts) {
    if (opts.rotary_base) {
        q = nn_rotate_by_position(q, opts.heads, opts.rotary_base);
        k = nn_rotate_by_position(k, opts.heads, opts.rotary_base);
    }
    m.graph->module = m.path;
    nn_tensor *y =
        nn_attention(nn_as_tokens(q), nn_as_tokens(k), nn_as_tokens(v), NULL, (nn_attention_opts){.heads = opts.heads});
    return vit_linear(m, "proj", nn_reshape(y, q->shape), nn_dim(q, NN_CHANNELS));
}

static nn_tensor *self_attention(nn_scope m, nn_tensor *x, vit_block_opts opts) {
    nn_tensor *qkv = vit_linear(m, "qkv", x, 3 * nn_dim(x, NN_CHANNELS));
    return attend(m, nn_chunk(qkv, NN_CHANNELS, 0, 3), nn_chunk(qkv, NN_CHANNELS, 1, 3),
                  nn_chunk(qkv, NN_CHANNELS, 2, 3), opts);
}

static nn_tensor *cross_attention(nn_scope m, nn_tensor *x, nn_tensor *other, vit_block_opts opts) {
    int64_t width = nn_dim(x, NN_CHANNELS);
    nn_tensor *q = vit_linear(m, "projq", x, width);
    nn_tensor *k = vit_linear(m, "projk", other, width);
    return attend(m, q, k, vit_linear(m, "projv", other, width), opts);
}

static nn_tensor *layer_scale(nn_scope m, const char *name, nn_tensor *x, vit_block_opts opts) {
    if (!opts.layer_scale)
        return x;
    nn_tensor *gain = nn_weight(m, name, CAIRN_SHAPE(nn_dim(x, NN_CHANNELS)), (cairn_init){CAIRN_INIT_CONSTANT, 1});
    return nn_axis_affine(x, NN_CHANNELS, gain, NULL);
}

nn_tensor *vit_block(nn_scope m, nn_tensor *x, vit_block_opts opts) {
    nn_tensor *y = self_attention(nn_child(m, "attn"), vit_norm(m, "norm1", x), opts);
    x = nn_add(x, layer_scale(m, "ls1.gamma", y, opts));
    y = vit_mlp(nn_child(m, "mlp"), vit_norm(m, "norm2", x), nn_dim(x, NN_CHANNELS));
    return nn_add(x, layer_scale(m, "ls2.gamma", y, opts));
}

nn_tensor *vit_decoder_block(nn_scope m, nn_tensor *x, nn_tensor *other, vit_block_opts opts) {
    x = nn_add(x, self_attention(nn_child(m, "attn"), vit_norm(m, "norm1", x), opts));
    other = vit_norm(m, "norm_y", other);
    x = nn_add(x, cross_attention(nn_child(m, "cross_attn"), vit_norm(m, "norm2", x), other, opts));
    return nn_add(x, vit_mlp(nn_child(m, "mlp"), vit_norm(m, "norm3", x), nn_dim(x, NN_CHANNELS)));
}
