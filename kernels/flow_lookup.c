/* Looking up flow correlation, in float32. The attribute is the radius, and the inputs are:
 *   fetch_square        (flow, volume)
 *   compute_square      (flow, first, second)
 *   return_square       (flow, dy, optional sum to add to)
 *   blend               (flow, square)
 *   blend_square_grad   (flow, dy)
 *   blend_flow_grad     (flow, dy, square)
 * The flow's gradient needs only the square, so the backward pass does not keep the volume alive. */
#include "kernels/launch.h"
#include "kernels/nn.h"
#include "kernels/pointwise.h"

enum { MAX_RADIUS = 31 };

static int radius_of(const nn_tensor *y) {
    return *(const int *)y->attrs;
}

static int64_t pixels_of(const cairn_op_call *call) {
    return nn_count(call->node->in[0]) / 2;
}

static cairn_flow_lookup_args args_of(const cairn_op_call *call) {
    const nn_tensor *flow = call->node->in[0];
    int radius = radius_of(call->node);
    return (cairn_flow_lookup_args){.out = call->out,
                                    .flow = call->in[0],
                                    .height = nn_dim(flow, NN_ROWS),
                                    .width = nn_dim(flow, NN_COLUMNS),
                                    .radius = radius,
                                    .taps = 2 * radius + 1,
                                    .side = 2 * radius + 2};
}

/* The shape of a map like x, with other channels. */
static cairn_shape map_like(const nn_tensor *x, int64_t channels) {
    return CAIRN_SHAPE(nn_dim(x, NN_BATCH), nn_dim(x, NN_ROWS), nn_dim(x, NN_COLUMNS), channels);
}

#define FLOW_LOOKUP_OP(op, ...) CAIRN_OP(op, .attr_bytes = sizeof(int), .kernel.run = op##_run, __VA_ARGS__)

/* Getting the square. */

static bool square_infer(nn_tensor *y) {
    const nn_tensor *flow = y->in[0];
    int64_t side = 2 * (int64_t)radius_of(y) + 2;
    if (radius_of(y) < 0 || radius_of(y) > MAX_RADIUS)
        return cairn_reject(y, "the radius must be 0 to 31");
    if (!cairn_shape_equal(flow->shape, map_like(flow, 2)))
        return cairn_reject(y, "the flow must be [batch, height, width, 2]");
    y->shape = map_like(flow, side * side);
    int64_t channels = y->in[2] ? nn_dim(y->in[2], NN_CHANNELS) : nn_dim(flow, NN_ROWS) * nn_dim(flow, NN_COLUMNS);
    for (int i = 1; y->in[i]; i++)
        if (!cairn_shape_equal(y->in[i]->shape, map_like(flow, channels)))
            return cairn_reject(y, "an operand does not fit the flow");
    return true;
}

static void return_square_run(const cairn_op_call *call) {
    cairn_start_running_sum(call);
    cairn_flow_lookup_args args = args_of(call);
    args.dy = call->in[1];
    CAIRN_LAUNCH(call->backend, return_square, pixels_of(call), args.side, args);
}

/* An iteration touches few of the volume's cells, so it adds to the running sum in place. */
FLOW_LOOKUP_OP(return_square, .absorb = cairn_absorb_running_sum, .in_place = 1U << 2);

static void fetch_square_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[1] = CAIRN_RECORD(return_square_op, .in = {y->in[0], dy}, .attrs = y->attrs, .shape = y->in[1]->shape);
}

static void fetch_square_run(const cairn_op_call *call) {
    cairn_flow_lookup_args args = args_of(call);
    args.volume = call->in[1];
    CAIRN_LAUNCH(call->backend, fetch_square, pixels_of(call), args.side, args);
}

FLOW_LOOKUP_OP(fetch_square, .infer = square_infer, .grad = fetch_square_grad);

static double compute_square_flops(const nn_tensor *y) {
    return 2 * (double)nn_count(y) * (double)nn_dim(y->in[1], NN_CHANNELS);
}

static void compute_square_run(const cairn_op_call *call) {
    cairn_flow_lookup_args args = args_of(call);
    args.first = call->in[1];
    args.second = call->in[2];
    args.channels = nn_dim(call->node->in[1], NN_CHANNELS);
    CAIRN_LAUNCH(call->backend, fetch_square, pixels_of(call), args.side, args);
}

FLOW_LOOKUP_OP(compute_square, .infer = square_infer, .flops = compute_square_flops);

/* Blending it. */

static void blend_square_grad_run(const cairn_op_call *call) {
    cairn_flow_lookup_args args = args_of(call);
    args.dy = call->in[1];
    CAIRN_LAUNCH(call->backend, blend_square_grad, pixels_of(call), args.side, args);
}

static void blend_flow_grad_run(const cairn_op_call *call) {
    cairn_flow_lookup_args args = args_of(call);
    args.dy = call->in[1];
    args.square = call->in[2];
    CAIRN_LAUNCH(call->backend, blend_flow_grad, pixels_of(call), 2, args);
}

FLOW_LOOKUP_OP(blend_square_grad, .grad = NULL);
FLOW_LOOKUP_OP(blend_flow_grad, .grad = NULL);

static void blend_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    nn_tensor *flow = y->in[0], *square = y->in[1];
    din[0] = CAIRN_RECORD(blend_flow_grad_op, .in = {flow, dy, square}, .attrs = y->attrs, .shape = flow->shape);
    din[1] = CAIRN_RECORD(blend_square_grad_op, .in = {flow, dy}, .attrs = y->attrs, .shape = square->shape);
}

static void blend_run(const cairn_op_call *call) {
    cairn_flow_lookup_args args = args_of(call);
    args.square = call->in[1];
    CAIRN_LAUNCH(call->backend, blend, pixels_of(call), args.taps, args);
}

static bool blend_infer(nn_tensor *y) {
    int64_t taps = 2 * (int64_t)radius_of(y) + 1;
    y->shape = map_like(y->in[0], taps * taps);
    return true;
}

FLOW_LOOKUP_OP(blend, .infer = blend_infer, .grad = blend_grad);

nn_tensor *nn_flow_lookup(nn_tensor *volume, nn_tensor *flow, int radius) {
    nn_tensor *square = CAIRN_RECORD(fetch_square_op, .in = {nn_float(flow), nn_float(volume)}, .attrs = &radius);
    return CAIRN_RECORD(blend_op, .in = {nn_float(flow), square}, .attrs = &radius);
}

nn_tensor *nn_flow_lookup_products(nn_tensor *first, nn_tensor *second, nn_tensor *flow, int radius) {
    nn_tensor *square =
        CAIRN_RECORD(compute_square_op, .in = {nn_float(flow), nn_float(first), nn_float(second)}, .attrs = &radius);
    return CAIRN_RECORD(blend_op, .in = {nn_float(flow), square}, .attrs = &radius);
}

/* The grid that a flow starts from. */

static void coordinates_run(const cairn_op_call *call) {
    const nn_tensor *y = call->node;
    CAIRN_LAUNCH(call->backend, coordinates, nn_count(y) / 2, 2,
                 {.out = call->out, .height = nn_dim(y, NN_ROWS), .width = nn_dim(y, NN_COLUMNS)});
}

CAIRN_OP(coordinates, .kernel.run = coordinates_run);

nn_tensor *nn_coordinates(const nn_tensor *map) {
    return CAIRN_RECORD(coordinates_op, .graph = map->graph, .shape = map_like(map, 2));
}
