#include "kernels/cases.h"

#include "kernels/boxes.h"
#include "kernels/math/lookup.h"
#include "kernels/nn.h"
#include "kernels/poses.h"
#include "kernels/render.h"
#include "kernels/vision.h"

/* Operands. Values stay near 1 through every case, so that no format overflows and no activation saturates. */

static nn_tensor *floats(const cairn_case_frame *f, const char *name, cairn_shape shape, double bound) {
    return cairn_graph_param(f->graph,
                             (cairn_param){.name = name, .shape = shape, .init = {CAIRN_INIT_UNIFORM, bound}});
}

static nn_tensor *operand(const cairn_case_frame *f, const char *name, cairn_shape shape) {
    return nn_cast(floats(f, name, shape, 1), f->graph->precision);
}

static cairn_shape map_shape(const cairn_case_frame *f, int64_t channels) {
    return CAIRN_SHAPE(f->batch, f->height, f->width, channels);
}

static nn_tensor *map(const cairn_case_frame *f, const char *name) {
    return operand(f, name, map_shape(f, f->channels));
}

static nn_tensor *vector(const cairn_case_frame *f, const char *name, int64_t size) {
    return floats(f, name, CAIRN_SHAPE(size), 1);
}

static nn_tensor *weight(const cairn_case_frame *f, const char *name, int64_t out, int64_t in, int kernel) {
    return floats(f, name, CAIRN_SHAPE(out, in, kernel, kernel), 3 / (sqrt((double)in) * kernel));
}

/* Element by element. */

static nn_tensor *arithmetic(const cairn_case_frame *f) {
    nn_tensor *a = map(f, "a"), *b = map(f, "b"), *c = map(f, "c");
    nn_tensor *mixed = nn_lerp(nn_sub(a, b), nn_mul(b, c), nn_sigmoid(c));
    return nn_divide(nn_tanh(mixed), nn_rsqrt(nn_scale_shift(nn_abs(a), 2, 0.5F)));
}

static nn_tensor *thresholds(const cairn_case_frame *f) {
    nn_tensor *a = map(f, "a"), *b = map(f, "b");
    return nn_sub(nn_relu(nn_add(a, b)), nn_mul(nn_below(a, 0.25F), nn_relu(b)));
}

static nn_tensor *activations(const cairn_case_frame *f) {
    return nn_add(nn_gelu(nn_scale(map(f, "a"), 3)), nn_clamp(nn_leaky_relu(map(f, "b")), -0.0625F, 0.5F));
}

static nn_tensor *formats(const cairn_case_frame *f) {
    nn_tensor *image = cairn_graph_input(f->graph, 0, CAIRN_U8, map_shape(f, f->channels));
    nn_tensor *a = map(f, "a");
    nn_tensor *scaled = nn_mul(nn_scale(nn_float(image), 1 / 255.0F), a);
    return nn_add(nn_add(scaled, nn_fill(f->graph, a->shape, 0.3F)), nn_detach(a));
}

/* Along axes. */

static nn_tensor *rearranging(const cairn_case_frame *f) {
    nn_tensor *a = map(f, "a"), *joined = nn_cat(NN_CHANNELS, a, floats(f, "b", map_shape(f, 8), 1), map(f, "c"));
    nn_tensor *part = nn_slice(joined, NN_CHANNELS, 8, f->channels);
    nn_tensor *rows = nn_slice(nn_cat(NN_ROWS, part, a), NN_ROWS, 3, f->height);
    nn_tensor *samples = nn_cat(NN_BATCH, nn_slice(rows, NN_BATCH, 1, 1), a);
    return nn_reshape(samples, CAIRN_SHAPE(nn_count(samples)));
}

static nn_tensor *affine(const cairn_case_frame *f) {
    nn_tensor *y =
        nn_axis_affine(map(f, "a"), NN_CHANNELS, vector(f, "gain", f->channels), vector(f, "shift", f->channels));
    return nn_axis_affine(y, NN_ROWS, vector(f, "row gain", f->height), vector(f, "row shift", f->height));
}

