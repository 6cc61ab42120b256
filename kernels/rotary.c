/* Rotary positions. The gradient is the same op, turning the other way. */
#include "kernels/launch.h"
#include "kernels/vision.h"

typedef struct {
    int heads;
    float base, direction;
} rotary_attrs;

static void rotary_run(const cairn_op_call *call) {
    const nn_tensor *y = call->node;
    const rotary_attrs *attrs = y->attrs;
    int64_t pairs = nn_dim(y, NN_CHANNELS) / attrs->heads / 4;
    CAIRN_LAUNCH(call->backend, rotary, nn_count(y) / (2 * pairs), pairs,
                 {cairn_out(call), cairn_in(call, 0), nn_dim(y, NN_ROWS), nn_dim(y, NN_COLUMNS), attrs->heads, pairs,
                  .turns = (float)(attrs->direction / (2 * M_PI)), .decay = -logf(attrs->base) / (float)pairs});
}

static bool rotary_infer(nn_tensor *y) {
    int64_t heads = ((const rotary_attrs *)y->attrs)->heads;
    y->shape = y->in[0]->shape;
    y->dtype = y->in[0]->dtype;
    return (y->shape.rank == 4 && heads > 0 && nn_dim(y, NN_CHANNELS) % (4 * heads) == 0) ||
           cairn_reject(y, "the operand must be a map, with a multiple of 4 channels for each head");
}

static void rotary_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    rotary_attrs back = *(const rotary_attrs *)y->attrs;
    back.direction = -back.direction;
    din[0] = CAIRN_RECORD(*y->op, .in = {dy}, .attrs = &back);
}

CAIRN_OP(rotary, .attr_bytes = sizeof(rotary_attrs), .infer = rotary_infer, .grad = rotary_grad, .in_place = 1,
         .kernel.run = rotary_run);

nn_tensor *nn_rotate_by_position(nn_tensor *x, int heads, float base) {
    return CAIRN_RECORD(rotary_op, .in = {x}, .attrs = &(rotary_attrs){heads, base, 1});
}
