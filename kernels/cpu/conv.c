#include "kernels/conv.h"

#include "kernels/cpu/library.h"
#include "kernels/cpu/onednn.h"
#include "kernels/launch.h"

static cairn_layout nhwc(cairn_onednn *p, int64_t batch, int64_t height, int64_t width, int64_t channels) {
    const dnnl_dims_t strides = {height * width * channels, 1, width * channels, channels};
    return cairn_onednn_layout(p, CAIRN_SHAPE(batch, channels, height, width), strides);
}

static cairn_shape weight_shape(const cairn_conv *c) {
    return CAIRN_SHAPE(c->out, c->in, c->kernel, c->kernel);
}

static cairn_layout plain_weight(cairn_onednn *p, const cairn_conv *c) {
    int64_t taps = (int64_t)c->kernel * c->kernel;
    return cairn_onednn_layout(p, weight_shape(c), (dnnl_dims_t){c->in * taps, taps, c->kernel, 1});
}

static cairn_onednn_conv bare_conv(cairn_onednn *p, const cairn_conv *c, cairn_layout weight) {
    static const dnnl_prop_kind_t passes[] = {[CAIRN_CONV_FORWARD] = dnnl_forward_training,
                                              [CAIRN_CONV_INPUT_GRAD] = dnnl_backward_data,
                                              [CAIRN_CONV_WEIGHT_GRAD] = dnnl_backward_weights};
    cairn_onednn_conv conv = {.pass = passes[c->pass], .weight = weight, .stride = c->stride, .pad = c->pad};
    conv.x = nhwc(p, c->batch, c->height, c->width, c->in);
    conv.y = nhwc(p, c->batch, cairn_conv_out_size(c, c->height), cairn_conv_out_size(c, c->width), c->out);
    return conv;
}

/* Describes the call's pass, leaving the weight's layout to oneDNN. Every op that touches a packed weight learns its
 * layout this way, so that they all agree. */
static cairn_onednn *describe_pass(cairn_op_call *call, cairn_arena *arena, cairn_layout *packed) {
    const cairn_conv *c = call->node->attrs;
    cairn_onednn *p = cairn_onednn_start(call, arena);
    cairn_onednn_describe_conv(p, bare_conv(p, c, cairn_onednn_layout(p, weight_shape(c), NULL)));
    *packed = cairn_onednn_chosen(p, c->pass == CAIRN_CONV_WEIGHT_GRAD ? DNNL_ARG_DIFF_WEIGHTS : DNNL_ARG_WEIGHTS);
    return p;
}

static cairn_layout packed_layout(cairn_op_call *call, cairn_arena *arena) {
    cairn_layout packed;
    describe_pass(call, arena, &packed);
    return packed;
}

static bool give_packed_result(cairn_op_call *call, cairn_layout packed) {
    if (packed)
        call->out_bytes = dnnl_memory_desc_get_size(packed);
    return packed != NULL;
}

static bool conv_prepare(cairn_op_call *call, cairn_arena *arena) {
    const cairn_conv *c = call->node->attrs;
    cairn_layout packed = packed_layout(call, arena);
    cairn_onednn *p = cairn_onednn_start(call, arena);
    cairn_onednn_conv conv = bare_conv(p, c, packed);
    if (call->node->in[CAIRN_CONV_BIAS])
        conv.bias = cairn_onednn_layout(p, CAIRN_SHAPE(c->out), (dnnl_dims_t){1});
    conv.accumulate = call->node->in[CAIRN_CONV_RESIDUAL] != NULL;
    conv.activation = c->activation;
    cairn_onednn_describe_conv(p, conv);
    return cairn_onednn_build(p, (int[]){DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST, conv.bias ? DNNL_ARG_BIAS : 0});
}

static void conv_run(const cairn_op_call *call) {
    const void *const *in = call->in;
    if (in[CAIRN_CONV_RESIDUAL] && in[CAIRN_CONV_RESIDUAL] != call->out)
        cairn_convert(call->backend, cairn_floats_at(call->out), cairn_floats_at(in[CAIRN_CONV_RESIDUAL]),
                      nn_count(call->node));
    cairn_onednn_run(call, (const void *[]){in[CAIRN_CONV_X], in[CAIRN_CONV_PACKED], call->out, in[CAIRN_CONV_BIAS]});
}

static bool input_grad_prepare(cairn_op_call *call, cairn_arena *arena) {
    cairn_layout packed;
    cairn_onednn *p = describe_pass(call, arena, &packed);
    return cairn_onednn_build(p, (int[]){DNNL_ARG_DIFF_DST, DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_SRC, 0});
}

static bool weight_grad_prepare(cairn_op_call *call, cairn_arena *arena) {
    cairn_layout packed;
    cairn_onednn *p = describe_pass(call, arena, &packed);
    return give_packed_result(call, packed) &&
           cairn_onednn_build(p, (int[]){DNNL_ARG_SRC, DNNL_ARG_DIFF_DST, DNNL_ARG_DIFF_WEIGHTS, 0});
}

static void gradient_run(const cairn_op_call *call) {
    cairn_onednn_run(call, (const void *[]){call->in[0], call->in[1], call->out, NULL});
}

static bool pack_prepare(cairn_op_call *call, cairn_arena *arena) {
    cairn_layout packed = packed_layout(call, arena);
    cairn_onednn *p = cairn_onednn_start(call, arena);
    cairn_onednn_describe_reorder(p, plain_weight(p, call->node->attrs), packed);
    return give_packed_result(call, packed) && cairn_onednn_build(p, (int[]){DNNL_ARG_FROM, DNNL_ARG_TO, 0, 0});
}

static bool unpack_prepare(cairn_op_call *call, cairn_arena *arena) {
    cairn_layout packed = packed_layout(call, arena);
    cairn_onednn *p = cairn_onednn_start(call, arena);
    cairn_onednn_describe_reorder(p, packed, plain_weight(p, call->node->attrs));
    return cairn_onednn_build(p, (int[]){DNNL_ARG_FROM, DNNL_ARG_TO, 0, 0});
}

static void reorder_run(const cairn_op_call *call) {
    cairn_onednn_run(call, (const void *[]){call->in[0], call->out, NULL, NULL});
}

CAIRN_WIDENED_KERNEL(conv, conv_prepare, conv_run, cairn_onednn_release);
CAIRN_WIDENED_KERNEL(conv_input_grad, input_grad_prepare, gradient_run, cairn_onednn_release);
CAIRN_WIDENED_KERNEL(conv_weight_grad, weight_grad_prepare, gradient_run, cairn_onednn_release);
CAIRN_WIDENED_KERNEL(conv_pack, pack_prepare, reorder_run, cairn_onednn_release);
CAIRN_WIDENED_KERNEL(conv_unpack, unpack_prepare, reorder_run, cairn_onednn_release);
