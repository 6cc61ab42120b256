/* The ops that a model records. Each call only adds a tensor to the graph. Images and feature maps are NHWC, weights
 * have PyTorch's layout, and a negative axis counts from the end. Every op has a gradient unless it says otherwise.
 *
 * In mixed precision, a convolution casts its input to the graph's 16-bit format and gives that. Other ops give their
 * first operand's dtype unless they say otherwise, and all compute in float32. */
#pragma once

#include "cairn/array.h"

/* The graph owns every tensor, so model code frees nothing. The first call that fails stores its error on the graph and
 * returns a poison tensor, which later calls pass along; Cairn checks once, after recording. */
typedef struct cairn_graph cairn_graph;
typedef struct nn_tensor nn_tensor;

enum { CAIRN_MAX_INPUTS = 8 };
enum { NN_BATCH = 0, NN_ROWS = 1, NN_COLUMNS = 2, NN_CHANNELS = -1 };

/* Stores the error, unless there is one, and returns the poison tensor. */
nn_tensor *cairn_graph_fail(cairn_graph *graph, const char *format, ...) CAIRN_PRINTF(2, 3);

/* A negative axis counts from the end. An axis that the tensor lacks has size 1. */
int64_t nn_dim(const nn_tensor *tensor, int axis);
int64_t nn_count(const nn_tensor *tensor);
cairn_shape nn_shape(const nn_tensor *tensor);

/* Element by element, on operands of one shape. Operands of different dtypes give float32. */
nn_tensor *nn_add(nn_tensor *a, nn_tensor *b);
nn_tensor *nn_sub(nn_tensor *a, nn_tensor *b);
nn_tensor *nn_mul(nn_tensor *a, nn_tensor *b);
nn_tensor *nn_divide(nn_tensor *a, nn_tensor *b);
nn_tensor *nn_lerp(nn_tensor *a, nn_tensor *b, nn_tensor *t); /* a + t (b - a) */
nn_tensor *nn_scale(nn_tensor *x, float factor);
nn_tensor *nn_scale_shift(nn_tensor *x, float factor, float shift);
nn_tensor *nn_abs(nn_tensor *x);
nn_tensor *nn_exp(nn_tensor *x); /* saturates at e^-87 and e^88 */
nn_tensor *nn_rsqrt(nn_tensor *x);
nn_tensor *nn_sqrt(nn_tensor *x);
nn_tensor *nn_log(nn_tensor *x); /* natural; what is below 2^-126 counts as that */
nn_tensor *nn_relu(nn_tensor *x);
nn_tensor *nn_leaky_relu(nn_tensor *x); /* of slope 0.1 */
nn_tensor *nn_gelu(nn_tensor *x);       /* the erf form */
nn_tensor *nn_silu(nn_tensor *x);       /* x sigmoid(x), or swish */
nn_tensor *nn_sigmoid(nn_tensor *x);
nn_tensor *nn_tanh(nn_tensor *x);
nn_tensor *nn_clamp(nn_tensor *x, float low, float high);
nn_tensor *nn_below(nn_tensor *x, float limit);  /* 1 where x < limit, else 0; a constant */
nn_tensor *nn_equal(nn_tensor *a, nn_tensor *b); /* 1 or 0; a constant */
/* A probability of 0 for what is true costs 100. The truth gets no gradient. */
nn_tensor *nn_binary_cross_entropy(nn_tensor *probability, nn_tensor *truth);

/* Constants. */
nn_tensor *nn_fill(cairn_graph *graph, cairn_shape shape, float value); /* float32 */
nn_tensor *nn_coordinates(const nn_tensor *map); /* the (x, y) of each of its pixels: float32 [N, H, W, 2] */
nn_tensor *nn_detach(nn_tensor *x);              /* the same values, with no gradient through them */

/* Random numbers, with the samples along the first axis. A sample's depend on the seed, the step, its place in the
 * global batch and the purpose, and on nothing else. Each further call with one purpose gives new ones. Outside
 * training, every sample always gets the same from nn_uniform, and nothing is dropped. */
nn_tensor *nn_uniform(cairn_graph *graph, const char *purpose, cairn_shape shape); /* float32, above 0 and below 1 */
/* These zero each value, or each sample, with the probability `rate`, and divide the others by 1 - rate. */
nn_tensor *nn_dropout(nn_tensor *x, const char *purpose, float rate);
nn_tensor *nn_drop_samples(nn_tensor *x, const char *purpose, float rate);

/* From any dtype. nn_float gives float32, which is also how a graph holds counts and indices: exactly, up to 2^24.
 * A cast to i32, for an output, drops the fraction and the gradient, and gives INT32_MIN for what does not fit. */
nn_tensor *nn_cast(nn_tensor *x, cairn_dtype dtype);
nn_tensor *nn_float(nn_tensor *x);

