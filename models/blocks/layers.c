#include "models/blocks/layers.h"

#include <assert.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define NORM_EPS 1e-5F
#define NORM_MOMENTUM 0.1F

enum { MAX_NAME = 128, GROUP_CHANNELS = 8 };

nn_scope nn_child(nn_scope m, const char *format, ...) {
    char name[MAX_NAME];
    va_list args;
    va_start(args, format);
    if (vsnprintf(name, sizeof name, format, args) >= MAX_NAME)
        cairn_graph_fail(m.graph, "the name %s... is too long", name);
    va_end(args);
    m.path = cairn_arena_printf(&m.graph->arena, "%s%s%s", m.path, *m.path ? "." : "", name);
    return m;
}

void nn_alias(nn_scope m, const char *name, const char *target) {
    cairn_params *params = m.graph->params;
    const char *prefix = nn_child(m, "%s.", target).path;
    for (int i = 0, count = params->entries.count; i < count; i++) {
        const cairn_param *param = params->entries.at[i];
        if (strncmp(param->name, prefix, strlen(prefix)))
            continue;
        const char *alias = nn_child(m, "%s.%s", name, param->name + strlen(prefix)).path;
        cairn_graph_param(m.graph, (cairn_param){alias, param->shape, param->kind, .alias_of = param});
    }
}

void nn_start_as(nn_scope m, nn_scope original) {
    cairn_params *params = m.graph->params;
    const char *prefix = nn_child(m, "%s", "").path;
    for (int i = 0; !params->values && i < params->entries.count; i++) {
        cairn_param *param = params->entries.at[i];
        if (!strncmp(param->name, prefix, strlen(prefix)))
            param->drawn_as = cairn_arena_printf(&params->arena, "%s.%s", original.path, param->name + strlen(prefix));
    }
}

void nn_pretrained(nn_scope m, cairn_pretrained part) {
    part.module = m.path;
    cairn_params_add_pretrained(m.graph->params, part);
}

void nn_track_with(nn_scope m, nn_tensor *cause) {
    const char *prefix = nn_child(m, "%s", "").path;
    for (int i = 0; i < m.graph->assignments.count; i++) {
        cairn_assignment *assignment = &m.graph->assignments.at[i];
        const cairn_param *buffer = cairn_param_of(assignment->buffer);
        if (buffer && !strncmp(buffer->name, prefix, strlen(prefix)))
            assignment->cause = cause;
    }
}

void nn_also_stored_as(nn_scope m, const char *name) {
    cairn_params *params = m.graph->params;
    for (int i = 0; i < params->synonyms.count; i++)
        if (!strcmp(params->synonyms.at[i].module, m.path))
            return;
    cairn_synonym synonym = {cairn_arena_printf(&params->arena, "%s", m.path),
                             cairn_arena_printf(&params->arena, "%s", name)};
    CAIRN_PUSH(&params->arena, &params->synonyms, synonym);
}

static nn_tensor *entry(nn_scope m, const char *name, cairn_param_kind kind, cairn_shape shape, cairn_init init) {
    return cairn_graph_param(
        m.graph, (cairn_param){.name = nn_child(m, "%s", name).path, shape, kind, init, .frozen = m.frozen});
}

static nn_tensor *constant(nn_scope m, const char *name, cairn_param_kind kind, cairn_shape shape, double value) {
    return entry(m, name, kind, shape, (cairn_init){CAIRN_INIT_CONSTANT, value});
}

nn_tensor *nn_weight(nn_scope m, const char *name, cairn_shape shape, cairn_init init) {
    return entry(m, name, CAIRN_WEIGHT, shape, init);
}

nn_tensor *nn_scalar(nn_scope m, const char *name, double first_value) {
    return constant(m, name, CAIRN_WEIGHT, (cairn_shape){0}, first_value);
}

/* Between these two calls, errors and costs are booked to the layer. */
static nn_scope enter(nn_scope m, const char *name) {
    m = nn_child(m, "%s", name);
    m.graph->module = m.path;
    return m;
}

