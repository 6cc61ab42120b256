/* The vision transformer (Dosovitskiy et al., 2021), under the keys that its descendants share. Tokens are a map,
 * [N, rows, columns, width]; where they have no grid, it has one row. */
#pragma once

#include "models/blocks/layers.h"

typedef struct {
    int heads;
    bool layer_scale;  /* a gain for each channel of what a block adds */
    float rotary_base; /* unless 0, attention knows the tokens' places on their grid */
} vit_block_opts;

/* Resizes an image so that its long side is `target_size`, with both sides then rounded up to whole patches. */
nn_tensor *vit_fit_patches(nn_tensor *image, int target_size, int patch);

nn_tensor *vit_embed_patches(nn_scope m, nn_tensor *image, int patch, int width);
nn_tensor *vit_norm(nn_scope m, const char *name, nn_tensor *x);
nn_tensor *vit_linear(nn_scope m, const char *name, nn_tensor *x, int64_t out);

/* Two layers, with four times the input's width between them. */
nn_tensor *vit_mlp(nn_scope m, nn_tensor *x, int64_t out);

nn_tensor *vit_block(nn_scope m, nn_tensor *x, vit_block_opts opts);

/* CroCo's (Weinzaepfel et al., 2022), which also attends to another view's tokens. It has no layer scales. */
nn_tensor *vit_decoder_block(nn_scope m, nn_tensor *x, nn_tensor *other, vit_block_opts opts);
