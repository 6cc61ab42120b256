#include "kernels/rearrange.h"

#include "kernels/axis.h"
#include "kernels/launch.h"
#include "kernels/nn.h"
#include "kernels/pointwise.h"

typedef struct {
    int64_t axis, start; /* cat has no start */
} rearrange_attrs;

/* The kernels see each tensor as rows that start at the axis. This is the run from index `start` on. */
static cairn_rows rows_of(const cairn_op_call *call, const nn_tensor *x, cairn_values values, int64_t start) {
    cairn_axis_split split = cairn_split_at(x, (int)((const rearrange_attrs *)call->node->attrs)->axis);
    return (cairn_rows){values, start * split.inner, split.size * split.inner};
}

/* Copies an input into the result, at index `start` of the axis. */
static void place_input(const cairn_op_call *call, int index, int64_t start) {
    const nn_tensor *x = call->node->in[index];
    cairn_rows from = rows_of(call, x, cairn_in(call, index), 0);
    CAIRN_LAUNCH(call->backend, copy_rows, nn_count(x) / from.width, from.width,
                 {.to = rows_of(call, call->node, cairn_out(call), start), .from = from});
}

static bool whole_view(const nn_tensor *y, size_t *offset) {
    (void)y;
    *offset = 0;
    return true;
}

CAIRN_OP(detach, .stops_gradient = true, .view = whole_view);

nn_tensor *nn_detach(nn_tensor *x) {
    return CAIRN_RECORD(detach_op, .in = {x}, .shape = x->shape, .dtype = x->dtype);
}

static bool reshape_infer(nn_tensor *y) {
    return nn_count(y) == nn_count(y->in[0]) || cairn_reject(y, "the new shape has another number of elements");
}

static void reshape_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = nn_reshape(dy, y->in[0]->shape);
}

CAIRN_OP(reshape, .infer = reshape_infer, .grad = reshape_grad, .view = whole_view);

nn_tensor *nn_reshape(nn_tensor *x, cairn_shape shape) {
    return CAIRN_RECORD(reshape_op, .in = {x}, .shape = shape, .dtype = x->dtype);
}

static bool slice_infer(nn_tensor *y) {
    const rearrange_attrs *attrs = y->attrs;
    int axis = (int)attrs->axis;
    if (!cairn_check_axis(y, axis))
        return false;
    return (attrs->start >= 0 && attrs->start + y->shape.dim[axis] <= nn_dim(y->in[0], axis)) ||
           cairn_reject(y, "the range lies outside the operand");
}

static void embed_run(const cairn_op_call *call) {
    cairn_fill(call->backend, cairn_out(call), nn_count(call->node), 0);
    place_input(call, 0, ((const rearrange_attrs *)call->node->attrs)->start);
}

/* The gradient of a slice: its input, with zeros around it. */
CAIRN_OP(embed, .attr_bytes = sizeof(rearrange_attrs), .kernel.run = embed_run);

static void slice_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = CAIRN_RECORD(embed_op, .in = {dy}, .attrs = y->attrs, .shape = y->in[0]->shape, .dtype = dy->dtype);
    din[1] = dy;
}

static bool slice_view(const nn_tensor *y, size_t *offset) {
    const rearrange_attrs *attrs = y->attrs;
    cairn_axis_split split = cairn_split_at(y, (int)attrs->axis);
    *offset = (size_t)(attrs->start * split.inner) * cairn_dtype_bytes(y->dtype);
    return !y->in[1] && split.outer == 1 && *offset % CAIRN_TENSOR_ALIGNMENT == 0;
}

static void slice_run(const cairn_op_call *call) {
    const rearrange_attrs *attrs = call->node->attrs;
    cairn_rows to = rows_of(call, call->node, cairn_out(call), 0);
    CAIRN_LAUNCH(call->backend, copy_rows, nn_count(call->node) / to.width, to.width,
                 {to, rows_of(call, call->node->in[0], cairn_in(call, 0), attrs->start), cairn_in(call, 1)});
}

