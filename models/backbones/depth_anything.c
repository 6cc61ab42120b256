#include "models/backbones/depth_anything.h"

#include "models/backbones/dpt.h"
#include "models/backbones/vit.h"
#include "models/blocks/imagenet.h"

enum { DEPTH_WIDTH = 32 };

#define SOURCE(size, licence)                                                                                          \
    "https://huggingface.co/depth-anything/Depth-Anything-V2-" size ", under " licence                                 \
    "; model.encoder chooses the size"

static const struct {
    int blocks[DPT_TAPS], widths[DPT_TAPS], head_width;
    const char *source;
} sizes[] = {
    [DINOV2_VITS] = {{2, 5, 8, 11}, {48, 96, 192, 384}, 64, SOURCE("Small", "Apache-2.0")},
    [DINOV2_VITB] = {{2, 5, 8, 11}, {96, 192, 384, 768}, 128, SOURCE("Base", "CC BY-NC 4.0 (no commercial use)")},
    [DINOV2_VITL] = {{4, 11, 17, 23}, {256, 512, 1024, 1024}, 256, SOURCE("Large", "CC BY-NC 4.0 (no commercial use)")},
};

static void declare_file(nn_scope m, depth_anything_config config) {
    const char *file =
        cairn_arena_printf(&m.graph->arena, "depth_anything_v2_%s.pth", dinov2_size_names[config.encoder]);
    nn_pretrained(m, (cairn_pretrained){.option = "model.depthany_model_dir",
                                        .path = config.model_dir,
                                        .file = file,
                                        .source = sizes[config.encoder].source,
                                        .frozen = true});
}

static nn_tensor *features_of(nn_scope head, const dinov2_outputs *tokens, dinov2_size size) {
    nn_tensor *taps[DPT_TAPS];
    dpt_opts opts = {.width = sizes[size].head_width};
    for (int i = 0; i < DPT_TAPS; i++) {
        taps[i] = tokens->after[sizes[size].blocks[i]].patches;
        opts.taps[i] = (dpt_tap){cairn_arena_printf(&head.graph->arena, "projects.%d", i),
                                 cairn_arena_printf(&head.graph->arena, "resize_layers.%d", i), sizes[size].widths[i]};
    }
    return nn_conv_same(head, "scratch.output_conv1", dpt_head(head, taps, &opts), opts.width / 2, 3);
}

static nn_tensor *depth_of(nn_scope head, nn_tensor *features, const nn_tensor *input) {
    nn_tensor *x = nn_resize_bilinear(features, nn_dim(input, NN_ROWS), nn_dim(input, NN_COLUMNS));
    x = nn_conv_relu(head, "scratch.output_conv2.0", x, DEPTH_WIDTH, 3);
    return nn_conv_relu(head, "scratch.output_conv2.2", x, 1, 1);
}

depth_anything_maps depth_anything(nn_scope m, depth_anything_config config, nn_tensor *image, int64_t rows,
                                   int64_t columns) {
    declare_file(m, config);
    nn_scope encoder = nn_child(m, "pretrained"), head = nn_child(m, "depth_head");
    nn_tensor *input = nn_imagenet_units(vit_fit_patches(image, config.target_size, DINOV2_PATCH));
    dinov2_outputs tokens = dinov2(encoder, input, (dinov2_opts){config.encoder, .blocks = "blocks"});
    nn_weight(encoder, "mask_token", CAIRN_SHAPE(1, dinov2_width(config.encoder)), (cairn_init){0}); /* unused */
    nn_tensor *features = features_of(head, &tokens, config.encoder);
    nn_tensor *depth = nn_float(depth_of(head, features, input));
    return (depth_anything_maps){nn_resize_half_pixel(features, rows, columns),
                                 nn_resize_half_pixel(depth, rows, columns)};
}
