/* Random draws and dropout. All read their samples' keys, so a gradient or a recomputation draws the same again. */
#include "kernels/launch.h"
#include "kernels/nn.h"

static void keys_run(const cairn_op_call *call) {
    CAIRN_LAUNCH(call->backend, sample_keys, 1, nn_dim(call->node, NN_BATCH),
                 {call->out, call->in[0], *(const uint64_t *)call->node->attrs});
}

CAIRN_OP(sample_keys, .attr_bytes = sizeof(uint64_t), .any_dtype = true, .kernel.run = keys_run);

/* Recording gives an old tensor for each turn that the purpose has had. */
static nn_tensor *fresh_keys(cairn_graph *graph, const char *purpose, int64_t samples) {
    int known = graph->count;
    for (uint64_t turn = 0;; turn++) {
        uint64_t key = cairn_random_named(turn, purpose).key;
        nn_tensor *keys = CAIRN_RECORD(sample_keys_op, .graph = graph, .in = {graph->draws}, .attrs = &key,
                                       .shape = CAIRN_SHAPE(samples, 2), .dtype = CAIRN_I32);
        if (graph->count > known || keys == &graph->poison)
            return keys;
    }
}

static int64_t sample_size(const nn_tensor *y) {
    return nn_count(y) / nn_dim(y, NN_BATCH);
}

static void uniform_run(const cairn_op_call *call) {
    int64_t width = sample_size(call->node);
    CAIRN_LAUNCH(call->backend, uniform, nn_dim(call->node, NN_BATCH), width,
                 {cairn_out(call), .keys = call->in[0], width});
}

CAIRN_OP(uniform, .any_dtype = true, .kernel.run = uniform_run);

nn_tensor *nn_uniform(cairn_graph *graph, const char *purpose, cairn_shape shape) {
    return CAIRN_RECORD(uniform_op, .in = {fresh_keys(graph, purpose, shape.rank ? shape.dim[0] : 1)}, .shape = shape);
}

static void beta_grad_run(const cairn_op_call *call) {
    int64_t width = sample_size(call->node->in[0]);
    CAIRN_LAUNCH(call->backend, beta_grad, nn_dim(call->node, NN_BATCH), width,
                 {call->out, .shapes = call->in[2], .drawn = call->in[1], .dy = call->in[0], .width = width});
}

CAIRN_OP(beta_grad, .kernel.run = beta_grad_run);

static bool beta_infer(nn_tensor *y) {
    y->shape = y->in[0]->shape;
    if (y->shape.rank < 2 || nn_dim(y, NN_CHANNELS) != 2)
        return cairn_reject(y, "the shapes must be [batch, ..., 2]");
    y->shape.dim[y->shape.rank - 1] = 1;
    return true;
}

static void beta_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = CAIRN_RECORD(beta_grad_op, .in = {dy, y, y->in[0]}, .shape = y->in[0]->shape);
}

static void beta_run(const cairn_op_call *call) {
    int64_t width = sample_size(call->node);
    CAIRN_LAUNCH(call->backend, beta, nn_dim(call->node, NN_BATCH), width,
                 {call->out, .shapes = call->in[0], .keys = call->in[1], .width = width});
}

CAIRN_OP(beta, .any_dtype = true, .infer = beta_infer, .grad = beta_grad, .kernel.run = beta_run);

nn_tensor *nn_beta(nn_tensor *shapes, const char *purpose) {
    return CAIRN_RECORD(beta_op,
                        .in = {nn_float(shapes), fresh_keys(shapes->graph, purpose, nn_dim(shapes, NN_BATCH))});
}

static bool dropout_infer(nn_tensor *y) {
    float rate = *(const float *)y->attrs;
    y->shape = y->in[0]->shape;
    y->dtype = y->in[0]->dtype;
    return (rate >= 0 && rate <= 1) || cairn_reject(y, "the rate must lie between 0 and 1");
}

static void dropout_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = CAIRN_RECORD(*y->op, .in = {dy, y->in[1]}, .attrs = y->attrs);
}

static void dropout_run(const cairn_op_call *call) {
    int64_t width = sample_size(call->node);
    CAIRN_LAUNCH(call->backend, dropout, nn_dim(call->node, NN_BATCH), width,
                 {cairn_out(call), cairn_in(call, 0), call->in[1], width, *(const float *)call->node->attrs});
}

CAIRN_OP(dropout, .attr_bytes = sizeof(float), .any_dtype = true, .infer = dropout_infer, .grad = dropout_grad,
         .in_place = 1, .kernel.run = dropout_run);

nn_tensor *nn_dropout(nn_tensor *x, const char *purpose, float rate) {
    if (!x->graph->training || rate == 0)
        return x;
    return CAIRN_RECORD(dropout_op, .in = {x, fresh_keys(x->graph, purpose, nn_dim(x, NN_BATCH))}, .attrs = &rate);
}

nn_tensor *nn_drop_samples(nn_tensor *x, const char *purpose, float rate) {
    nn_tensor *ones = nn_fill(x->graph, CAIRN_SHAPE(nn_dim(x, NN_BATCH)), 1), *gains = nn_dropout(ones, purpose, rate);
    return gains == ones ? x : nn_axis_affine(x, NN_BATCH, gains, NULL);
}