/* The gradient of `cat` is slices, most of which are added to another gradient. That becomes a second input. */
static nn_tensor *slice_absorb(const nn_tensor *y, const nn_tensor *consumer) {
    nn_tensor *addend = y->in[1] ? NULL : cairn_added_to(y, consumer);
    if (!addend)
        return NULL;
    return CAIRN_RECORD(*y->op, .in = {y->in[0], addend}, .attrs = y->attrs, .shape = y->shape, .dtype = y->dtype);
}

CAIRN_OP(slice, .attr_bytes = sizeof(rearrange_attrs), .infer = slice_infer, .grad = slice_grad, .view = slice_view,
         .absorb = slice_absorb, .in_place = 1U << 1, .kernel.run = slice_run);

nn_tensor *nn_slice(nn_tensor *x, int axis, int64_t start, int64_t length) {
    axis = cairn_axis_of(x, axis);
    cairn_shape shape = x->shape;
    if (axis >= 0 && axis < shape.rank) {
        if (start == 0 && length == shape.dim[axis])
            return x;
        shape.dim[axis] = length;
    }
    return CAIRN_RECORD(slice_op, .in = {x}, .attrs = &(rearrange_attrs){axis, start}, .shape = shape,
                        .dtype = x->dtype);
}

nn_tensor *nn_chunk(nn_tensor *x, int axis, int index, int chunks) {
    if (chunks < 1 || nn_dim(x, axis) % chunks)
        return cairn_graph_fail(x->graph, "chunk: axis %d of %s does not divide into %d parts", axis,
                                cairn_shape_text(x->shape).text, chunks);
    int64_t length = nn_dim(x, axis) / chunks;
    return nn_slice(x, axis, index * length, length);
}

static bool cat_infer(nn_tensor *y) {
    int axis = (int)((const rearrange_attrs *)y->attrs)->axis;
    if (!cairn_check_axis(y, axis))
        return false;
    int64_t length = 0;
    y->shape = y->in[0]->shape;
    y->dtype = y->in[0]->dtype;
    for (int i = 0; i < CAIRN_MAX_INPUTS && y->in[i]; i++) {
        length += y->shape.dim[axis] = nn_dim(y->in[i], axis);
        if (!cairn_shape_equal(y->shape, y->in[i]->shape))
            return cairn_reject(y, "operands differ along another axis");
    }
    y->shape.dim[axis] = length;
    return true;
}

static void cat_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    int axis = (int)((const rearrange_attrs *)y->attrs)->axis;
    int64_t start = 0;
    for (int i = 0; i < CAIRN_MAX_INPUTS && y->in[i]; i++) {
        din[i] = nn_slice(dy, axis, start, nn_dim(y->in[i], axis));
        start += nn_dim(y->in[i], axis);
    }
}

static void cat_run(const cairn_op_call *call) {
    const nn_tensor *y = call->node;
    int64_t start = 0;
    for (int i = 0; i < CAIRN_MAX_INPUTS && y->in[i]; i++) {
        place_input(call, i, start);
        start += nn_dim(y->in[i], (int)((const rearrange_attrs *)y->attrs)->axis);
    }
}

CAIRN_OP(cat, .attr_bytes = sizeof(rearrange_attrs), .infer = cat_infer, .grad = cat_grad, .kernel.run = cat_run);

bool cairn_joins_channels(const nn_tensor *y) {
    return y->op == &cat_op && ((const rearrange_attrs *)y->attrs)->axis == y->shape.rank - 1;
}

nn_tensor *nn_cat_all(int axis, nn_tensor *const parts[CAIRN_MAX_INPUTS]) {
    nn_tensor node = {.op = &cat_op, .attrs = &(rearrange_attrs){.axis = cairn_axis_of(parts[0], axis)}};
    int count = 0;
    for (int i = 0; i < CAIRN_MAX_INPUTS; i++)
        if (parts[i])
            node.in[count++] = parts[i];
    return count == 1 ? parts[0] : cairn_record(node);
}
