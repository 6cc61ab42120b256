/* Attention. The heads are set apart as matrices of their own, and then worked through in blocks of queries. Only one
 * block's scores exist at a time, in scratch memory; the backward pass makes them again. */
#include "kernels/attention.h"

#include "kernels/cpu/library.h"
#include "kernels/launch.h"
#include "kernels/nn.h"
#include "kernels/padding.h"
#include "kernels/product.h"

#include <omp.h>
#include <sys/param.h>

/* Heads. */

static const nn_attention_opts *opts_of(const nn_tensor *y) {
    return y->attrs;
}

static void heads_run(const cairn_op_call *call) {
    const nn_attention_opts *opts = opts_of(call->node);
    bool joining = call->node->shape.rank == 3;
    const nn_tensor *apart = joining ? call->node->in[0] : call->node;
    cairn_values in = cairn_in(call, 0), out = cairn_out(call);
    int64_t width = nn_dim(apart, -1);
    CAIRN_LAUNCH(
        call->backend, move_heads, nn_count(apart) / width, width,
        {joining ? out : in, joining ? in : out, opts->heads, nn_dim(apart, -2), width, opts->interleaved, joining});
}

static void heads_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    din[0] = CAIRN_RECORD(*y->op, .in = {dy}, .attrs = y->attrs, .shape = y->in[0]->shape, .dtype = y->dtype);
}

CAIRN_OP(move_heads, .attr_bytes = sizeof(nn_attention_opts), .grad = heads_grad, .kernel.run = heads_run);

static nn_tensor *move_heads(nn_tensor *x, cairn_shape shape, nn_attention_opts opts) {
    if (opts.heads == 1)
        return nn_reshape(x, shape);
    return CAIRN_RECORD(move_heads_op, .in = {x}, .attrs = &opts, .shape = shape, .dtype = x->dtype);
}

static nn_tensor *set_apart(nn_tensor *x, nn_attention_opts opts) {
    return move_heads(x, CAIRN_SHAPE(nn_dim(x, 0), opts.heads, nn_dim(x, 1), nn_dim(x, 2) / opts.heads), opts);
}

/* Blocks. */

enum {
    QUERIES = CAIRN_QUERIES,
    KEYS = CAIRN_KEYS,
    VALUES = CAIRN_VALUES,
    COUNTS = CAIRN_KEY_COUNTS,
    DY
}; /* the inputs of both ops */

enum {
    THREAD_SCORES = 1 << 16, /* of a block, for each CPU thread: they and their gradients stay in its cache */
    GPU_SCORES = 1 << 25,
    FEWEST_QUERIES = 48, /* below which the products slow down */
};

/* Some queries of some matrices. There is a matrix for each head of each sample. */
typedef struct {
    const cairn_op_call *call;
    cairn_dtype format; /* of the products' operands */
    int64_t first_matrix, matrices, first_query, queries;
    int64_t keys, pitch; /* of the scores' rows */
    size_t room;         /* in bytes, for the scores of the largest block */
} block;

static int64_t matrix_count(const nn_tensor *x) {
    return nn_dim(x, 0) * nn_dim(x, 1);
}

static block *largest_block(const cairn_op_call *call, cairn_arena *arena) {
    const nn_tensor *q = call->node->in[QUERIES];
    bool on_host = call->backend->on_host;
    int64_t threads = on_host ? omp_get_max_threads() : 1, scores = on_host ? threads * THREAD_SCORES : GPU_SCORES;
    block *b = CAIRN_NEW(arena, block, 1);
    b->format = on_host ? CAIRN_F32 : q->dtype;
    b->keys = nn_dim(call->node->in[KEYS], -2);
    int64_t packs = howmany(b->keys, CAIRN_WIDEST_PACK) | 1; /* odd, or all rows would share a few cache sets */
    b->pitch = packs * CAIRN_WIDEST_PACK;
    int64_t side_by_side = MIN(threads, matrix_count(q));
    int64_t most_queries = MAX(scores / (side_by_side * b->keys), FEWEST_QUERIES);
    b->queries = howmany(nn_dim(q, -2), howmany(nn_dim(q, -2), most_queries));
    b->matrices = MIN(MAX(scores / (side_by_side * b->queries * b->keys), 1) * side_by_side, matrix_count(q));
    b->room = (size_t)(b->matrices * b->queries * b->pitch) * sizeof(float);
    return b;
}

/* Scratch memory holds the scores and, going backward, the weights' gradients. In 16 bits each has a narrow twin. */
static bool prepare_blocks(cairn_op_call *call, cairn_arena *arena) {
    const block *b = call->state = largest_block(call, arena);
    call->scratch_bytes = (call->node->in[DY] ? 2 : 1) * (b->format == CAIRN_F32 ? b->room : b->room * 3 / 2);
    return true;
}

