#include "models/backbones/maps.h"

#include <sys/param.h>

/* In floating point as published, where it may fall a pixel short of the exact size. */
static int64_t fitted_side(int64_t side, int64_t longest, int target_size, int patch) {
    int64_t scaled = side == longest ? target_size : (int64_t)((double)side * (target_size / (double)longest));
    return roundup(MAX(scaled, 1), patch);
}

nn_tensor *nn_fit_patches(nn_tensor *image, int target_size, int patch) {
    int64_t height = nn_dim(image, NN_ROWS), width = nn_dim(image, NN_COLUMNS), longest = MAX(height, width);
    return nn_resize_bicubic(image, fitted_side(height, longest, target_size, patch),
                             fitted_side(width, longest, target_size, patch), 0);
}

static nn_tensor *colour(cairn_graph *graph, float red, float green, float blue) {
    cairn_shape one = CAIRN_SHAPE(1);
    return nn_cat(0, nn_fill(graph, one, red), nn_fill(graph, one, green), nn_fill(graph, one, blue));
}

nn_tensor *nn_imagenet_mean(cairn_graph *graph) {
    return colour(graph, 0.485F, 0.456F, 0.406F);
}

nn_tensor *nn_imagenet_units(nn_tensor *image) {
    nn_tensor *gain = colour(image->graph, 0.5F / 0.229F, 0.5F / 0.224F, 0.5F / 0.225F);
    nn_tensor *shift = nn_mul(gain, nn_scale_shift(nn_imagenet_mean(image->graph), -2, 1));
    return nn_axis_affine(image, NN_CHANNELS, gain, shift);
}

nn_tensor *nn_tile(nn_tensor *x, cairn_shape shape) {
    int64_t count = nn_count(x);
    nn_tensor *ones = nn_fill(x->graph, CAIRN_SHAPE(cairn_shape_count(shape) / count, count), 1);
    return nn_reshape(nn_axis_affine(ones, -1, nn_reshape(x, CAIRN_SHAPE(count)), NULL), shape);
}

nn_tensor *nn_squared_length(nn_tensor *x) {
    int64_t channels = nn_dim(x, NN_CHANNELS);
    nn_tensor *pixels = nn_reshape(nn_float(x), CAIRN_SHAPE(nn_count(x) / channels, channels));
    nn_tensor *ones = nn_fill(x->graph, CAIRN_SHAPE(channels, channels), 1);
    return nn_reshape(nn_matmul(nn_mul(pixels, pixels), ones, (nn_matmul_opts){0}), x->shape);
}

nn_tensor *nn_unit_length(nn_tensor *x) {
    return nn_mul(x, nn_rsqrt(nn_scale_shift(nn_squared_length(x), 1, 1e-20F)));
}

nn_tensor *nn_pixel_shuffle(nn_tensor *x, int factor) {
    int64_t batch = nn_dim(x, NN_BATCH), rows = nn_dim(x, NN_ROWS), columns = nn_dim(x, NN_COLUMNS);
    int64_t channels = nn_dim(x, NN_CHANNELS) / factor / factor;
    x = nn_permute(nn_reshape(x, CAIRN_SHAPE(batch, rows, columns, channels, factor, factor)), "nyxcij", "nyixjc");
    return nn_reshape(x, CAIRN_SHAPE(batch, rows * factor, columns * factor, channels));
}