static nn_tensor *leave(nn_tensor *y) {
    y->graph->module = NULL;
    return y;
}

static cairn_init initial_weight(nn_weight_init kind, double fan_in, double fan_out) {
    if (kind == NN_INIT_KAIMING_OUT || kind == NN_INIT_KAIMING_IN)
        return (cairn_init){CAIRN_INIT_NORMAL, sqrt(2 / (kind == NN_INIT_KAIMING_IN ? fan_in : fan_out))};
    if (kind == NN_INIT_LECUN)
        return (cairn_init){CAIRN_INIT_UNIFORM, sqrt(3 / fan_in)};
    return (cairn_init){CAIRN_INIT_UNIFORM, kind == NN_INIT_XAVIER ? sqrt(6 / (fan_in + fan_out)) : 1 / sqrt(fan_in)};
}

static cairn_init initial_bias(bool zero, double fan_in) {
    return zero ? (cairn_init){CAIRN_INIT_CONSTANT, 0} : initial_weight(NN_INIT_PYTORCH, fan_in, 0);
}

nn_tensor *nn_conv2d(nn_scope m, const char *name, nn_tensor *x, nn_conv_opts opts) {
    m = enter(m, name);
    int64_t in = nn_dim(x, NN_CHANNELS);
    double taps = (double)opts.kernel * opts.kernel, fan_in = (double)in * taps, fan_out = (double)opts.out * taps;
    nn_tensor *weight = entry(m, "weight", CAIRN_WEIGHT, CAIRN_SHAPE(opts.out, in, opts.kernel, opts.kernel),
                              initial_weight(m.conv_init, fan_in, fan_out));
    nn_tensor *bias = opts.no_bias
                          ? NULL
                          : entry(m, "bias", CAIRN_WEIGHT, CAIRN_SHAPE(opts.out), initial_bias(opts.zero_bias, fan_in));
    return leave(nn_convolve(x, weight, bias, opts.stride ? opts.stride : 1, opts.pad));
}

nn_tensor *nn_depthwise_conv2d(nn_scope m, const char *name, nn_tensor *x, int kernel, int stride, nn_padding pad) {
    m = enter(m, name);
    int64_t channels = nn_dim(x, NN_CHANNELS);
    double taps = (double)kernel * kernel;
    nn_tensor *weight = entry(m, "weight", CAIRN_WEIGHT, CAIRN_SHAPE(channels, 1, kernel, kernel),
                              initial_weight(m.conv_init, taps, (double)channels * taps));
    return leave(nn_convolve_depthwise(x, weight, stride, pad));
}

static nn_tensor *repeat(nn_tensor *vector, int times) {
    nn_tensor *copies[CAIRN_MAX_INPUTS] = {0};
    for (int i = 0; i < times; i++)
        copies[i] = vector;
    return nn_cat_all(0, copies);
}

/* The patches do not overlap, so one linear layer gives each pixel's whole patch. */
nn_tensor *nn_conv_transposed2d(nn_scope m, const char *name, nn_tensor *x, nn_conv_opts opts) {
    assert(opts.kernel <= CAIRN_MAX_INPUTS && (!opts.stride || opts.stride == opts.kernel) && !opts.pad);
    m = enter(m, name);
    int k = opts.kernel;
    int64_t batch = nn_dim(x, NN_BATCH), rows = nn_dim(x, NN_ROWS), columns = nn_dim(x, NN_COLUMNS),
            in = nn_dim(x, NN_CHANNELS);
    double fan_in = (double)opts.out * k * k, fan_out = (double)in * k * k; /* so in PyTorch, which goes by the axes */
    nn_tensor *weight =
        nn_weight(m, "weight", CAIRN_SHAPE(in, opts.out, k, k), initial_weight(m.conv_init, fan_in, fan_out));
    nn_tensor *bias =
        opts.no_bias ? NULL : nn_weight(m, "bias", CAIRN_SHAPE(opts.out), initial_bias(opts.zero_bias, fan_in));
    weight = nn_reshape(nn_permute(weight, "ioyx", "yxoi"), CAIRN_SHAPE(opts.out * k * k, in));
    nn_tensor *patches = nn_apply_linear(x, weight, bias ? repeat(repeat(bias, k), k) : NULL);
    patches = nn_reshape(patches, CAIRN_SHAPE(batch * rows, columns, k, k * opts.out));
    return leave(nn_reshape(nn_permute(patches, "rcyx", "rycx"), CAIRN_SHAPE(batch, rows * k, columns * k, opts.out)));
}

