/* Instance, group and batch norm. Each direction is a reduction, which gives float32
 * statistics, and a pass that applies them. All four ops take the first few of (x, moments, dy, means), and the counts
 * if x is padded. A reduction over the ranks also takes the graph's `presence`. */
#include "kernels/standardise.h"

#include "kernels/launch.h"
#include "kernels/nn.h"
#include "kernels/padding.h"
#include "kernels/per_axis.h"
#include "kernels/pointwise.h"

#include <sys/param.h>

typedef struct {
    int groups;
    float eps;
    int relu, silu; /* whether one follows, and is taken in */
    int whole_batch;
} standardise_attrs;

enum { PRESENCE = 4, COUNTS, RESIDUAL, AFFINE };

static int64_t samples_of(const nn_tensor *y) {
    return ((const standardise_attrs *)y->attrs)->whole_batch ? 1 : nn_dim(y->in[0], NN_BATCH);
}

static cairn_standardise_args args_of(const cairn_op_call *call) {
    const nn_tensor *x = call->node->in[0];
    int64_t channels = nn_dim(x, NN_CHANNELS), pixels = nn_count(x) / (nn_dim(x, NN_BATCH) * channels);
    const standardise_attrs *attrs = call->node->attrs;
    return (cairn_standardise_args){
        .out = cairn_out(call),
        .x = cairn_in(call, 0),
        .moments = call->in[1],
        .dy = cairn_in(call, 2),
        .means = call->in[3],
        .residual = cairn_in(call, RESIDUAL),
        .counts = call->in[COUNTS],
        .affine = call->in[AFFINE],
        .sums = call->scratch,
        .pixels = pixels,
        .blocks = howmany(pixels, CAIRN_SUM_ROWS),
        .channels = channels,
        .relu = attrs->relu,
        .silu = attrs->silu,
        .whole_batch = attrs->whole_batch,
    };
}

static cairn_population population_of(const cairn_op_call *call) {
    return (cairn_population){call->in[COUNTS], nn_dim(call->node->in[0], NN_BATCH) / samples_of(call->node),
                              args_of(call).pixels};
}

static cairn_partial_sums sums_of(const cairn_op_call *call) {
    cairn_standardise_args args = args_of(call);
    return (cairn_partial_sums){args.sums, nn_dim(call->node, NN_BATCH), population_of(call).samples * args.blocks,
                                2 * args.channels};
}

static bool reduction_prepare(cairn_op_call *call, cairn_arena *arena) {
    (void)arena;
    call->scratch_bytes = cairn_partial_sums_bytes(sums_of(call)) + sizeof(double); /* for offer_sums */
    return true;
}

static void reduction_run(const cairn_op_call *call) {
    const standardise_attrs *attrs = call->node->attrs;
    cairn_standardise_args args = args_of(call);
    cairn_partial_sums sums = sums_of(call);
    if (args.dy.data)
        CAIRN_LAUNCH(call->backend, sum_gradients, sums.groups * sums.parts, args.channels, args);
    else
        CAIRN_LAUNCH(call->backend, sum_powers, sums.groups * sums.parts, args.channels, args);
    cairn_fold(call->backend, sums, NULL, NULL);
    if (call->in[PRESENCE]) {
        CAIRN_LAUNCH(call->backend, offer_sums, 1, sums.width + 1,
                     {sums.at, call->in[PRESENCE], sums.width, population_of(call)});
        call->backend->start_sum(call->backend, sums.at, sums.width + 1, CAIRN_SUM_F64);
        call->backend->await_sums(call->backend);
    }
    CAIRN_LAUNCH(call->backend, group_means, sums.groups, attrs->groups,
                 {call->out, sums.at, population_of(call), sums.parts * sums.width, args.channels,
                  args.channels / attrs->groups, .moments = !args.dy.data, .over_ranks = call->in[PRESENCE] != NULL,
                  attrs->eps});
}

static void apply_run(const cairn_op_call *call) {
    cairn_standardise_args args = args_of(call);
    int64_t runs = nn_dim(call->node, NN_BATCH) * cairn_norm_runs(&args);
    if (args.dy.data)
        CAIRN_LAUNCH(call->backend, standardise_grad, runs, args.channels, args);
    else
        CAIRN_LAUNCH(call->backend, standardise, runs, args.channels, args);
}

static bool apply_infer(nn_tensor *y) {
    y->shape = y->in[0]->shape;
    y->dtype = y->in[0]->dtype;
    return true;
}

static bool reduction_infer(nn_tensor *y) {
    const standardise_attrs *attrs = y->attrs;
    const nn_tensor *x = y->in[0];
    y->shape = CAIRN_SHAPE(samples_of(y), 2, nn_dim(x, NN_CHANNELS));
    if (!cairn_counts_fit(x, y->in[COUNTS]))
        return cairn_reject(y, "there must be a count for each sample");
    return (x->shape.rank >= 2 && attrs->groups > 0 && nn_dim(x, NN_CHANNELS) % attrs->groups == 0) ||
           cairn_reject(y, "the channels do not divide into the groups");
}

#define REDUCTION(op)                                                                                                  \
    CAIRN_OP(op, .attr_bytes = sizeof(standardise_attrs), .infer = reduction_infer, .stops_gradient = true,            \
             .kernel = {.prepare = reduction_prepare, .run = reduction_run})
