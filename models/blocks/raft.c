#include "models/blocks/raft.h"

#include <math.h>

nn_tensor *nn_conv_same(nn_scope m, const char *name, nn_tensor *x, int64_t out, int kernel) {
    return nn_conv2d(m, name, x, (nn_conv_opts){.out = out, .kernel = kernel, .pad = kernel / 2});
}

nn_tensor *nn_conv_relu(nn_scope m, const char *name, nn_tensor *x, int64_t out, int kernel) {
    return nn_relu(nn_conv_same(m, name, x, out, kernel));
}

nn_tensor *nn_residual_block(nn_scope m, nn_tensor *x, int width, int stride, nn_norm_kind norm) {
    nn_conv_opts first = {.out = width, .kernel = 3, .pad = 1, .stride = stride};
    nn_tensor *y = nn_relu(nn_norm(m, "norm1", nn_conv2d(m, "conv1", x, first), norm));
    y = nn_relu(nn_norm(m, "norm2", nn_conv_same(m, "conv2", y, width, 3), norm));
    if (stride != 1 || nn_dim(x, NN_CHANNELS) != width) {
        nn_conv_opts project = {.out = width, .kernel = 1, .stride = stride};
        x = nn_norm(m, "norm3", nn_conv2d(m, "downsample.0", x, project), norm);
        nn_alias(m, "downsample.1", "norm3"); /* published weights list it under both names */
    }
    return nn_relu(nn_add(x, y));
}

nn_tensor *nn_residual_stage(nn_scope m, nn_tensor *x, int width, int stride, nn_norm_kind norm) {
    x = nn_residual_block(nn_child(m, "0"), x, width, stride, norm);
    return nn_residual_block(nn_child(m, "1"), x, width, 1, norm);
}

static nn_tensor *gate(nn_scope m, const char *name, nn_tensor *x, int64_t width, nn_tensor *context) {
    nn_conv_opts opts = {.out = width, .kernel = 3, .pad = 1, .zero_bias = m.conv_init == NN_INIT_KAIMING_IN};
    x = nn_conv2d(m, name, x, opts);
    return context ? nn_add(x, context) : x;
}

nn_tensor *nn_conv_gru(nn_scope m, nn_tensor *h, nn_tensor *first, nn_tensor *second, nn_gru_context context) {
    int64_t width = nn_dim(h, NN_CHANNELS);
    nn_tensor *hx = nn_cat(NN_CHANNELS, h, first, second);
    nn_tensor *z = nn_sigmoid(gate(m, "convz", hx, width, context.z));
    nn_tensor *r = nn_sigmoid(gate(m, "convr", hx, width, context.r));
    nn_tensor *q = nn_tanh(gate(m, "convq", nn_cat(NN_CHANNELS, nn_mul(r, h), first, second), width, context.q));
    return nn_lerp(h, q, z); /* (1 - z) h + z q */
}

nn_gru_context nn_gru_context_of(nn_tensor *gates) {
    return (nn_gru_context){nn_chunk(gates, NN_CHANNELS, 0, 3), nn_chunk(gates, NN_CHANNELS, 1, 3),
                            nn_chunk(gates, NN_CHANNELS, 2, 3)};
}

nn_margins nn_margins_to_multiple(const nn_tensor *image, int multiple) {
    int rows = (int)((multiple - nn_dim(image, NN_ROWS) % multiple) % multiple);
    int columns = (int)((multiple - nn_dim(image, NN_COLUMNS) % multiple) % multiple);
    return (nn_margins){
        .top = rows / 2, .bottom = rows - rows / 2, .left = columns / 2, .right = columns - columns / 2};
}

nn_tensor *nn_crop(nn_tensor *x, nn_margins margins) {
    x = nn_slice(x, NN_ROWS, margins.top, nn_dim(x, NN_ROWS) - margins.top - margins.bottom);
    return nn_slice(x, NN_COLUMNS, margins.left, nn_dim(x, NN_COLUMNS) - margins.left - margins.right);
}

nn_tensor *nn_sequence_error(nn_tensor *const *predictions, int count, double gamma, nn_tensor *truth,
                             nn_tensor *mask) {
    nn_tensor *sum = NULL;
    for (int i = 0; i < count; i++) {
        double weight = pow(gamma, count - 1 - i);
        nn_tensor *term = nn_scale(nn_dot(nn_abs(nn_sub(predictions[i], truth)), mask), (float)weight);
        sum = sum ? nn_add(sum, term) : term;
    }
    return sum;
}