nn_tensor *nn_pad_behind(nn_tensor *x, int64_t extra) {
    for (int axis = NN_ROWS; extra && axis <= NN_COLUMNS; axis++) {
        cairn_shape margin = x->shape;
        margin.dim[axis] = extra;
        x = nn_cat(axis, x, nn_cast(nn_fill(x->graph, margin, 0), x->dtype));
    }
    return x;
}

nn_tensor *nn_conv3d(nn_scope m, const char *name, nn_tensor *x, nn_conv3d_opts opts) {
    m = enter(m, name);
    int64_t in = nn_dim(x, NN_CHANNELS), k = opts.kernel;
    cairn_shape shape =
        opts.transposed_stride ? CAIRN_SHAPE(in, opts.out, k, k, k) : CAIRN_SHAPE(opts.out, in, k, k, k);
    double taps = (double)(k * k * k); /* PyTorch takes the fan-in from the second axis, also if it is transposed */
    nn_tensor *weight = nn_weight(
        m, "weight", shape, initial_weight(m.conv_init, (double)shape.dim[1] * taps, (double)shape.dim[0] * taps));
    return leave(opts.transposed_stride ? nn_convolve_transposed_3d(x, weight, opts.transposed_stride, opts.pad)
                                        : nn_convolve_3d(x, weight, opts.pad));
}

/* A map keeps its shape throughout, so that the convolution can absorb what follows it. */
nn_tensor *nn_apply_linear(nn_tensor *x, nn_tensor *weight, nn_tensor *bias) {
    int64_t in = nn_dim(x, NN_CHANNELS), out = nn_dim(weight, 0);
    weight = nn_reshape(weight, CAIRN_SHAPE(out, in, 1, 1));
    if (x->shape.rank == 4)
        return nn_convolve(x, weight, bias, 1, 0);
    cairn_shape shape = x->shape;
    if (shape.rank)
        shape.dim[shape.rank - 1] = out;
    return nn_reshape(nn_convolve(nn_reshape(x, CAIRN_SHAPE(1, 1, nn_count(x) / in, in)), weight, bias, 1, 0), shape);
}

static nn_tensor *weight_like(nn_scope m, nn_scope original, const char *name, cairn_shape shape, cairn_init init) {
    return cairn_graph_param(m.graph, (cairn_param){.name = nn_child(m, "%s", name).path,
                                                    shape,
                                                    CAIRN_WEIGHT,
                                                    init,
                                                    nn_child(original, "%s", name).path,
                                                    .frozen = m.frozen});
}

nn_tensor *nn_linear(nn_scope m, const char *name, nn_tensor *x, nn_linear_opts opts) {
    nn_scope original = nn_child(m, "%s", opts.starts_as ? opts.starts_as : name);
    m = enter(m, name);
    int64_t in = nn_dim(x, NN_CHANNELS);
    nn_tensor *weight =
        weight_like(m, original, "weight", opts.conv1d ? CAIRN_SHAPE(opts.out, in, 1) : CAIRN_SHAPE(opts.out, in),
                    initial_weight(m.conv_init, (double)in, (double)opts.out));
    cairn_init first_bias = initial_bias(opts.zero_bias, (double)in);
    nn_tensor *bias = opts.no_bias ? NULL : weight_like(m, original, "bias", CAIRN_SHAPE(opts.out), first_bias);
    return leave(nn_apply_linear(x, weight, bias));
}