/* Long enough for the partial sums to be folded more than once. */
static nn_tensor *long_sums(const cairn_case_frame *f) {
    nn_tensor *a = operand(f, "a", CAIRN_SHAPE(300 * f->height, f->channels));
    nn_tensor *running = nn_add(vector(f, "so far", f->channels), nn_axis_dot(a, NULL, NN_CHANNELS));
    return nn_cat(0, running, nn_reshape(nn_scale(nn_dot(a, a), 0.01F), CAIRN_SHAPE(1)));
}

static nn_tensor *norms(const cairn_case_frame *f) {
    nn_tensor *instance = nn_relu(nn_standardise(map(f, "a"), (int)f->channels, 1e-5F));
    return nn_standardise(nn_cat(NN_CHANNELS, instance, map(f, "b")), 2, 1e-5F);
}

static nn_tensor *layer_norm(const cairn_case_frame *f) {
    return nn_standardise_channels(map(f, "a"), 1e-5F);
}

/* The doctor's one rank is all that there are. */
static nn_tensor *batch_norm(const cairn_case_frame *f) {
    f->graph->presence = nn_fill(f->graph, (cairn_shape){0}, 1);
    nn_batch_statistics batch = nn_standardise_batch(map(f, "a"), NULL, 1e-5F);
    return nn_axis_affine(batch.result, NN_CHANNELS, batch.variance,
                          nn_sum_over_ranks(vector(f, "shift", f->channels)));
}

static nn_tensor *resampling(const cairn_case_frame *f) {
    nn_tensor *padded = nn_pad_edge(map(f, "a"), (nn_margins){1, 2, 3, 0});
    nn_tensor *pooled = nn_avg_pool(padded, (nn_window){3, 2, 1}, (nn_window){2, 2, 0});
    return nn_resize_bilinear(pooled, f->height, f->width + 2);
}

static nn_tensor *max_pooling(const cairn_case_frame *f) {
    return nn_max_pool(map(f, "a"), (nn_window){3, 2, 1});
}

static nn_tensor *enlarging(const cairn_case_frame *f) {
    nn_tensor *blocky = nn_resize_nearest(map(f, "a"), 2 * f->height, f->width + 1);
    return nn_resize_half_pixel(blocky, 2 * f->height + 1, 2 * f->width);
}

static nn_tensor *vision(const cairn_case_frame *f) {
    nn_tensor *resized = nn_resize_bicubic(map(f, "a"), f->height + 3, f->width - 1, 0.1);
    nn_tensor *heads = operand(f, "b", CAIRN_SHAPE(f->batch, f->height + 3, f->width - 1, 8 * f->channels));
    return nn_cat(NN_CHANNELS, resized, nn_expm1(nn_rotate_by_position(heads, 2, 100)));
}

/* Products, with each of the four ways to transpose. */

static nn_tensor *products(const cairn_case_frame *f) {
    nn_tensor *a = map(f, "a"), *b = operand(f, "b", map_shape(f, f->channels + 8));
    nn_tensor *channels = nn_scale(nn_matmul(a, b, (nn_matmul_opts){.transpose_a = true}), 0.5F);
    return nn_matmul(channels, b, (nn_matmul_opts){.transpose_b = true});
}

static nn_tensor *transposed_product(const cairn_case_frame *f) {
    return nn_matmul(operand(f, "a", CAIRN_SHAPE(f->width, f->channels)),
                     operand(f, "b", CAIRN_SHAPE(f->height, f->width)), (nn_matmul_opts){true, true});
}

/* Sets of tokens, some of them padding. */

static nn_tensor *tokens(const cairn_case_frame *f, const char *name, int64_t length, int64_t width) {
    return operand(f, name, CAIRN_SHAPE(f->batch, length, width));
}

/* The first sample has no padding. */
static nn_tensor *counts(const cairn_case_frame *f, int64_t length) {
    nn_tensor *whole = nn_fill(f->graph, CAIRN_SHAPE(1), (float)length);
    return nn_cat(0, whole, nn_fill(f->graph, CAIRN_SHAPE(f->batch - 1), (float)length - 4));
}

