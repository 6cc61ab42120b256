/* Convolutions of volumes, [N, X, Y, Z, C], as 2-D ones: each plane of the result is an image, and the planes that it
 * reads lie side by side as that image's channels. So both back ends run their fastest kernels, Winograd's among them.
 */
#include "kernels/nn.h"
#include "kernels/permute.h"

enum { X = 1, Y, Z, VOLUME_RANK = 5 };

static nn_tensor *pad_planes(nn_tensor *x, int pad) {
    if (!pad)
        return x;
    cairn_shape margin = x->shape;
    margin.dim[X] = pad;
    nn_tensor *zeros = nn_cast(nn_fill(x->graph, margin, 0), x->dtype);
    return nn_cat(X, zeros, x, zeros);
}

/* `weight` is [out, k x in, k, k], by plane and then by channel. */
static nn_tensor *convolve_planes(nn_tensor *x, nn_tensor *weight, int pad) {
    x = pad_planes(nn_cast(x, x->graph->precision), pad);
    int64_t kernel = nn_dim(weight, -1), planes = nn_dim(x, X) - kernel + 1, batch = nn_dim(x, NN_BATCH);
    cairn_shape images = CAIRN_SHAPE(batch * planes, nn_dim(x, Y), nn_dim(x, Z), nn_dim(x, NN_CHANNELS));
    nn_tensor *parts[CAIRN_MAX_INPUTS] = {0};
    for (int i = 0; i < kernel; i++)
        parts[i] = nn_reshape(nn_slice(x, X, i, planes), images);
    nn_tensor *y = nn_convolve(nn_cat_all(NN_CHANNELS, parts), weight, NULL, 1, pad);
    return nn_reshape(y, CAIRN_SHAPE(batch, planes, nn_dim(y, NN_ROWS), nn_dim(y, NN_COLUMNS), nn_dim(weight, 0)));
}

static bool fits(const nn_tensor *x, const nn_tensor *weight, int in_axis, int stride) {
    int64_t kernel = nn_dim(weight, -1);
    cairn_shape cube = CAIRN_SHAPE(nn_dim(weight, 0), nn_dim(weight, 1), kernel, kernel, kernel);
    return x->shape.rank == VOLUME_RANK && cairn_shape_equal(weight->shape, cube) &&
           nn_dim(weight, in_axis) == nn_dim(x, NN_CHANNELS) && stride > 0 && kernel % stride == 0 &&
           kernel / stride <= CAIRN_MAX_INPUTS;
}

static nn_tensor *refuse(const nn_tensor *x, const nn_tensor *weight) {
    return cairn_graph_fail(x->graph, "conv3d: the weight %s does not suit the volume %s, or the stride",
                            cairn_shape_text(weight->shape).text, cairn_shape_text(x->shape).text);
}

nn_tensor *nn_convolve_3d(nn_tensor *x, nn_tensor *weight, int pad) {
    if (!fits(x, weight, 1, 1))
        return refuse(x, weight);
    int64_t out = nn_dim(weight, 0), in = nn_dim(weight, 1), k = nn_dim(weight, -1);
    nn_tensor *by_plane =
        cairn_permute_as(weight, (int64_t[]){out, in, k, k * k}, "oixt", "oxit", CAIRN_SHAPE(out, k * in, k, k));
    return convolve_planes(x, by_plane, pad);
}

/* With a stride of s, each of the s^3 places (a, b, c) in a block of the result sees only every s-th tap. So it is a
 * convolution at stride 1 with those taps mirrored, and the places are its channels. */
nn_tensor *nn_convolve_transposed_3d(nn_tensor *x, nn_tensor *weight, int stride, int pad) {
    if (!fits(x, weight, 0, stride))
        return refuse(x, weight);
    int64_t in = nn_dim(weight, 0), out = nn_dim(weight, 1), s = stride, k = nn_dim(weight, -1) / s;
    nn_tensor *by_place = cairn_permute_as(weight, (int64_t[]){in, out, k, s, k, s, k, s}, "ioxaybzc", "abcoXiYZ",
                                           CAIRN_SHAPE(s * s * s * out, k * in, k, k));
    nn_tensor *blocks = convolve_planes(x, by_place, (int)k - 1);
    int64_t n = nn_dim(x, NN_BATCH), nx = nn_dim(blocks, X), ny = nn_dim(blocks, Y), nz = nn_dim(blocks, Z);
    nn_tensor *y = cairn_permute_as(blocks, (int64_t[]){n * nx, ny, nz, s, s, s * out}, "xyzabc", "xaybzc",
                                    CAIRN_SHAPE(n, s * nx, s * ny, s * nz, out));
    for (int axis = X; axis <= Z; axis++)
        y = nn_slice(y, axis, pad, nn_dim(y, axis) - 2 * (int64_t)pad);
    return y;
}
