/* Choosing among classes. The inputs are the logits, then the labels, then dy. */
#include "kernels/launch.h"
#include "kernels/nn.h"

#define DEFINE_RUN(loop)                                                                                               \
    static void loop##_run(const cairn_op_call *call) {                                                                \
        int64_t classes = nn_dim(call->node->in[0], -1);                                                               \
        cairn_classes_args args = {call->out, call->in[0], call->in[1], call->in[2]};                                  \
        CAIRN_LAUNCH(call->backend, loop, nn_count(call->node->in[0]) / classes, classes, args);                       \
    }
DEFINE_RUN(label_cost)
DEFINE_RUN(label_cost_grad)
DEFINE_RUN(argmax)

static bool infer(nn_tensor *y) {
    y->shape = y->in[0]->shape;
    if (!y->shape.rank)
        return cairn_reject(y, "the logits have no axis of classes");
    y->shape.dim[--y->shape.rank] = 0;
    return !y->in[1] || cairn_shape_equal(y->shape, y->in[1]->shape) ||
           cairn_reject(y, "the labels must have the logits' shape without its last axis");
}

CAIRN_OP(cross_entropy_grad, .kernel.run = label_cost_grad_run);

static void cross_entropy_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = CAIRN_RECORD(cross_entropy_grad_op, .in = {y->in[0], y->in[1], dy}, .shape = y->in[0]->shape);
}

CAIRN_OP(cross_entropy, .infer = infer, .grad = cross_entropy_grad, .kernel.run = label_cost_run);

nn_tensor *nn_cross_entropy(nn_tensor *logits, nn_tensor *labels) {
    return CAIRN_RECORD(cross_entropy_op, .in = {nn_float(logits), nn_detach(nn_float(labels))});
}

CAIRN_OP(argmax, .infer = infer, .stops_gradient = true, .kernel.run = argmax_run);

nn_tensor *nn_argmax(nn_tensor *logits) {
    return CAIRN_RECORD(argmax_op, .in = {nn_float(logits)});
}