static nn_tensor *attention(const cairn_case_frame *f) {
    int64_t width = 2 * f->channels, keys = 2 * f->width;
    nn_tensor *k = tokens(f, "k", keys, width), *v = tokens(f, "v", keys, width);
    nn_tensor *y = nn_attention(tokens(f, "q", f->height, width), k, v, counts(f, keys), (nn_attention_opts){2, true});
    return nn_attention(y, k, tokens(f, "narrow", keys, 4), NULL, (nn_attention_opts){.heads = 2});
}

static nn_tensor *padded_norms(const cairn_case_frame *f) {
    f->graph->presence = nn_fill(f->graph, (cairn_shape){0}, 1);
    int64_t length = 5 * f->width;
    nn_tensor *real = counts(f, length), *a = tokens(f, "a", length, f->channels);
    nn_tensor *instance = nn_relu(nn_standardise_padded(a, real, (int)f->channels, 1e-5F));
    return nn_standardise_batch(nn_add(instance, nn_clear_padding(a, real)), real, 1e-5F).result;
}

static nn_tensor *assignment(const cairn_case_frame *f) {
    nn_tensor *real[] = {counts(f, f->height), counts(f, f->channels)};
    nn_tensor *z = nn_log_sinkhorn(tokens(f, "scores", f->height, f->channels), vector(f, "dustbin", 1), real, 3);
    nn_tensor *partners[] = {nn_mutual_matches(z, real, 0, 0.01F).partners,
                             nn_mutual_matches(z, real, 1, 0.01F).partners};
    return nn_add(z, nn_true_assignment(partners, real));
}

/* Convolutions. */

/* A weight that is used twice has its gradients summed while packed. */
static nn_tensor *recurrent_conv(const cairn_case_frame *f) {
    nn_tensor *w = weight(f, "w", f->channels, f->channels, 3), *bias = vector(f, "bias", f->channels);
    nn_tensor *state = nn_tanh(nn_add(nn_convolve(map(f, "a"), w, bias, 1, 1), map(f, "context")));
    return nn_sigmoid(nn_add(nn_convolve(state, w, NULL, 1, 1), state));
}

static nn_tensor *strided_conv(const cairn_case_frame *f) {
    int64_t out = f->channels + 8;
    nn_tensor *a = map(f, "a"), *wide = nn_convolve(a, weight(f, "wide", out, f->channels, 3), NULL, 2, 1);
    nn_tensor *normed = nn_axis_affine(wide, NN_CHANNELS, vector(f, "gain", out), vector(f, "shift", out));
    return nn_add(nn_relu(normed), nn_convolve(a, weight(f, "narrow", out, f->channels, 1), NULL, 2, 0));
}

/* From an image's three channels, and to one: cuDNN has other kernels for so few. */
static nn_tensor *thin_conv(const cairn_case_frame *f) {
    nn_tensor *stem = nn_convolve(operand(f, "a", map_shape(f, 3)), weight(f, "stem", f->channels, 3, 7), NULL, 1, 3);
    return nn_convolve(nn_leaky_relu(stem), weight(f, "head", 1, f->channels, 3), vector(f, "bias", 1), 1, 0);
}

/* As in EfficientNet. The last mean is read by no gate, and so spreads its own gradient. */
static nn_tensor *depthwise_conv(const cairn_case_frame *f) {
    nn_tensor *y = nn_convolve_depthwise(map(f, "a"), weight(f, "wide", f->channels, 1, 5), 2, (nn_padding){1, 2});
    y = nn_axis_affine(nn_standardise_batch(y, NULL, 1e-3F).result, NN_CHANNELS, vector(f, "gain", f->channels),
                       vector(f, "shift", f->channels));
    y = nn_convolve_depthwise(nn_silu(y), weight(f, "narrow", f->channels, 1, 3), 1, (nn_padding){1, 1});
    return nn_gate(nn_gate(y, nn_silu(nn_spatial_mean(y))), nn_spatial_mean(map(f, "b")));
}