#define APPLICATION(op, ...)                                                                                           \
    CAIRN_OP(op, .attr_bytes = sizeof(standardise_attrs), .infer = apply_infer, .kernel.run = apply_run, __VA_ARGS__)

/* The gradient of `standardise` covers the path through the moments too. */
REDUCTION(moments);
REDUCTION(grad_moments);
APPLICATION(standardise_grad, .in_place = 1U << 0 | 1U << 2);

bool cairn_channels_sum_to_zero(const nn_tensor *x) {
    return x->op == &standardise_grad_op && ((const standardise_attrs *)x->attrs)->groups == nn_dim(x, NN_CHANNELS);
}

/* The means are those of the shift's and the gain's gradients, over all ranks. Each rank gives its share of the sums.
 */
static nn_tensor *affine_gradient(const nn_tensor *x, nn_tensor *means) {
    int64_t channels = nn_dim(x, NN_CHANNELS), pixels = nn_count(x) / channels;
    nn_tensor *sums = nn_reshape(nn_scale(means, (float)pixels), CAIRN_SHAPE(2 * channels));
    return nn_cat(0, nn_chunk(sums, 0, 1, 2), nn_chunk(sums, 0, 0, 2));
}

static void standardise_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    nn_tensor *x = y->in[0], *moments = y->in[1], *counts = y->in[COUNTS], *affine = y->in[AFFINE];
    if (y->in[RESIDUAL])
        din[RESIDUAL] = dy = cairn_activation_grad(CAIRN_RELU, dy, y);
    nn_tensor *means =
        CAIRN_RECORD(grad_moments_op, .attrs = y->attrs,
                     .in = {x, moments, dy, [PRESENCE] = moments->in[PRESENCE], counts, [AFFINE] = affine});
    din[0] = CAIRN_RECORD(standardise_grad_op, .in = {x, moments, dy, means, [COUNTS] = counts, [AFFINE] = affine},
                          .attrs = y->attrs);
    if (affine)
        din[AFFINE] = affine_gradient(x, means);
}

/* Takes in, in this order: a batch norm's gain and shift, a ReLU or SiLU, and the end of a residual block. */
static nn_tensor *standardise_absorb(const nn_tensor *y, const nn_tensor *consumer) {
    standardise_attrs attrs = *(const standardise_attrs *)y->attrs;
    nn_tensor node = *y;
    node.attrs = &attrs;
    bool linear = !attrs.relu && !attrs.silu,
         takes_affine = linear && attrs.whole_batch && !y->in[COUNTS] && !y->in[AFFINE];
    if (y->in[RESIDUAL])
        return NULL;
    if (takes_affine && cairn_is_channel_affine(consumer, y) && consumer->in[2])
        node.in[AFFINE] = nn_cat(0, nn_float(consumer->in[1]), nn_float(consumer->in[2]));
    else if (!y->in[COUNTS] && cairn_added_before_relu(y, consumer))
        node.in[RESIDUAL] = cairn_added_before_relu(y, consumer);
    else if (linear && cairn_activation_of(consumer) == CAIRN_RELU)
        attrs.relu = true;
    else if (linear && cairn_is_silu(consumer))
        attrs.silu = true;
    else
        return NULL;
    return cairn_record(node);
}

APPLICATION(standardise, .grad = standardise_grad, .absorb = standardise_absorb, .in_place = 1 | 1U << RESIDUAL);

nn_tensor *nn_standardise(nn_tensor *x, int groups, float eps) {
    return nn_standardise_padded(x, NULL, groups, eps);
}

nn_tensor *nn_standardise_padded(nn_tensor *x, nn_tensor *counts, int groups, float eps) {
    standardise_attrs attrs = {.groups = groups, .eps = eps};
    nn_tensor *moments = CAIRN_RECORD(moments_op, .in = {x, [COUNTS] = counts}, .attrs = &attrs);
    return CAIRN_RECORD(standardise_op, .in = {x, moments, [COUNTS] = counts}, .attrs = &attrs);
}

nn_batch_statistics nn_standardise_batch(nn_tensor *x, nn_tensor *counts, float eps) {
    cairn_graph *graph = x->graph;
    int64_t channels = nn_dim(x, NN_CHANNELS), pixels = nn_count(x) / channels;
    standardise_attrs attrs = {.groups = (int)channels, .eps = eps, .whole_batch = true};
    nn_tensor *moments = CAIRN_RECORD(moments_op, .in = {x, [PRESENCE] = graph->presence, counts}, .attrs = &attrs);
    nn_tensor *both = nn_reshape(moments, CAIRN_SHAPE(2 * channels)), *scale = nn_chunk(both, 0, 1, 2);
    return (nn_batch_statistics){
        .result = CAIRN_RECORD(standardise_op, .in = {x, moments, [COUNTS] = counts}, .attrs = &attrs),
        .mean = nn_chunk(both, 0, 0, 2),
        .variance = nn_scale_shift(nn_divide(nn_fill(graph, scale->shape, 1), nn_mul(scale, scale)), 1, -eps),
        .count = nn_sum_over_ranks(counts ? nn_spread(nn_sum(counts), scale->shape)
                                          : nn_fill(graph, scale->shape, (float)pixels)),
    };
}