static void for_each_block(const cairn_op_call *call, void (*work)(const block *)) {
    const nn_tensor *q = call->node->in[QUERIES];
    const block *largest = call->state;
    block b = *largest;
    b.call = call;
    for (b.first_matrix = 0; b.first_matrix < matrix_count(q); b.first_matrix += largest->matrices)
        for (b.first_query = 0; b.first_query < nn_dim(q, -2); b.first_query += largest->queries) {
            b.matrices = MIN(largest->matrices, matrix_count(q) - b.first_matrix);
            b.queries = MIN(largest->queries, nn_dim(q, -2) - b.first_query);
            work(&b);
        }
}

/* The block's part of values that are shaped like one of the inputs. */
static cairn_matrices part_of(const block *b, cairn_values values, const nn_tensor *like, int64_t first_row) {
    int64_t pitch = nn_dim(like, -1), stride = nn_dim(like, -2) * pitch;
    values.data =
        (char *)values.data + (size_t)(b->first_matrix * stride + first_row * pitch) * cairn_dtype_bytes(values.dtype);
    return (cairn_matrices){values, pitch, stride, false};
}

static cairn_matrices operand(const block *b, int index) {
    cairn_values values = {(void *)b->call->in[index], b->format};
    return part_of(b, values, b->call->node->in[index], index == QUERIES || index == DY ? b->first_query : 0);
}

static cairn_matrices like_scores(const block *b, cairn_values values) {
    return (cairn_matrices){values, b->pitch, b->queries * b->pitch, false};
}

static cairn_matrices transposed(cairn_matrices m) {
    m.transposed = true;
    return m;
}

static cairn_softmax_args softmax_args(const block *b) {
    const nn_tensor *q = b->call->node->in[QUERIES];
    size_t twin = b->format == CAIRN_F32 ? 0 : b->room;
    char *forward = b->call->scratch, *backward = b->call->node->in[DY] ? forward + b->room + twin / 2 : forward;
    return (cairn_softmax_args){
        .scores = (float *)forward,
        .weight_grads = (float *)backward,
        .weights = {forward + twin, b->format},
        .score_grads = {backward + twin, b->format},
        .counts = b->call->in[COUNTS],
        .first_matrix = b->first_matrix,
        .heads = nn_dim(q, 1),
        .queries = b->queries,
        .pitch = b->pitch,
        .scale = 1 / sqrtf((float)nn_dim(q, -1)),
    };
}

static void multiply(const block *b, cairn_product product) {
    product.count = b->matrices;
    b->call->backend->multiply(b->call->backend, &product, b->call->error);
}

/* The three kinds of product: each query's row with each key's; a sum over the keys; and one over the queries, to
 * which every block of a matrix adds. */
static void pair_up(const block *b, float *pairs, cairn_matrices of_queries, cairn_matrices of_keys) {
    multiply(b, (cairn_product){like_scores(b, cairn_floats_at(pairs)), of_queries, transposed(of_keys),
                                .rows = b->queries, .columns = b->keys, .inner = of_keys.pitch});
}

static void sum_keys(const block *b, cairn_matrices y, cairn_values pairs, cairn_matrices of_keys) {
    multiply(b, (cairn_product){y, like_scores(b, pairs), of_keys, .rows = b->queries, .columns = y.pitch,
                                .inner = b->keys});
}

static void sum_queries(const block *b, cairn_matrices y, cairn_values pairs, cairn_matrices of_queries) {
    multiply(b, (cairn_product){y, transposed(like_scores(b, pairs)), of_queries, .rows = b->keys, .columns = y.pitch,
                                .inner = b->queries, .accumulate = b->first_query > 0});
}

static void forward_block(const block *b) {
    cairn_softmax_args softmax = softmax_args(b);
    cairn_matrices y = part_of(b, (cairn_values){b->call->out, b->format}, b->call->node, b->first_query);
    pair_up(b, softmax.scores, operand(b, QUERIES), operand(b, KEYS));
    CAIRN_LAUNCH(b->call->backend, softmax, b->matrices * b->queries, b->keys, softmax);
    sum_keys(b, y, softmax.weights, operand(b, VALUES));
}

/* The gradients of queries, keys and values lie one after the other in one float32 result. */
static int64_t gradient_start(const nn_tensor *y, int index) {
    return index == QUERIES ? 0 : gradient_start(y, index - 1) + nn_count(y->in[index - 1]);
}

static cairn_matrices gradient(const block *b, int index) {
    const nn_tensor *y = b->call->node;
    cairn_values values = cairn_floats_at((float *)b->call->out + gradient_start(y, index));
    return part_of(b, values, y->in[index], index == QUERIES ? b->first_query : 0);
}

