#include "kernels/padding.h"

#include "kernels/axis.h"
#include "kernels/launch.h"
#include "kernels/nn.h"

static bool clear_infer(nn_tensor *y) {
    y->shape = y->in[0]->shape;
    y->dtype = y->in[0]->dtype;
    return cairn_check_axis(y, 1) &&
           (cairn_counts_fit(y, y->in[1]) || cairn_reject(y, "there must be a count for each sample"));
}

static void clear_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = nn_clear_padding(dy, y->in[1]);
}

static void clear_run(const cairn_op_call *call) {
    cairn_axis_split split = cairn_split_at(call->node, 1);
    CAIRN_LAUNCH(call->backend, clear_padding, split.outer * split.size, split.inner,
                 {cairn_out(call), cairn_in(call, 0), call->in[1], split.size, split.inner});
}

CAIRN_OP(clear_padding, .infer = clear_infer, .grad = clear_grad, .in_place = 1, .kernel.run = clear_run);

nn_tensor *nn_clear_padding(nn_tensor *x, nn_tensor *counts) {
    return CAIRN_RECORD(clear_padding_op, .in = {x, counts});
}
