#include "models/blocks/maps.h"

#include <assert.h>

nn_tensor *nn_constants(cairn_graph *graph, const float *values, int count) {
    assert(count <= CAIRN_MAX_INPUTS);
    nn_tensor *each[CAIRN_MAX_INPUTS] = {0};
    for (int i = 0; i < count; i++)
        each[i] = nn_fill(graph, CAIRN_SHAPE(1), values[i]);
    return nn_cat_all(0, each);
}

nn_tensor *nn_as_tokens(nn_tensor *map) {
    int64_t cells = nn_dim(map, NN_ROWS) * nn_dim(map, NN_COLUMNS);
    return nn_reshape(map, CAIRN_SHAPE(nn_dim(map, NN_BATCH), cells, nn_dim(map, NN_CHANNELS)));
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