static void backward_block(const block *b) {
    cairn_softmax_args softmax = softmax_args(b);
    pair_up(b, softmax.scores, operand(b, QUERIES), operand(b, KEYS));
    pair_up(b, softmax.weight_grads, operand(b, DY), operand(b, VALUES));
    CAIRN_LAUNCH(b->call->backend, softmax_grad, b->matrices * b->queries, b->keys, softmax);
    sum_keys(b, gradient(b, QUERIES), softmax.score_grads, operand(b, KEYS));
    sum_queries(b, gradient(b, KEYS), softmax.score_grads, operand(b, QUERIES));
    sum_queries(b, gradient(b, VALUES), softmax.weights, operand(b, DY));
}

/* The ops. The CPU multiplies only float32, so it works on widened copies. */

static void run_blocks(const cairn_op_call *call) {
    for_each_block(call, call->node->in[DY] ? backward_block : forward_block);
}

static bool attention_prepare(cairn_op_call *call, cairn_arena *arena) {
    return call->backend->on_host ? cairn_widened_prepare(prepare_blocks, call, arena) : prepare_blocks(call, arena);
}

static void attention_run(const cairn_op_call *call) {
    if (call->backend->on_host)
        cairn_widened_run(run_blocks, call);
    else
        run_blocks(call);
}

static double attention_flops(const nn_tensor *y) {
    const nn_tensor *q = y->in[QUERIES], *v = y->in[VALUES];
    int64_t widths = y->in[DY] ? 3 * nn_dim(q, -1) + 2 * nn_dim(v, -1) : nn_dim(q, -1) + nn_dim(v, -1);
    return 2 * (double)(matrix_count(q) * nn_dim(q, -2)) * (double)nn_dim(v, -2) * (double)widths;
}

#define ATTENTION_OP(op, ...)                                                                                          \
    CAIRN_OP(op, .multiplies = true, .flops = attention_flops,                                                         \
             .kernel = {.prepare = attention_prepare, .run = attention_run}, __VA_ARGS__)

ATTENTION_OP(attention_grad, .grad = NULL);

static void attention_grad(nn_tensor *y, nn_tensor *dy, nn_tensor *din[]) {
    nn_tensor *all =
        CAIRN_RECORD(attention_grad_op, .in = {y->in[QUERIES], y->in[KEYS], y->in[VALUES], y->in[COUNTS], dy},
                     .shape = CAIRN_SHAPE(gradient_start(y, VALUES + 1)));
    for (int i = QUERIES; i <= VALUES; i++)
        din[i] = nn_reshape(nn_slice(all, 0, gradient_start(y, i), nn_count(y->in[i])), y->in[i]->shape);
}

ATTENTION_OP(attention, .grad = attention_grad);

static bool operands_fit(const nn_tensor *q, const nn_tensor *k, const nn_tensor *v, const nn_tensor *counts,
                         int heads) {
    int64_t samples = nn_dim(q, 0), queries = nn_dim(q, 1), keys = nn_dim(k, 1);
    return q->shape.rank == 3 && cairn_shape_equal(k->shape, CAIRN_SHAPE(samples, keys, nn_dim(q, 2))) &&
           cairn_shape_equal(v->shape, CAIRN_SHAPE(samples, keys, nn_dim(v, 2))) && cairn_counts_fit(q, counts) &&
           heads > 0 && nn_dim(q, 2) % heads == 0 && nn_dim(v, 2) % heads == 0 && MAX(queries, keys) < CAIRN_WHOLE_ROW;
}

nn_tensor *nn_attention(nn_tensor *q, nn_tensor *k, nn_tensor *v, nn_tensor *key_counts, nn_attention_opts opts) {
    opts.heads = opts.heads ? opts.heads : 1;
    if (!operands_fit(q, k, v, key_counts, opts.heads))
        return cairn_graph_fail(
            q->graph, "attention: queries %s, keys %s and values %s do not fit each other, their counts or %d heads",
            cairn_shape_text(q->shape).text, cairn_shape_text(k->shape).text, cairn_shape_text(v->shape).text,
            opts.heads);
    cairn_dtype dtype = q->dtype == k->dtype && q->dtype == v->dtype ? q->dtype : CAIRN_F32;
    int64_t samples = nn_dim(q, 0), queries = nn_dim(q, 1), width = nn_dim(v, 2);
    nn_tensor *heads =
        CAIRN_RECORD(attention_op,
                     .in = {set_apart(nn_cast(q, dtype), opts), set_apart(nn_cast(k, dtype), opts),
                            set_apart(nn_cast(v, dtype), opts), key_counts},
                     .shape = CAIRN_SHAPE(samples, opts.heads, queries, width / opts.heads), .dtype = dtype);
    return move_heads(heads, CAIRN_SHAPE(samples, queries, width), opts);
}
