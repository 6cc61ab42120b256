#include "models/backbones/mast3r.h"

#include "kernels/vision.h"
#include "models/backbones/dpt.h"
#include "models/backbones/vit.h"
#include "models/blocks/maps.h"

#include <math.h>

enum { VIEWS = 2, PATCH = 16, ROTARY_BASE = 100, POINT_WIDTH = 3, HEAD_WIDTH = 256, DESCRIPTOR_WIDTH = 24 };

static const dpt_opts dpt = {
    .taps = {{"act_postprocess.0.0", "act_postprocess.0.1", 96},
             {"act_postprocess.1.0", "act_postprocess.1.1", 192},
             {"act_postprocess.2.0", NULL, 384},
             {"act_postprocess.3.0", "act_postprocess.3.1", 768}},
    .width = HEAD_WIDTH,
    .only_doubles = true,
};

static vit_block_opts block_of(mast3r_stack stack) {
    return (vit_block_opts){.heads = stack.heads, .rotary_base = ROTARY_BASE};
}

static nn_tensor *encode(nn_scope m, nn_tensor *images, mast3r_stack encoder) {
    nn_tensor *x = nn_float(vit_embed_patches(m, images, PATCH, encoder.width));
    for (int i = 0; i < encoder.depth; i++)
        x = vit_block(nn_child(m, "enc_blocks.%d", i), x, block_of(encoder));
    return vit_norm(m, "enc_norm", x);
}

/* From each view's first tap, which is the encoder's result, it makes the others. */
static void decode(nn_scope m, nn_tensor *taps[VIEWS][DPT_TAPS], mast3r_stack decoder) {
    nn_tensor *x[VIEWS];
    for (int view = 0; view < VIEWS; view++)
        x[view] = nn_float(vit_linear(m, "decoder_embed", taps[view][0], decoder.width));
    for (int done = 1; done <= decoder.depth; done++) {
        nn_tensor *before[VIEWS] = {x[0], x[1]};
        for (int view = 0; view < VIEWS; view++) {
            nn_scope block = nn_child(m, "dec_blocks%s.%d", view ? "2" : "", done - 1);
            x[view] = vit_decoder_block(block, before[view], before[!view], block_of(decoder));
            if (done == decoder.depth / 2)
                taps[view][1] = x[view];
            if (done == 3 * decoder.depth / 4)
                taps[view][2] = x[view];
        }
    }
    for (int view = 0; view < VIEWS; view++)
        taps[view][3] = vit_norm(m, "dec_norm", x[view]);
}

/* A point's distance is learnt as a logarithm. */
static nn_tensor *stretch(nn_tensor *point) {
    nn_tensor *squared = nn_squared_length(point);
    nn_tensor *inverse = nn_rsqrt(nn_clamp(squared, 1e-16F, INFINITY));
    return nn_mul(nn_mul(point, inverse), nn_expm1(nn_mul(squared, inverse)));
}

static nn_tensor *points(nn_scope m, nn_tensor *const taps[DPT_TAPS]) {
    nn_tensor *x = nn_conv_same(m, "head.0", dpt_head(m, taps, &dpt), HEAD_WIDTH / 2, 3);
    for (int i = 0; i < DPT_TAPS; i++) /* the published weights list these under both names */
        nn_alias(nn_child(m, "scratch"), cairn_arena_printf(&m.graph->arena, "layer_rn.%d", i),
                 cairn_arena_printf(&m.graph->arena, "layer%d_rn", i + 1));
    x = nn_resize_bilinear(x, 2 * nn_dim(x, NN_ROWS), 2 * nn_dim(x, NN_COLUMNS));
    x = nn_conv_relu(m, "head.2", x, HEAD_WIDTH / 2, 3);
    x = nn_float(nn_conv_same(m, "head.4", x, POINT_WIDTH + 1, 1));
    nn_tensor *confidence = nn_scale_shift(nn_exp(nn_slice(x, NN_CHANNELS, POINT_WIDTH, 1)), 1, 1);
    return nn_cat(NN_CHANNELS, stretch(nn_slice(x, NN_CHANNELS, 0, POINT_WIDTH)), confidence);
}

static nn_tensor *descriptors(nn_scope m, nn_tensor *const taps[DPT_TAPS]) {
    nn_tensor *x =
        vit_mlp(m, nn_cat(NN_CHANNELS, taps[0], taps[DPT_TAPS - 1]), (int64_t)(DESCRIPTOR_WIDTH + 1) * PATCH * PATCH);
    x = nn_float(nn_pixel_shuffle(x, PATCH));
    return nn_cat(NN_CHANNELS, nn_unit_length(nn_slice(x, NN_CHANNELS, 0, DESCRIPTOR_WIDTH)),
                  nn_exp(nn_slice(x, NN_CHANNELS, DESCRIPTOR_WIDTH, 1)));
}

mast3r_maps mast3r(nn_scope m, mast3r_config config, nn_tensor *left, nn_tensor *right, int64_t rows, int64_t columns) {
    nn_pretrained(m, (cairn_pretrained){.option = "model.mast3r_model_path",
                                        .path = config.model_path,
                                        .file = "MASt3R_ViTLarge_BaseDecoder_512_catmlpdpt_metric.pth",
                                        .source = "https://github.com/naver/mast3r, under CC BY-NC-SA 4.0 (no "
                                                  "commercial use) and the terms of its training sets",
                                        .frozen = true});
    nn_weight(m, "mask_token", CAIRN_SHAPE(1, 1, config.decoder.width), (cairn_init){0}); /* unused */
    nn_tensor *images = vit_fit_patches(nn_cat(NN_BATCH, left, right), config.target_size, PATCH);
    nn_tensor *encoded = encode(m, images, config.encoder);
    nn_tensor *taps[VIEWS][DPT_TAPS] = {{nn_chunk(encoded, NN_BATCH, 0, VIEWS)},
                                        {nn_chunk(encoded, NN_BATCH, 1, VIEWS)}};
    decode(m, taps, config.decoder);
    mast3r_maps maps;
    for (int view = 0; view < VIEWS; view++) {
        nn_scope head = nn_child(m, "downstream_head%d", view + 1);
        nn_tensor *located = points(nn_child(head, "dpt"), taps[view]);
        nn_tensor *described = descriptors(nn_child(head, "head_local_features"), taps[view]);
        nn_tensor *all = nn_cat(NN_CHANNELS, nn_chunk(images, NN_BATCH, view, VIEWS), located, described);
        maps.views[view] = nn_resize_half_pixel(all, rows, columns);
    }
    return maps;
}
