/* Looking up stereo correlation, in float32. The attributes are nn_lookup_opts, and the inputs are:
 *   lookup              (shift, volume)
 *   lookup_grad         (shift, dy, optional sum to add to)
 *   lookup_products     (shift, left, right)
 *   lookup_shift_grad   (shift, dy, volume), or (shift, dy, left, right)
 *   lookup_left_grad    (shift, dy, right)
 *   lookup_right_grad   (shift, dy, left) */
#include "kernels/launch.h"
#include "kernels/nn.h"
#include "kernels/pointwise.h"

enum { MAX_LEVELS = 16, MAX_RADIUS = 31 };

static cairn_lookup_args args_of(const cairn_op_call *call) {
    const nn_tensor *y = call->node;
    const nn_lookup_opts *opts = y->attrs;
    int64_t width = nn_dim(y->in[0], NN_COLUMNS);
    return (cairn_lookup_args){.out = call->out,
                               .shift = call->in[0],
                               .width = width,
                               .pyramid = cairn_pyramid_width(width, opts->levels),
                               .channels = y->in[2] ? nn_dim(y->in[2], NN_CHANNELS) : 0,
                               .levels = opts->levels,
                               .radius = opts->radius};
}

static int64_t pixels_of(const cairn_op_call *call) {
    return nn_count(call->node->in[0]);
}

static void lookup_run(const cairn_op_call *call) {
    cairn_lookup_args args = args_of(call);
    args.volume = call->in[1];
    CAIRN_LAUNCH(call->backend, lookup, pixels_of(call), args.levels, args);
}

static void lookup_grad_run(const cairn_op_call *call) {
    cairn_start_running_sum(call);
    cairn_lookup_args args = args_of(call);
    args.dy = call->in[1];
    CAIRN_LAUNCH(call->backend, lookup_grad, pixels_of(call), args.levels, args);
}

static void lookup_products_run(const cairn_op_call *call) {
    cairn_lookup_args args = args_of(call);
    args.left = call->in[1];
    args.right = call->in[2];
    CAIRN_LAUNCH(call->backend, lookup, pixels_of(call), args.levels, args);
}

static void lookup_shift_grad_run(const cairn_op_call *call) {
    cairn_lookup_args args = args_of(call);
    args.dy = call->in[1];
    *(call->in[3] ? &args.left : &args.volume) = call->in[2];
    args.right = call->in[3];
    CAIRN_LAUNCH(call->backend, lookup_shift_grad, 1, pixels_of(call), args);
}

static void lookup_left_grad_run(const cairn_op_call *call) {
    cairn_lookup_args args = args_of(call);
    args.dy = call->in[1];
    args.right = call->in[2];
    CAIRN_LAUNCH(call->backend, lookup_left_grad, pixels_of(call), args.channels, args);
}

static void lookup_right_grad_run(const cairn_op_call *call) {
    cairn_fill(call->backend, cairn_out(call), nn_count(call->node), 0);
    cairn_lookup_args args = args_of(call);
    args.dy = call->in[1];
    args.left = call->in[2];
    CAIRN_LAUNCH(call->backend, lookup_right_grad, pixels_of(call) / args.width * args.levels, args.channels, args);
}

#define LOOKUP_OP(op, ...) CAIRN_OP(op, .attr_bytes = sizeof(nn_lookup_opts), .kernel.run = op##_run, __VA_ARGS__)

/* Sets the result's shape, and gives the pyramid's width. */
static bool infer_from_shift(nn_tensor *y, int64_t *pyramid) {
    const nn_lookup_opts *opts = y->attrs;
    if (opts->levels < 1 || opts->levels > MAX_LEVELS || opts->radius < 0 || opts->radius > MAX_RADIUS)
        return cairn_reject(y, "there must be 1 to 16 levels, and a radius of 0 to 31");
    y->shape = y->in[0]->shape;
    if (y->shape.rank != 4 || nn_dim(y, NN_CHANNELS) != 1)
        return cairn_reject(y, "the shift must be [batch, height, width, 1]");
    y->shape.dim[3] = (int64_t)opts->levels * (2 * opts->radius + 1);
    *pyramid = cairn_pyramid_width(nn_dim(y, NN_COLUMNS), opts->levels);
    return true;
}

static bool has_rows_of(const nn_tensor *y, int input, int64_t columns, int64_t channels) {
    return cairn_shape_equal(y->in[input]->shape,
                             CAIRN_SHAPE(nn_dim(y, NN_BATCH), nn_dim(y, NN_ROWS), columns, channels)) ||
           cairn_reject(y, "an operand does not fit the shift and its pyramid");
}

static bool lookup_infer(nn_tensor *y) {
    int64_t pyramid = 0;
    return infer_from_shift(y, &pyramid) && has_rows_of(y, 1, nn_dim(y, NN_COLUMNS), pyramid);
}

/* An iteration touches few of the volume's cells, so it adds to the running sum in place. */
LOOKUP_OP(lookup_grad, .absorb = cairn_absorb_running_sum, .in_place = 1U << 2);

LOOKUP_OP(lookup_shift_grad, .grad = NULL);

static nn_tensor *shift_grad(nn_tensor *y, nn_tensor *dy) {
    return CAIRN_RECORD(lookup_shift_grad_op, .in = {y->in[0], dy, y->in[1], y->in[2]}, .attrs = y->attrs,
                        .shape = y->in[0]->shape);
}

static void lookup_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = shift_grad(y, dy);
    din[1] = CAIRN_RECORD(lookup_grad_op, .in = {y->in[0], dy}, .attrs = y->attrs, .shape = y->in[1]->shape);
}

LOOKUP_OP(lookup, .infer = lookup_infer, .grad = lookup_grad);

nn_tensor *nn_lookup(nn_tensor *volume, nn_tensor *shift, nn_lookup_opts opts) {
    return CAIRN_RECORD(lookup_op, .in = {nn_float(shift), nn_float(volume)}, .attrs = &opts);
}

static bool products_infer(nn_tensor *y) {
    int64_t pyramid = 0, channels = nn_dim(y->in[1], NN_CHANNELS);
    return infer_from_shift(y, &pyramid) && has_rows_of(y, 1, nn_dim(y, NN_COLUMNS), channels) &&
           has_rows_of(y, 2, pyramid, channels);
}

static double products_flops(const nn_tensor *y) {
    const nn_lookup_opts *opts = y->attrs;
    return 2 * (double)nn_count(y->in[0]) * opts->levels * (2 * opts->radius + 2) *
           (double)nn_dim(y->in[2], NN_CHANNELS);
}

LOOKUP_OP(lookup_left_grad, .flops = products_flops);
LOOKUP_OP(lookup_right_grad, .flops = products_flops);

static void products_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    nn_tensor *shift = y->in[0], *left = y->in[1], *right = y->in[2];
    din[0] = shift_grad(y, dy);
    din[1] = CAIRN_RECORD(lookup_left_grad_op, .in = {shift, dy, right}, .attrs = y->attrs, .shape = left->shape);
    din[2] = CAIRN_RECORD(lookup_right_grad_op, .in = {shift, dy, left}, .attrs = y->attrs, .shape = right->shape);
}

LOOKUP_OP(lookup_products, .infer = products_infer, .grad = products_grad, .flops = products_flops);

nn_tensor *nn_lookup_products(nn_tensor *left, nn_tensor *right, nn_tensor *shift, nn_lookup_opts opts) {
    return CAIRN_RECORD(lookup_products_op, .in = {nn_float(shift), nn_float(left), nn_float(right)}, .attrs = &opts);
}