static void start_draws(const cairn_case_frame *f) {
    f->graph->training = true;
    f->graph->draws = nn_cast(nn_fill(f->graph, CAIRN_SHAPE(4), 7), CAIRN_I32);
}

static nn_tensor *draws(const cairn_case_frame *f) {
    start_draws(f);
    nn_tensor *kept = nn_drop_samples(nn_dropout(map(f, "a"), "values", 0.5F), "samples", 0.125F);
    return nn_add(kept, nn_uniform(f->graph, "noise", kept->shape));
}

static nn_tensor *beta_draws(const cairn_case_frame *f) {
    start_draws(f);
    return nn_beta(nn_scale_shift(nn_softplus(floats(f, "shapes", map_shape(f, 2), 3)), 1, 1), "modulation");
}

/* Objects in images. */

/* Some reach beyond the map. */
static nn_tensor *roi_align(const cairn_case_frame *f) {
    nn_tensor *boxes = floats(f, "boxes", CAIRN_SHAPE(f->batch, 3, 4), (double)f->width);
    nn_tensor *bins = nn_roi_align(map(f, "a"), boxes, (nn_roi_opts){3, 5, .samples = 2, .scale = 0.5F});
    return nn_mul(bins, operand(f, "gain", bins->shape));
}

/* Boxes of all sizes about anchors, some of them cut by the image's edge. */
static nn_tensor *moved_anchors(const cairn_case_frame *f, const char *name) {
    nn_tensor *anchors = nn_anchors(map(f, "a"), &(nn_anchor_grid){2, 3, 2, {{2, 3}, {4, 2}}});
    nn_extent image = {2 * (float)f->width, 3 * (float)f->height};
    return nn_decode_boxes(floats(f, name, anchors->shape, 1), anchors, (nn_delta_weights){2, 1}, image);
}

static nn_tensor *proposals(const cairn_case_frame *f) {
    nn_tensor *boxes = moved_anchors(f, "deltas");
    nn_tensor *scores = operand(f, "scores", CAIRN_SHAPE(f->batch, nn_dim(boxes, 1)));
    nn_tensor *best = nn_top_k(scores, nn_boxes_at_least(boxes, 2), 5 * f->width);
    nn_tensor *kept = nn_suppress(nn_gather(boxes, best), nn_is_index(best), 0.3F);
    return nn_mul(kept, nn_softplus(nn_gather(scores, best)));
}

static nn_tensor *box_targets(const cairn_case_frame *f) {
    nn_tensor *boxes = moved_anchors(f, "deltas"),
              *truth = nn_slice(moved_anchors(f, "truth"), 1, 3 * f->width, f->height);
    nn_box_matches matches = nn_match_boxes(boxes, truth, counts(f, f->height), (nn_match_opts){0.4F, 0.2F, true});
    nn_tensor *drawn = nn_sample_balanced(matches.positive, matches.negative, (nn_quota){9, 6}, "boxes");
    nn_tensor *instances = nn_gather(matches.instance, drawn), *sampled = nn_gather(boxes, drawn);
    nn_tensor *masks = nn_crop_masks(cairn_graph_input(f->graph, 0, CAIRN_U8, map_shape(f, f->channels)), instances,
                                     sampled, (nn_mask_crop){2, 3 * (int)f->height, 2 * (int)f->width});
    nn_tensor *deltas = nn_encode_boxes(nn_gather(truth, instances), sampled, (nn_delta_weights){2, 1});
    nn_tensor *both = nn_add(deltas, nn_scale(nn_reshape(masks, deltas->shape), 1 / 255.0F));
    return nn_mul(both, floats(f, "gain", both->shape, 1));
}