/* Rearranging. */
nn_tensor *nn_reshape(nn_tensor *x, cairn_shape shape);
nn_tensor *nn_slice(nn_tensor *x, int axis, int64_t start, int64_t length);
nn_tensor *nn_chunk(nn_tensor *x, int axis, int index, int chunks);
/* Orders the axes anew, by letters: "bqhd" to "bhqd". A capital in `to` also reverses that axis. */
nn_tensor *nn_permute(nn_tensor *x, const char *from, const char *to);
/* Joins up to CAIRN_MAX_INPUTS tensors. A NULL after the first stands for nothing. */
#define nn_cat(axis, ...) nn_cat_all(axis, (nn_tensor *[CAIRN_MAX_INPUTS]){__VA_ARGS__})
nn_tensor *nn_cat_all(int axis, nn_tensor *const parts[CAIRN_MAX_INPUTS]);

/* Along one axis: x gain[i] + shift[i] at index i; and for each i the sum of a b over all other axes, as float32.
 * `shift` and `b` may be NULL. */
nn_tensor *nn_axis_affine(nn_tensor *x, int axis, nn_tensor *gain, nn_tensor *shift);
nn_tensor *nn_axis_dot(nn_tensor *a, nn_tensor *b, int axis);

/* For each sample and channel of a map: the mean over its pixels, as float32 [N, 1, 1, C]; and the map times such. */
nn_tensor *nn_spatial_mean(nn_tensor *x);
nn_tensor *nn_gate(nn_tensor *x, nn_tensor *gate);

/* A tensor of one value, repeated over a shape, as float32. */
nn_tensor *nn_spread(nn_tensor *value, cairn_shape shape);

/* Float32 scalars, summed in double precision. */
nn_tensor *nn_sum(nn_tensor *x);
nn_tensor *nn_dot(nn_tensor *a, nn_tensor *b);

/* Matrix products over the last two axes; the axes before them must agree. Operands of different dtypes give float32.
 */
typedef struct {
    bool transpose_a, transpose_b;
} nn_matmul_opts;
nn_tensor *nn_matmul(nn_tensor *a, nn_tensor *b, nn_matmul_opts opts);

nn_tensor *nn_softmax(nn_tensor *x); /* over the last axis, as float32 */

/* Both take away the last axis of `logits`, which holds the classes, and give float32. `labels` has the result's shape,
 * and gets no gradient. A negative label costs 0, and one past the classes NaN. */
nn_tensor *nn_cross_entropy(nn_tensor *logits, nn_tensor *labels); /* -ln softmax(logits)[label] */
nn_tensor *nn_argmax(nn_tensor *logits);                           /* the first of the largest; a constant */

/* softmax(q k' / sqrt(D / heads)) v for each head, from q [B, M, D], k [B, N, D] and v [B, N, V] to [B, M, V]. The
 * M x N scores are never stored. `key_counts`, float32 [B] or NULL, says how many of each sample's keys are real.
 * The others get no weight, but they and their values must be finite. With no keys the
 * result is 0. Operands of different dtypes give float32. */
typedef struct {
    int heads;       /* 0 is 1 */
    int interleaved; /* whether channel c belongs to head c mod heads, rather than each head being a run */
} nn_attention_opts;
nn_tensor *nn_attention(nn_tensor *q, nn_tensor *k, nn_tensor *v, nn_tensor *key_counts, nn_attention_opts opts);

/* `weight` is [out, in, k, k]; `bias` may be NULL. Zero padding, of less than k. */
nn_tensor *nn_convolve(nn_tensor *x, nn_tensor *weight, nn_tensor *bias, int stride, int pad);

/* Each channel by itself: `weight` is [C, 1, k, k], with k at most 7. Rows and columns are padded alike. */
typedef struct {
    int before, after;
} nn_padding;
nn_tensor *nn_convolve_depthwise(nn_tensor *x, nn_tensor *weight, int stride, nn_padding pad);

/* Gives each sample's groups of channels zero mean and unit variance. One channel a group is instance norm. */
nn_tensor *nn_standardise(nn_tensor *x, int groups, float eps);

/* Resampling rows and columns. */
typedef struct {
    int size, stride, pad; /* padding is zeros, and counts in the average */
} nn_window;
typedef struct {
    int top, bottom, left, right;
} nn_margins;
nn_tensor *nn_avg_pool(nn_tensor *x, nn_window rows, nn_window columns);
nn_tensor *nn_max_pool(nn_tensor *x, nn_window window);                       /* square; the padding never wins */
nn_tensor *nn_resize_bilinear(nn_tensor *x, int64_t height, int64_t width);   /* PyTorch's align_corners=True */
nn_tensor *nn_resize_half_pixel(nn_tensor *x, int64_t height, int64_t width); /* bilinear, align_corners=False */
nn_tensor *nn_resize_nearest(nn_tensor *x, int64_t height, int64_t width);
nn_tensor *nn_pad_edge(nn_tensor *x, nn_margins margins);

/* Reads a map [N, H, W, G D] at the points [N, Q, G, P], those of group g in its own D channels: [N, Q, G, P, D].
 * Pixel centres lie at whole numbers, and all outside is zero. */
nn_tensor *nn_read_bilinear(nn_tensor *map, nn_tensor *columns, nn_tensor *rows);
