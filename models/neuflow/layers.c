#include "models/neuflow/neuflow.h"

nn_tensor *neuflow_conv(nn_scope m, const char *name, nn_tensor *x, int64_t out) {
    return nn_conv2d(m, name, x, (nn_conv_opts){.out = out, .kernel = 3, .pad = 1, .no_bias = true});
}

nn_tensor *neuflow_block(nn_scope m, const char *name, nn_tensor *x, int out, nn_window first) {
    m = nn_child(m, "%s", name);
    x = nn_conv2d(m, "conv1", x, (nn_conv_opts){out, first.size, first.stride, first.pad, .no_bias = true});
    x = nn_leaky_relu(nn_norm(m, "norm1", x, NN_BATCH_NORM));
    return nn_leaky_relu(nn_norm(m, "norm2", neuflow_conv(m, "conv2", x, out), NN_BATCH_NORM));
}

nn_tensor *neuflow_double(nn_tensor *map) {
    return nn_resize_nearest(map, 2 * nn_dim(map, NN_ROWS), 2 * nn_dim(map, NN_COLUMNS));
}