const char *const nn_norm_names[] = {[NN_FROZEN_BATCH_NORM] = "batch",
                                     [NN_GROUP_NORM] = "group",
                                     [NN_INSTANCE_NORM] = "instance",
                                     [NN_NO_NORM] = "none",
                                     NULL};

static float norm_eps(nn_scope m) {
    return m.norm_eps > 0 ? m.norm_eps : NORM_EPS;
}

static void follow(nn_scope m, nn_tensor *running, nn_tensor *statistic, nn_tensor *cause) {
    float momentum = m.norm_momentum > 0 ? m.norm_momentum : NORM_MOMENTUM;
    nn_tensor *kept = nn_scale(cairn_graph_assigned(running), 1 - momentum);
    cairn_graph_assign(running, nn_add(kept, nn_scale(statistic, momentum)), cause);
}

/* The running variance is the unbiased one. A single value, which has none, leaves the biased one. */
static nn_tensor *standardise_and_track(nn_scope m, nn_tensor *x, nn_tensor *counts, nn_tensor *mean,
                                        nn_tensor *variance, nn_tensor *batches) {
    nn_batch_statistics batch = nn_standardise_batch(x, counts, norm_eps(m));
    nn_tensor *freedom = nn_clamp(nn_scale_shift(batch.count, 1, -1), 1, INFINITY);
    follow(m, mean, batch.mean, batch.result);
    follow(m, variance, nn_mul(batch.variance, nn_divide(batch.count, freedom)), batch.result);
    cairn_graph_assign(batches, nn_scale_shift(cairn_graph_assigned(batches), 1, 1), batch.result);
    return batch.result;
}

static nn_tensor *learned_norm(nn_scope m, nn_tensor *x, nn_tensor *counts, nn_norm_kind kind) {
    cairn_shape channels = CAIRN_SHAPE(nn_dim(x, NN_CHANNELS));
    nn_tensor *gain = constant(m, "weight", CAIRN_WEIGHT, channels, 1);
    nn_tensor *shift = constant(m, "bias", CAIRN_WEIGHT, channels, 0);
    if (kind == NN_GROUP_NORM) {
        x = nn_standardise_padded(x, counts, (int)(channels.dim[0] / GROUP_CHANNELS), NORM_EPS);
    } else if (kind == NN_LAYER_NORM) {
        x = nn_standardise_channels(x, norm_eps(m));
    } else {
        nn_tensor *mean = constant(m, "running_mean", CAIRN_BUFFER, channels, 0);
        nn_tensor *variance = constant(m, "running_var", CAIRN_BUFFER, channels, 1);
        nn_tensor *batches = constant(m, "num_batches_tracked", CAIRN_COUNTER, (cairn_shape){0}, 0);
        if (kind == NN_BATCH_NORM && m.graph->training)
            return nn_axis_affine(standardise_and_track(m, x, counts, mean, variance, batches), NN_CHANNELS, gain,
                                  shift);
        gain = nn_mul(gain, nn_rsqrt(nn_scale_shift(variance, 1, norm_eps(m))));
        shift = nn_sub(shift, nn_mul(mean, gain));
    }
    return nn_axis_affine(x, NN_CHANNELS, gain, shift);
}

nn_tensor *nn_norm(nn_scope m, const char *name, nn_tensor *x, nn_norm_kind kind) {
    return nn_padded_norm(m, name, x, NULL, kind);
}

nn_tensor *nn_padded_norm(nn_scope m, const char *name, nn_tensor *x, nn_tensor *counts, nn_norm_kind kind) {
    if (kind == NN_NO_NORM)
        return x;
    m = enter(m, name);
    return leave(kind == NN_INSTANCE_NORM ? nn_standardise_padded(x, counts, (int)nn_dim(x, NN_CHANNELS), NORM_EPS)
                                          : learned_norm(m, x, counts, kind));
}
