#include "models/backbones/metric3d.h"

#include "models/blocks/imagenet.h"
#include "models/blocks/maps.h"
#include "models/blocks/raft.h"

#include <math.h>
#include <sys/param.h>

enum { REGISTERS = 4 };

static nn_scope pretrained_child(nn_scope m, const char *name, metric3d_config config) {
    m = nn_child(m, "%s", name);
    nn_pretrained(m, (cairn_pretrained){.stored_as = cairn_arena_printf(&m.graph->arena, "depth_model.%s", name),
                                        .option = "model.metric3d_model_path",
                                        .path = config.model_path,
                                        .file = "metric_depth_vit_large_800k.pth",
                                        .source = "https://huggingface.co/JUGGHM/Metric3D, for model.encoder=vitl. The "
                                                  "code is under BSD-2-Clause; for commercial use, ask its authors",
                                        .frozen = true});
    return m;
}

static nn_tensor *add_border(nn_tensor *x, int axis, int before, int after, nn_tensor *colour) {
    cairn_shape shape = x->shape;
    shape.dim[axis] = before;
    if (before)
        x = nn_cat(axis, nn_tile(colour, shape), x);
    shape.dim[axis] = after;
    return after ? nn_cat(axis, x, nn_tile(colour, shape)) : x;
}

/* The published stereo model gives the border ImageNet's mean on a scale of 0 to 255, although the image is not. */
static nn_tensor *frame(nn_tensor *image, nn_margins border, bool neutral) {
    nn_tensor *mean = nn_imagenet_mean(image->graph);
    nn_tensor *colour = neutral ? nn_scale_shift(mean, 2, -1) : nn_scale(mean, 255);
    image = add_border(image, NN_COLUMNS, border.left, border.right, colour);
    return nn_imagenet_units(add_border(image, NN_ROWS, border.top, border.bottom, colour));
}

/* Of a map of the whole frame, the pixels that touch the image. */
static nn_tensor *cut_border(nn_tensor *x, nn_margins border, metric3d_config config) {
    int64_t rows = nn_dim(x, NN_ROWS), columns = nn_dim(x, NN_COLUMNS);
    return nn_crop(
        x, (nn_margins){(int)(border.top * rows / config.height), (int)(border.bottom * rows / config.height),
                        (int)(border.left * columns / config.width), (int)(border.right * columns / config.width)});
}

metric3d_maps metric3d(nn_scope m, metric3d_config config, nn_tensor *image) {
    int64_t height = nn_dim(image, NN_ROWS), width = nn_dim(image, NN_COLUMNS);
    double scale = fmin(config.height / (double)height, config.width / (double)width);
    int rows = MAX((int)((double)height * scale), 1), columns = MAX((int)((double)width * scale), 1);
    int spare_rows = config.height - rows, spare_columns = config.width - columns;
    nn_margins border = {spare_rows / 2, (spare_rows + 1) / 2, spare_columns / 2, (spare_columns + 1) / 2};

    nn_tensor *input = frame(nn_resize_half_pixel(image, rows, columns), border, config.neutral_border);
    dinov2_outputs tokens =
        dinov2(pretrained_child(m, "encoder", config), input, (dinov2_opts){config.encoder, REGISTERS, "blocks.0"});
    metric3d_maps maps = metric3d_decode(pretrained_child(m, "decoder", config), tokens.after[tokens.count - 1]);

    maps.depth = nn_scale(nn_resize_half_pixel(nn_crop(maps.depth, border), height, width), (float)scale);
    for (int level = 0; config.neutral_border && level < METRIC3D_LEVELS; level++) {
        maps.states[level] = cut_border(maps.states[level], border, config);
        maps.gates[level] = cut_border(maps.gates[level], border, config);
    }
    return maps;
}