static nn_tensor *roi_pyramid(const cairn_case_frame *f) {
    nn_tensor *maps[] = {map(f, "a"), operand(f, "b", CAIRN_SHAPE(f->batch, f->height / 2, f->width / 2, f->channels))};
    nn_tensor *boxes = nn_slice(moved_anchors(f, "deltas"), 1, 5 * f->width, 8);
    return nn_add(nn_roi_align_pyramid(maps, 2, boxes, (nn_roi_opts){2, 3, .samples = 2, .scale = 0.5F}, 5),
                  nn_roi_align(maps[0], boxes, (nn_roi_opts){2, 3, .samples = 1, .scale = 0.25F}));
}

static nn_tensor *poses(const cairn_case_frame *f) {
    nn_tensor *points = nn_pick_points(floats(f, "points", CAIRN_SHAPE(f->batch, 5 * f->width, 3), 0.25), f->width);
    nn_tensor *camera = nn_scale_shift(floats(f, "camera", CAIRN_SHAPE(f->batch, 3, 3), 0.25), 1, 1);
    nn_tensor *placed = nn_place_object(floats(f, "box", CAIRN_SHAPE(f->batch, 4), 0.25), points, camera, true);
    nn_tensor *truth = floats(f, "truth", placed->shape, 1);
    nn_tensor *guess = nn_disturb_pose(placed, truth, (nn_pose_noise){15, 0.01F, 0.05F});
    nn_tensor *symmetries = floats(f, "symmetries", CAIRN_SHAPE(f->batch, 3, 4, 4), 1);
    nn_tensor *nearest = nn_add(nn_nearest_symmetry(guess, truth, symmetries, points), nn_mul(guess, truth));
    nn_tensor *box = nn_frame_object(guess, points, camera, (nn_frame_opts){1.25F, 1, 2}).box;
    return nn_cat(1, nn_reshape(nearest, CAIRN_SHAPE(f->batch, 16)), nn_tanh(box));
}

/* Some faces pass behind the camera, and some name no vertex. */
static nn_tensor *rendering(const cairn_case_frame *f) {
    nn_tensor *corners = nn_scale_shift(floats(f, "faces", CAIRN_SHAPE(f->batch, 9, 3), 7), 1, 6);
    nn_meshes meshes = {nn_scale_shift(floats(f, "vertices", CAIRN_SHAPE(f->batch, 12, 8), 0.75), 1, 0.5F),
                        nn_cast(corners, CAIRN_I32), cairn_graph_input(f->graph, 0, CAIRN_U8, map_shape(f, 3))};
    nn_tensor *camera = nn_scale_shift(floats(f, "camera", CAIRN_SHAPE(f->batch, 3, 3), 1), 1, 4);
    nn_tensor *picture =
        nn_render(meshes, floats(f, "pose", CAIRN_SHAPE(f->batch, 4, 4), 1), camera, (int)f->height, (int)f->width);
    return nn_mul(picture, floats(f, "gain", picture->shape, 1));
}

/* RAFT's ops. */

static nn_tensor *upsampling(const cairn_case_frame *f) {
    int factor = f->channels % 2 ? 3 : 4;
    return nn_convex_upsample(floats(f, "a", map_shape(f, 2), 1),
                              operand(f, "logits", map_shape(f, (int64_t)9 * factor * factor)), factor);
}

static const nn_lookup_opts window = {.levels = 3, .radius = 2};

/* Some reach beyond the image. */
static nn_tensor *shifts(const cairn_case_frame *f, const char *name) {
    return floats(f, name, map_shape(f, 1), (double)f->width);
}

static nn_tensor *stored_lookup(const cairn_case_frame *f) {
    nn_tensor *volume = floats(f, "volume", map_shape(f, cairn_pyramid_width(f->width, window.levels)), 1);
    return nn_mul(nn_lookup(volume, shifts(f, "first"), window), nn_lookup(volume, shifts(f, "second"), window));
}

static nn_tensor *computed_lookup(const cairn_case_frame *f) {
    cairn_shape pyramid = CAIRN_SHAPE(f->batch, f->height, cairn_pyramid_width(f->width, window.levels), f->channels);
    return nn_lookup_products(map(f, "left"), operand(f, "right", pyramid), shifts(f, "shift"), window);
}

