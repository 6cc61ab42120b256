#include "kernels/per_axis.h"

#include "kernels/launch.h"
#include "kernels/nn.h"
#include "kernels/pointwise.h"
#include "kernels/standardise.h"

#include <sys/param.h>

static int axis_attr(const nn_tensor *y) {
    return *(const int *)y->attrs;
}

static bool affine_infer(nn_tensor *y) {
    if (!cairn_check_axis(y, axis_attr(y)))
        return false;
    y->shape = y->in[0]->shape;
    y->dtype = y->in[0]->dtype;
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

static void affine_run(const cairn_op_call *call) {
    cairn_axis_split split = cairn_split_at(call->node, axis_attr(call->node));
    int64_t width = split.inner == 1 ? split.size : split.inner;
    CAIRN_LAUNCH(call->backend, axis_affine, nn_count(call->node) / width, width,
                 {cairn_out(call), cairn_in(call, 0), cairn_in(call, 1), cairn_in(call, 2), width, split.size,
                  split.inner == 1});
}

CAIRN_OP(axis_affine, .attr_bytes = sizeof(int), .infer = affine_infer, .grad = affine_grad, .in_place = 1,
         .kernel.run = affine_run);

nn_tensor *nn_axis_affine(nn_tensor *x, int axis, nn_tensor *gain, nn_tensor *shift) {
    return CAIRN_RECORD(axis_affine_op, .in = {x, gain, shift}, .attrs = &(int){cairn_axis_of(x, axis)});
}

bool cairn_is_channel_affine(const nn_tensor *y, const nn_tensor *x) {
    return y->op == &axis_affine_op && y->in[0] == x && axis_attr(y) == x->shape.rank - 1;
}

nn_tensor *cairn_first_axis_gain(const nn_tensor *y) {
    return y->op == &axis_affine_op && axis_attr(y) == 0 && !y->in[2] ? y->in[1] : NULL;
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
    din[2] = dy;
}

/* Onto the last axis, the tensor is one run whose columns are kept apart. Onto any other, they are added up too. */
static cairn_products_args dot_args(const cairn_op_call *call, cairn_partial_sums *sums) {
    cairn_axis_split split = cairn_split_at(call->node->in[0], axis_attr(call->node));
    cairn_products_args args = {call->scratch,
                                cairn_in(call, 0),
                                cairn_in(call, 1),
                                split.outer,
                                split.size,
                                split.inner,
                                .width = MIN(split.inner, CAIRN_SUM_WIDTH)};
    if (split.inner == 1) {
        args.outer = args.size = 1;
        args.length = split.outer * split.size;
        args.width = split.size;
    }
    args.blocks = howmany(args.length, CAIRN_SUM_ROWS * args.width);
    int64_t kept = split.size / args.size;
    *sums = (cairn_partial_sums){call->scratch, args.size, args.outer * args.blocks * args.width / kept, kept};
    return args;
}

static bool dot_prepare(cairn_op_call *call, cairn_arena *arena) {
    (void)arena;
    cairn_partial_sums sums;
    dot_args(call, &sums);
    call->scratch_bytes = cairn_partial_sums_bytes(sums);
    return true;
}

static void dot_run(const cairn_op_call *call) {
    cairn_partial_sums sums;
    cairn_products_args args = dot_args(call, &sums);
    CAIRN_LAUNCH(call->backend, sum_products, args.size * args.outer * args.blocks, args.width, args);
    cairn_fold(call->backend, sums, call->out, call->in[2]);
}

/* The gradient of a bias in front of a norm would be rounding errors alone. */
static nn_tensor *dot_lower(const nn_tensor *y) {
    if (y->in[1] || axis_attr(y) != y->in[0]->shape.rank - 1 || !cairn_channels_sum_to_zero(y->in[0]))
        return NULL;
    return y->in[2] ? y->in[2] : nn_fill(y->graph, y->shape, 0);
}

/* It takes in a running sum, since a recurrent layer's bias has a gradient from each iteration. */
CAIRN_OP(axis_dot, .lower = dot_lower, .attr_bytes = sizeof(int), .infer = dot_infer, .grad = dot_grad,
         .absorb = cairn_absorb_running_sum, .in_place = 1U << 2, .kernel = {.prepare = dot_prepare, .run = dot_run});

nn_tensor *nn_axis_dot(nn_tensor *a, nn_tensor *b, int axis) {
    return CAIRN_RECORD(axis_dot_op, .in = {a, b}, .attrs = &(int){cairn_axis_of(a, axis)});
}

static nn_tensor *as_one_row(nn_tensor *x) {
    return nn_reshape(x, CAIRN_SHAPE(1, nn_count(x)));
}

nn_tensor *nn_spread(nn_tensor *value, cairn_shape shape) {
    nn_tensor *ones = as_one_row(nn_fill(value->graph, shape, 1));
    return nn_reshape(nn_axis_affine(ones, 0, nn_reshape(value, CAIRN_SHAPE(1)), NULL), shape);
}

nn_tensor *nn_sum(nn_tensor *x) {
    return nn_reshape(nn_axis_dot(as_one_row(x), NULL, 0), (cairn_shape){0});
}

nn_tensor *nn_dot(nn_tensor *a, nn_tensor *b) {
    return nn_reshape(nn_axis_dot(as_one_row(a), as_one_row(b), 0), (cairn_shape){0});
}
