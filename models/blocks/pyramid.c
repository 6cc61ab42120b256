#include "models/blocks/pyramid.h"

void nn_feature_pyramid(nn_scope m, nn_tensor *maps[], int count, int64_t width) {
    m.conv_init = NN_INIT_LECUN;
    nn_conv_opts lateral = {.out = width, .kernel = 1, .zero_bias = true};
    nn_conv_opts smooth = {.out = width, .kernel = 3, .pad = 1, .zero_bias = true};
    nn_tensor *coarser = NULL;
    for (int level = count - 1; level >= 0; level--) {
        nn_tensor *x = nn_conv2d(nn_child(m, "inner_blocks.%d", level), "0", maps[level], lateral);
        if (coarser)
            x = nn_add(x, nn_resize_nearest(coarser, nn_dim(x, NN_ROWS), nn_dim(x, NN_COLUMNS)));
        maps[level] = nn_conv2d(nn_child(m, "layer_blocks.%d", level), "0", x, smooth);
        coarser = x;
    }
}
