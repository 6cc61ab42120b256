#include "kernels/cpu/onednn.h"

#include <assert.h>
#include <dnnl_debug.h>
#include <float.h>
#include <pthread.h>

enum { MAX_LAYOUTS = 4 };

struct cairn_onednn {
    cairn_onednn *earlier;
    cairn_op_call *call;
    bool failed;
    dnnl_memory_desc_t layouts[MAX_LAYOUTS];
    dnnl_primitive_attr_t attributes;
    dnnl_primitive_desc_t description;
    dnnl_primitive_t primitive;
    dnnl_stream_t stream;                                  /* its own, since loader threads replay plans too */
    dnnl_exec_arg_t arguments[CAIRN_ONEDNN_ARGUMENTS + 1]; /* the scratch memory comes first */
    int layout_count, argument_count;
};

static dnnl_engine_t engine;
static dnnl_status_t engine_status;

static void start_engine(void) {
    engine_status = dnnl_engine_create(&engine, dnnl_cpu, 0);
}

static bool succeeded(const cairn_op_call *call, dnnl_status_t status) {
    return status == dnnl_success || cairn_fail(call->error, "oneDNN failed in %s of %s: %s", call->node->op->name,
                                                cairn_shape_text(call->node->shape).text, dnnl_status2str(status));
}

#define TRY(p, step) ((p)->failed = (p)->failed || !succeeded((p)->call, step))

cairn_onednn *cairn_onednn_start(cairn_op_call *call, cairn_arena *arena) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_engine);
    cairn_onednn *p = CAIRN_NEW(arena, cairn_onednn, 1), *earlier = call->state;
    *p = (cairn_onednn){.earlier = earlier, .call = call, .failed = earlier && earlier->failed};
    call->state = p;
    TRY(p, engine_status);
    TRY(p, dnnl_primitive_attr_create(&p->attributes));
    TRY(p, dnnl_primitive_attr_set_scratchpad_mode(p->attributes, dnnl_scratchpad_mode_user));
    return p;
}

#if DNNL_VERSION_MAJOR >= 3

static cairn_layout add_layout(cairn_onednn *p, int rank, const dnnl_dims_t dims, const int64_t *strides) {
    dnnl_memory_desc_t *layout = &p->layouts[p->layout_count++];
    TRY(p, strides ? dnnl_memory_desc_create_with_strides(layout, rank, dims, dnnl_f32, strides)
                   : dnnl_memory_desc_create_with_tag(layout, rank, dims, dnnl_f32, dnnl_format_tag_any));
    return *layout;
}

static void free_layouts(cairn_onednn *p) {
    for (int i = 0; i < p->layout_count; i++)
        dnnl_memory_desc_destroy(p->layouts[i]);
}

static dnnl_status_t append_sum(dnnl_post_ops_t steps) {
    return dnnl_post_ops_append_sum(steps, 1, 0, dnnl_data_type_undef);
}

static dnnl_status_t append_activation(dnnl_post_ops_t steps, dnnl_alg_kind_t kind, float alpha) {
    return dnnl_post_ops_append_eltwise(steps, kind, alpha, 0);
}

static dnnl_status_t describe_conv(cairn_onednn *p, cairn_onednn_conv c, const int64_t *strides, const int64_t *pad) {
    if (c.pass == dnnl_forward_training)
        return dnnl_convolution_forward_primitive_desc_create(&p->description, engine, c.pass, dnnl_convolution_direct,
                                                              c.x, c.weight, c.bias, c.y, strides, NULL, pad, pad,
                                                              p->attributes);
    if (c.pass == dnnl_backward_data)
        return dnnl_convolution_backward_data_primitive_desc_create(&p->description, engine, dnnl_convolution_direct,
                                                                    c.x, c.weight, c.y, strides, NULL, pad, pad, NULL,
                                                                    p->attributes);
    return dnnl_convolution_backward_weights_primitive_desc_create(&p->description, engine, dnnl_convolution_direct,
                                                                   c.x, c.weight, NULL, c.y, strides, NULL, pad, pad,
                                                                   NULL, p->attributes);
}

void cairn_onednn_describe_matmul(cairn_onednn *p, cairn_layout a, cairn_layout b, cairn_layout y) {
    TRY(p, dnnl_matmul_primitive_desc_create(&p->description, engine, a, b, NULL, y, p->attributes));
}

#else

static cairn_layout add_layout(cairn_onednn *p, int rank, const dnnl_dims_t dims, const int64_t *strides) {
    dnnl_memory_desc_t *layout = &p->layouts[p->layout_count++];
    TRY(p, strides ? dnnl_memory_desc_init_by_strides(layout, rank, dims, dnnl_f32, strides)
                   : dnnl_memory_desc_init_by_tag(layout, rank, dims, dnnl_f32, dnnl_format_tag_any));
    return layout;
}

static void free_layouts(cairn_onednn *p) {
    (void)p;
}

static dnnl_status_t append_sum(dnnl_post_ops_t steps) {
    return dnnl_post_ops_append_sum(steps, 1);
}

static dnnl_status_t append_activation(dnnl_post_ops_t steps, dnnl_alg_kind_t kind, float alpha) {
    return dnnl_post_ops_append_eltwise(steps, 1, kind, alpha, 0);
}

