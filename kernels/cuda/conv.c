/* The kernels of kernels/conv.h. cuDNN convolves, and loops do the rest. */
#include "kernels/cuda/convolver.h"
#include "kernels/cuda/status.h"
#include "kernels/launch.h"

static bool prepare(cairn_op_call *call, cairn_arena *arena) {
    (void)arena;
    const cairn_conv *conv = call->node->attrs;
    cairn_convolver *c = cairn_convolver_for(cairn_gpu_of(call->backend), *conv, call->node->dtype, call->error);
    if (!c)
        return cairn_blame(call->node, call->error);
    call->state = c;
    call->scratch_bytes = c->workspace_bytes;
    return true;
}

static void convolve(const cairn_op_call *call, const void *first, const void *second, bool add) {
    cairn_gpu *gpu = cairn_gpu_of(call->backend);
    const cairn_convolver *c = call->state;
    if (!cairn_gpu_ok(gpu) || cairn_convolve(gpu, c, first, second, call->out, add, call->scratch))
        return;
    cairn_blame(call->node, &gpu->failure);
    if (gpu->options.deterministic) /* the heuristics can offer an algorithm that then fails */
        cairn_error_advise(
            &gpu->failure,
            "cuDNN's heuristics chose algorithm %d untried; trainer.deterministic=false tries each first",
            c->algorithm);
}

static void conv_run(const cairn_op_call *call) {
    const cairn_conv *conv = call->node->attrs;
    bool holds_residual = call->out == call->in[CAIRN_CONV_RESIDUAL];
    convolve(call, call->in[CAIRN_CONV_X], call->in[CAIRN_CONV_PACKED], holds_residual);

    cairn_conv_finish_args rest = {
        .out = cairn_out(call),
        .x = cairn_out(call),
        .bias = cairn_in(call, CAIRN_CONV_BIAS),
        .residual = holds_residual ? (cairn_values){0} : cairn_in(call, CAIRN_CONV_RESIDUAL),
        .channels = conv->out,
        .activation = conv->activation,
    };
    if (rest.bias.data || rest.residual.data || rest.activation != CAIRN_LINEAR)
        CAIRN_LAUNCH(call->backend, conv_finish, cairn_shape_count(call->node->shape) / conv->out, conv->out, rest);
}

static void gradient_run(const cairn_op_call *call) {
    convolve(call, call->in[0], call->in[1], false);
}

/* [out, in, k, k] */
static cairn_weight_layout plain(const cairn_conv *conv, cairn_values values) {
    int64_t taps = (int64_t)conv->kernel * conv->kernel;
    return (cairn_weight_layout){values, .row = conv->in * taps, .column = taps, .tap = 1};
}

/* [out, k, k, in] */
static cairn_weight_layout packed(const cairn_conv *conv, cairn_values values) {
    int64_t taps = (int64_t)conv->kernel * conv->kernel;
    return (cairn_weight_layout){values, .row = conv->in * taps, .column = 1, .tap = conv->in};
}

static void move_weight(const cairn_op_call *call, cairn_weight_layout to, cairn_weight_layout from) {
    const cairn_conv *conv = call->node->attrs;
    CAIRN_LAUNCH(call->backend, move_taps, conv->out, conv->in, {to, from, (int64_t)conv->kernel * conv->kernel});
}

static void pack_run(const cairn_op_call *call) {
    move_weight(call, packed(call->node->attrs, cairn_out(call)), plain(call->node->attrs, cairn_in(call, 0)));
}

static void unpack_run(const cairn_op_call *call) {
    move_weight(call, plain(call->node->attrs, cairn_out(call)), packed(call->node->attrs, cairn_in(call, 0)));
}

const cairn_kernel cairn_conv_cuda = {.prepare = prepare, .run = conv_run};
const cairn_kernel cairn_conv_gradient_cuda = {.prepare = prepare, .run = gradient_run};
const cairn_kernel cairn_conv_pack_cuda = {.run = pack_run};
const cairn_kernel cairn_conv_unpack_cuda = {.run = unpack_run};
