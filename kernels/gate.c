/* Summing each sample's channels over its pixels, and scaling them. Each is the other's gradient. */
#include "kernels/launch.h"
#include "kernels/nn.h"
#include "kernels/pointwise.h"

#include <sys/param.h>

static cairn_shape pooled_shape(const nn_tensor *map) {
    return CAIRN_SHAPE(nn_dim(map, NN_BATCH), 1, 1, nn_dim(map, NN_CHANNELS));
}

static int64_t pixels_of(const nn_tensor *map) {
    return nn_dim(map, NN_ROWS) * nn_dim(map, NN_COLUMNS);
}

static bool check_map(const nn_tensor *y) {
    return y->in[0]->shape.rank == 4 || cairn_reject(y, "the operand must be [batch, height, width, channels]");
}

static nn_tensor *sum_pixels(nn_tensor *a, nn_tensor *b);

/* gate: (x, gain, shift), of which the last is optional and arises only in a backward pass. */

static bool gate_infer(nn_tensor *y) {
    y->shape = y->in[0]->shape;
    y->dtype = y->in[0]->dtype;
    return check_map(y) && (cairn_shape_equal(y->in[1]->shape, pooled_shape(y)) ||
                            cairn_reject(y, "the gate must be [batch, 1, 1, channels]"));
}

static void gate_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = nn_gate(dy, y->in[1]);
    din[1] = sum_pixels(dy, y->in[0]);
}

static void launch_gate(const cairn_op_call *call, cairn_values x, cairn_values gain, cairn_values shift) {
    int64_t channels = nn_dim(call->node, NN_CHANNELS);
    CAIRN_LAUNCH(call->backend, gate, nn_count(call->node) / channels, channels,
                 {cairn_out(call), x, gain, shift, pixels_of(call->node), channels});
}

static void gate_run(const cairn_op_call *call) {
    launch_gate(call, cairn_in(call, 0), cairn_in(call, 1), cairn_in(call, 2));
}

CAIRN_OP(gate, .infer = gate_infer, .grad = gate_grad, .in_place = 1, .kernel.run = gate_run);

nn_tensor *nn_gate(nn_tensor *x, nn_tensor *gate) {
    return CAIRN_RECORD(gate_op, .in = {x, gate});
}

static void spread_run(const cairn_op_call *call) {
    launch_gate(call, (cairn_values){0}, (cairn_values){0}, cairn_in(call, 0));
}

/* A map that is both pooled and gated gets its two gradients in one pass. */
static nn_tensor *spread_absorb(const nn_tensor *y, const nn_tensor *consumer) {
    const nn_tensor *other = cairn_added_to(y, consumer);
    if (!other || other->op != &gate_op || other->in[2])
        return NULL;
    return CAIRN_RECORD(gate_op, .in = {other->in[0], other->in[1], y->in[0]});
}

CAIRN_OP(spread_pixels, .absorb = spread_absorb, .kernel.run = spread_run);

/* sum_pixels: of a, or in a backward pass of a times b. */

static bool sum_infer(nn_tensor *y) {
    y->shape = pooled_shape(y->in[0]);
    return check_map(y);
}

static void sum_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = CAIRN_RECORD(spread_pixels_op, .in = {dy}, .shape = y->in[0]->shape, .dtype = y->in[0]->dtype);
}

static cairn_partial_sums sums_of(const cairn_op_call *call) {
    const nn_tensor *x = call->node->in[0];
    return (cairn_partial_sums){call->scratch, nn_dim(x, NN_BATCH), howmany(pixels_of(x), CAIRN_SUM_ROWS),
                                nn_dim(x, NN_CHANNELS)};
}

static bool sum_prepare(cairn_op_call *call, cairn_arena *arena) {
    (void)arena;
    call->scratch_bytes = cairn_partial_sums_bytes(sums_of(call));
    return true;
}

static void sum_run(const cairn_op_call *call) {
    cairn_partial_sums sums = sums_of(call);
    CAIRN_LAUNCH(call->backend, sum_products, sums.groups * sums.parts, sums.width,
                 {sums.at, cairn_in(call, 0), cairn_in(call, 1), .outer = 1, .size = sums.groups,
                  .length = pixels_of(call->node->in[0]) * sums.width, sums.width, .blocks = sums.parts});
    cairn_fold(call->backend, sums, call->out, NULL);
}

CAIRN_OP(sum_pixels, .infer = sum_infer, .grad = sum_grad, .kernel = {.prepare = sum_prepare, .run = sum_run});

static nn_tensor *sum_pixels(nn_tensor *a, nn_tensor *b) {
    return CAIRN_RECORD(sum_pixels_op, .in = {a, b});
}

nn_tensor *nn_spatial_mean(nn_tensor *x) {
    return nn_scale(sum_pixels(x, NULL), 1 / (float)pixels_of(x));
}