static dnnl_status_t describe_conv(cairn_onednn *p, cairn_onednn_conv c, const int64_t *strides, const int64_t *pad) {
    dnnl_convolution_desc_t op;
    dnnl_status_t status;
    if (c.pass == dnnl_forward_training)
        status = dnnl_convolution_forward_desc_init(&op, c.pass, dnnl_convolution_direct, c.x, c.weight, c.bias, c.y,
                                                    strides, pad, pad);
    else if (c.pass == dnnl_backward_data)
        status = dnnl_convolution_backward_data_desc_init(&op, dnnl_convolution_direct, c.x, c.weight, c.y, strides,
                                                          pad, pad);
    else
        status = dnnl_convolution_backward_weights_desc_init(&op, dnnl_convolution_direct, c.x, c.weight, NULL, c.y,
                                                             strides, pad, pad);
    return status != dnnl_success ? status
                                  : dnnl_primitive_desc_create(&p->description, &op, p->attributes, engine, NULL);
}

void cairn_onednn_describe_matmul(cairn_onednn *p, cairn_layout a, cairn_layout b, cairn_layout y) {
    dnnl_matmul_desc_t op;
    TRY(p, dnnl_matmul_desc_init(&op, a, b, NULL, y));
    TRY(p, dnnl_primitive_desc_create(&p->description, &op, p->attributes, engine, NULL));
}

#endif

void cairn_onednn_release(void *state) {
    for (cairn_onednn *p = state; p; p = p->earlier) {
        for (int i = 0; i < p->argument_count; i++)
            dnnl_memory_destroy(p->arguments[i].memory);
        dnnl_stream_destroy(p->stream);
        dnnl_primitive_destroy(p->primitive);
        dnnl_primitive_desc_destroy(p->description);
        dnnl_primitive_attr_destroy(p->attributes);
        free_layouts(p);
    }
}

cairn_layout cairn_onednn_layout(cairn_onednn *p, cairn_shape dims, const int64_t *strides) {
    assert(p->layout_count < MAX_LAYOUTS);
    dnnl_dims_t sizes = {0};
    memcpy(sizes, dims.dim, sizeof dims.dim);
    return add_layout(p, dims.rank, sizes, strides);
}

/* oneDNN's ReLU turns NaN into 0, which would hide an overflow behind finite results. Its leaky ReLU keeps NaN, and
 * twice with the smallest slope, negative values underflow to zero. */
static void append_relu(cairn_onednn *p, dnnl_post_ops_t steps) {
    for (int i = 0; i < 2; i++)
        TRY(p, append_activation(steps, dnnl_eltwise_relu, FLT_MIN));
}

void cairn_onednn_describe_conv(cairn_onednn *p, cairn_onednn_conv conv) {
    dnnl_post_ops_t steps = NULL;
    TRY(p, dnnl_post_ops_create(&steps));
    if (conv.accumulate)
        TRY(p, append_sum(steps));
    if (conv.activation == CAIRN_RELU)
        append_relu(p, steps);
    else if (conv.activation == CAIRN_LEAKY_RELU)
        TRY(p, append_activation(steps, dnnl_eltwise_relu, CAIRN_LEAKY_SLOPE));
    else if (conv.activation != CAIRN_LINEAR)
        TRY(p, append_activation(steps, conv.activation == CAIRN_TANH ? dnnl_eltwise_tanh : dnnl_eltwise_logistic, 0));
    TRY(p, dnnl_primitive_attr_set_post_ops(p->attributes, steps));
    dnnl_post_ops_destroy(steps);
    const dnnl_dims_t strides = {conv.stride, conv.stride}, pad = {conv.pad, conv.pad};
    TRY(p, describe_conv(p, conv, strides, pad));
}

void cairn_onednn_describe_reorder(cairn_onednn *p, cairn_layout from, cairn_layout to) {
    TRY(p, dnnl_reorder_primitive_desc_create(&p->description, from, engine, to, engine, p->attributes));
}

cairn_layout cairn_onednn_chosen(const cairn_onednn *p, int argument) {
    return p->failed ? NULL : dnnl_primitive_desc_query_md(p->description, dnnl_query_exec_arg_md, argument);
}

static void add_argument(cairn_onednn *p, int argument) {
    dnnl_exec_arg_t *slot = &p->arguments[p->argument_count++];
    slot->arg = argument;
    TRY(p, dnnl_memory_create(&slot->memory, cairn_onednn_chosen(p, argument), engine, DNNL_MEMORY_NONE));
}

/* A convolution's description takes tens of kilobytes, and a plan has thousands. Equal primitives share their own. */
static void drop_descriptions(cairn_onednn *p) {
    for (; p; p = p->earlier) {
        dnnl_primitive_desc_destroy(p->description);
        p->description = NULL;
    }
}

bool cairn_onednn_build(cairn_onednn *p, const int arguments[CAIRN_ONEDNN_ARGUMENTS]) {
    TRY(p, dnnl_primitive_create(&p->primitive, p->description));
    TRY(p, dnnl_stream_create(&p->stream, engine, dnnl_stream_default_flags));
    add_argument(p, DNNL_ARG_SCRATCHPAD);
    for (int i = 0; i < CAIRN_ONEDNN_ARGUMENTS && arguments[i]; i++)
        add_argument(p, arguments[i]);
    if (!p->failed)
        p->call->scratch_bytes = dnnl_memory_desc_get_size(cairn_onednn_chosen(p, DNNL_ARG_SCRATCHPAD));
    drop_descriptions(p);
    return !p->failed;
}

void cairn_onednn_run(const cairn_op_call *call, const void *const data[CAIRN_ONEDNN_ARGUMENTS]) {
    const cairn_onednn *p = call->state;
    for (int i = 0; i < p->argument_count; i++)
        if (!succeeded(call,
                       dnnl_memory_set_data_handle(p->arguments[i].memory, i ? (void *)data[i - 1] : call->scratch)))
            return;
    if (succeeded(call, dnnl_primitive_execute(p->primitive, p->stream, p->argument_count, p->arguments)))
        succeeded(call, dnnl_stream_wait(p->stream));
}
