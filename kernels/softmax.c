/* Softmax over the last axis. The gradient takes (y, dy). */
#include "kernels/launch.h"
#include "kernels/nn.h"

static void run(const cairn_op_call *call) {
    int64_t length = nn_dim(call->node, -1), rows = nn_count(call->node) / length;
    cairn_row_softmax_args args = {cairn_out(call), call->in[0], call->in[1]};
    if (args.dy)
        CAIRN_LAUNCH(call->backend, row_softmax_grad, rows, length, args);
    else
        CAIRN_LAUNCH(call->backend, row_softmax, rows, length, args);
}

CAIRN_OP(softmax_grad, .in_place = ~0U, .kernel.run = run);

static void softmax_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = CAIRN_RECORD(softmax_grad_op, .in = {y, dy}, .shape = y->shape);
}

CAIRN_OP(softmax, .grad = softmax_grad, .in_place = 1, .kernel.run = run);

nn_tensor *nn_softmax(nn_tensor *x) {
    return CAIRN_RECORD(softmax_op, .in = {nn_float(x)}, .shape = x->shape);
}
