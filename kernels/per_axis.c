#include "kernels/per_axis.h"

#include "kernels/nn.h"

static int axis_attr(const nn_tensor *y) {
    return *(const int *)y->attrs;
}

static bool affine_infer(nn_tensor *y) {
    if (!cairn_check_axis(y, axis_attr(y)))
        return false;
    y->shape = y->in[0]->shape;
    for (int i = 1; y->in[i]; i++)
        if (!cairn_shape_equal(y->in[i]->shape, CAIRN_SHAPE(nn_dim(y, axis_attr(y)))))
            return cairn_reject(y, "gain and shift must be vectors as long as the axis");
    return true;
}

static void affine_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = nn_axis_affine(dy, axis_attr(y), y->in[1], NULL);
    din[1] = nn_axis_dot(dy, y->in[0], axis_attr(y));
    din[2] = nn_axis_dot(dy, NULL, axis_attr(y));
}

static const cairn_op affine_op = {
    .name = "axis_affine",
    .attr_bytes = sizeof(int),
    .infer = affine_infer,
    .grad = affine_grad,
    .in_place = 1,
    .cpu = &cairn_axis_affine_cpu,
};

nn_tensor *nn_axis_affine(nn_tensor *x, int axis, nn_tensor *gain, nn_tensor *shift) {
    return CAIRN_RECORD(affine_op, .in = {x, gain, shift}, .attrs = &(int){cairn_axis_of(x, axis)});
}

bool cairn_is_channel_affine(const nn_tensor *y, const nn_tensor *x) {
    return y->op == &affine_op && y->in[0] == x && axis_attr(y) == x->shape.rank - 1;
}

static bool dot_infer(nn_tensor *y) {
    if (!cairn_check_axis(y, axis_attr(y)))
        return false;
    y->shape = CAIRN_SHAPE(nn_dim(y->in[0], axis_attr(y)));
    return !y->in[1] || cairn_shape_equal(y->in[0]->shape, y->in[1]->shape) ||
           cairn_reject(y, "operands differ in shape");
}

static void dot_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    nn_tensor *a = y->in[0], *b = y->in[1] ? y->in[1] : nn_fill(y->graph, a->shape, 1);
    din[0] = nn_axis_affine(b, axis_attr(y), dy, NULL);
    din[1] = nn_axis_affine(a, axis_attr(y), dy, NULL);
}

static const cairn_op dot_op = {
    .name = "axis_dot", .attr_bytes = sizeof(int), .infer = dot_infer, .grad = dot_grad, .cpu = &cairn_axis_dot_cpu};

nn_tensor *nn_axis_dot(nn_tensor *a, nn_tensor *b, int axis) {
    return CAIRN_RECORD(dot_op, .in = {a, b}, .attrs = &(int){cairn_axis_of(a, axis)});
}

static nn_tensor *as_one_row(nn_tensor *x) {
    return nn_reshape(x, CAIRN_SHAPE(1, nn_count(x)));
}

nn_tensor *nn_sum(nn_tensor *x) {
    return nn_reshape(nn_axis_dot(as_one_row(x), NULL, 0), (cairn_shape){0});
}

nn_tensor *nn_dot(nn_tensor *a, nn_tensor *b) {
    return nn_reshape(nn_axis_dot(as_one_row(a), as_one_row(b), 0), (cairn_shape){0});
}