static nn_tensor *stored_flow_lookup(const cairn_case_frame *f) {
    nn_tensor *volume = floats(f, "volume", map_shape(f, f->height * f->width), 1);
    nn_tensor *flow = floats(f, "flow", map_shape(f, 2), (double)f->width);
    nn_tensor *backwards = nn_scale(nn_coordinates(flow), -0.75F);
    return nn_mul(nn_flow_lookup(volume, flow, window.radius), nn_flow_lookup(volume, backwards, window.radius));
}

static nn_tensor *computed_flow_lookup(const cairn_case_frame *f) {
    nn_tensor *flow = floats(f, "flow", map_shape(f, 2), (double)f->width);
    nn_tensor *read = nn_detach(nn_flow_lookup_products(map(f, "first"), map(f, "second"), flow, window.radius));
    return nn_mul(read, floats(f, "gain", read->shape, 1));
}

/* Volumes, and points in maps. */

static nn_tensor *volumes(const cairn_case_frame *f) {
    nn_tensor *x = operand(f, "x", CAIRN_SHAPE(f->batch, 3, 2, 5, f->channels));
    x = nn_convolve_transposed_3d(x, floats(f, "up", CAIRN_SHAPE(f->channels, 8, 6, 6, 6), 0.1), 2, 1);
    return nn_convolve_3d(x, floats(f, "smooth", CAIRN_SHAPE(8, 8, 3, 3, 3), 0.1), 0);
}

static nn_tensor *bilinear_reads(const cairn_case_frame *f) {
    cairn_shape points = CAIRN_SHAPE(f->batch, 11, 2, 5);
    nn_tensor *columns = floats(f, "columns", points, (double)f->width);
    return nn_read_bilinear(operand(f, "map", map_shape(f, 2 * f->channels)), columns,
                            floats(f, "rows", points, (double)f->height));
}

static nn_tensor *probabilities(const cairn_case_frame *f) {
    nn_tensor *p = nn_softmax(nn_exp(map(f, "a"))), *b = floats(f, "b", p->shape, 1);
    nn_tensor *truth = nn_scale_shift(nn_sine(nn_logit(nn_abs(b), 0.125F)), 0.5F, 0.5F);
    return nn_permute(nn_binary_cross_entropy(p, truth), "nhwc", "cnWh");
}

static nn_tensor *classes(const cairn_case_frame *f) {
    nn_tensor *logits = nn_log(nn_sqrt(nn_exp(nn_float(map(f, "a"))))),
              *labels = nn_argmax(floats(f, "b", logits->shape, 1));
    return nn_add(nn_cross_entropy(logits, labels), nn_equal(labels, nn_fill(logits->graph, labels->shape, 1)));
}

#define CASE(name)                                                                                                     \
    { #name, name }

const cairn_op_case cairn_op_cases[] = {
    CASE(arithmetic),
    CASE(thresholds),
    CASE(activations),
    CASE(formats),
    CASE(rearranging),
    CASE(affine),
    CASE(long_sums),
    CASE(norms),
    CASE(layer_norm),
    CASE(batch_norm),
    CASE(resampling),
    CASE(max_pooling),
    CASE(enlarging),
    CASE(vision),
    CASE(products),
    CASE(transposed_product),
    CASE(attention),
    CASE(padded_norms),
    CASE(assignment),
    CASE(recurrent_conv),
    CASE(strided_conv),
    CASE(thin_conv),
    CASE(depthwise_conv),
    CASE(draws),
    CASE(roi_align),
    CASE(proposals),
    CASE(box_targets),
    CASE(roi_pyramid),
    CASE(poses),
    CASE(rendering),
    CASE(upsampling),
    CASE(beta_draws),
    CASE(stored_lookup),
    CASE(computed_lookup),
    CASE(stored_flow_lookup),
    CASE(computed_flow_lookup),
    CASE(volumes),
    CASE(bilinear_reads),
    CASE(probabilities),
    CASE(classes),
    {0},
};
