#include "kernels/rearrange.h"

#include "kernels/nn.h"

static bool whole_view(const nn_tensor *y, size_t *offset) {
    (void)y;
    *offset = 0;
    return true;
}

static const cairn_op detach_op = {.name = "detach", .stops_gradient = true, .view = whole_view};

nn_tensor *nn_detach(nn_tensor *x) {
    return CAIRN_RECORD(detach_op, .in = {x}, .shape = x->shape);
}

static bool reshape_infer(nn_tensor *y) {
    return nn_count(y) == nn_count(y->in[0]) || cairn_reject(y, "the new shape has another number of elements");
}

static void reshape_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = nn_reshape(dy, y->in[0]->shape);
}

static const cairn_op reshape_op = {
    .name = "reshape", .infer = reshape_infer, .grad = reshape_grad, .view = whole_view};

nn_tensor *nn_reshape(nn_tensor *x, cairn_shape shape) {
    return CAIRN_RECORD(reshape_op, .in = {x}, .shape = shape);
}

static bool slice_infer(nn_tensor *y) {
    const cairn_rearrange_attrs *attrs = y->attrs;
    int axis = (int)attrs->axis;
    if (!cairn_check_axis(y, axis))
        return false;
    return (attrs->start >= 0 && attrs->start + y->shape.dim[axis] <= nn_dim(y->in[0], axis)) ||
           cairn_reject(y, "the range lies outside the operand");
}

static const cairn_op embed_op = {
    .name = "embed", .attr_bytes = sizeof(cairn_rearrange_attrs), .cpu = &cairn_embed_cpu};

static void slice_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = CAIRN_RECORD(embed_op, .in = {dy}, .attrs = y->attrs, .shape = y->in[0]->shape);
}

static bool slice_view(const nn_tensor *y, size_t *offset) {
    const cairn_rearrange_attrs *attrs = y->attrs;
    cairn_axis_split split = cairn_split_at(y, (int)attrs->axis);
    *offset = (size_t)(attrs->start * split.inner) * sizeof(float);
    return split.outer == 1;
}

static const cairn_op slice_op = {
    .name = "slice",
    .attr_bytes = sizeof(cairn_rearrange_attrs),
    .infer = slice_infer,
    .grad = slice_grad,
    .view = slice_view,
    .cpu = &cairn_slice_cpu,
};

nn_tensor *nn_slice(nn_tensor *x, int axis, int64_t start, int64_t length) {
    axis = cairn_axis_of(x, axis);
    cairn_shape shape = x->shape;
    if (axis >= 0 && axis < shape.rank) {
        if (start == 0 && length == shape.dim[axis])
            return x;
        shape.dim[axis] = length;
    }
    return CAIRN_RECORD(slice_op, .in = {x}, .attrs = &(cairn_rearrange_attrs){axis, start}, .shape = shape);
}

nn_tensor *nn_chunk(nn_tensor *x, int axis, int index, int chunks) {
    if (chunks < 1 || nn_dim(x, axis) % chunks)
        return cairn_graph_fail(x->graph, "chunk: axis %d of %s does not divide into %d parts", axis,
                                cairn_shape_text(x->shape).text, chunks);
    int64_t length = nn_dim(x, axis) / chunks;
    return nn_slice(x, axis, index * length, length);
}

static bool cat_infer(nn_tensor *y) {
    int axis = (int)((const cairn_rearrange_attrs *)y->attrs)->axis;
    if (!cairn_check_axis(y, axis))
        return false;
    int64_t length = 0;
    y->shape = y->in[0]->shape;
    for (int i = 0; i < CAIRN_MAX_INPUTS && y->in[i]; i++) {
        length += y->shape.dim[axis] = nn_dim(y->in[i], axis);
        if (!cairn_shape_equal(y->shape, y->in[i]->shape))
            return cairn_reject(y, "operands differ along another axis");
    }
    y->shape.dim[axis] = length;
    return true;
}

static void cat_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    int axis = (int)((const cairn_rearrange_attrs *)y->attrs)->axis;
    int64_t start = 0;
    for (int i = 0; i < CAIRN_MAX_INPUTS && y->in[i]; i++) {
        din[i] = nn_slice(dy, axis, start, nn_dim(y->in[i], axis));
        start += nn_dim(y->in[i], axis);
    }
}

static const cairn_op cat_op = {
    .name = "cat",
    .attr_bytes = sizeof(cairn_rearrange_attrs),
    .infer = cat_infer,
    .grad = cat_grad,
    .cpu = &cairn_cat_cpu,
};

nn_tensor *nn_cat_all(int axis, nn_tensor *const parts[CAIRN_MAX_INPUTS]) {
    nn_tensor node = {.op = &cat_op, .attrs = &(cairn_rearrange_attrs){.axis = cairn_axis_of(parts[0], axis)}};
    int count = 0;
    for (int i = 0; i < CAIRN_MAX_INPUTS; i++)
        if (parts[i])
            node.in[count++] = parts[i];
    return count == 1 ? parts[0] : cairn_record(node);
}
