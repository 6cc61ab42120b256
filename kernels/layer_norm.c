/* Layer norm, without its gain and bias. The attribute is eps. The gradient takes (x, dy), and measures x again. */
#include "kernels/launch.h"
#include "kernels/nn.h"

static void run(const cairn_op_call *call) {
    int64_t channels = nn_dim(call->node, NN_CHANNELS), tokens = nn_count(call->node) / channels;
    cairn_layer_norm_args args = {cairn_out(call), cairn_in(call, 0), cairn_in(call, 1), channels,
                                  *(const float *)call->node->attrs};
    if (args.dy.data)
        CAIRN_LAUNCH(call->backend, layer_norm_grad, tokens, 1, args);
    else
        CAIRN_LAUNCH(call->backend, layer_norm, tokens, 1, args);
}

CAIRN_OP(layer_norm_grad, .attr_bytes = sizeof(float), .in_place = ~0U, .kernel.run = run);

static void layer_norm_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] =
        CAIRN_RECORD(layer_norm_grad_op, .in = {y->in[0], dy}, .attrs = y->attrs, .shape = y->shape, .dtype = y->dtype);
}

CAIRN_OP(layer_norm, .attr_bytes = sizeof(float), .grad = layer_norm_grad, .in_place = 1, .kernel.run = run);

nn_tensor *nn_standardise_channels(nn_tensor *x, float eps) {
    return CAIRN_RECORD(layer_norm_op, .in = {x}, .attrs = &eps, .shape = x->shape, .dtype = x->dtype);
}
