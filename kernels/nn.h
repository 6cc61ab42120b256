/* The ops that only Cairn's own models record. cairn/ops.h has the others, and the conventions of all. */
#pragma once

#include "cairn/ops.h"
#include "core/graph/program.h"

/* Element by element. */
nn_tensor *nn_softplus(nn_tensor *x);           /* ln(1 + e^x) */
nn_tensor *nn_sine(nn_tensor *turns);           /* sin(2 pi x); a constant */
nn_tensor *nn_logit(nn_tensor *x, float least); /* ln(x / (1 - x)), each held between `least` and 1; a constant */

/* Padded sets, such as keypoints, lie along axis 1. Their `counts`, float32 [B], say how many of each sample's members
 * are real; with NULL, all are. This gives the others zeros, whatever they held. */
nn_tensor *nn_clear_padding(nn_tensor *x, nn_tensor *counts);

/* From the scores [B, M, N] of pairing two padded sets, the logarithm of a soft assignment: float32 [B, M + 1, N + 1],
 * with 0 in the padding. The last row and column are dustbins, which take those without a partner at the scalar score
 * `dustbin`. The gradient passes through every iteration, of which only vectors are stored. */
nn_tensor *nn_log_sinkhorn(nn_tensor *scores, nn_tensor *dustbin, nn_tensor *const counts[2], int iterations);

/* For each member of set 0 or 1, as constants: if it and another are each other's likeliest, the probability of that
 * pair, and else 0; and that other's index if the probability exceeds the threshold, and else -1. */
typedef struct {
    nn_tensor *partners, *scores;
} nn_matches;
nn_matches nn_mutual_matches(nn_tensor *log_assignment, nn_tensor *const counts[2], int set, float threshold);

/* A constant, shaped like an assignment, with 1 for each pair in partners[0] and in the dustbin of each real member
 * whose partner is -1. Any other negative index marks nothing. */
nn_tensor *nn_true_assignment(nn_tensor *const partners[2], nn_tensor *const counts[2]);

/* For volumes, [N, X, Y, Z, C], with no bias. `weight` is [out, in, k, k, k], with k up to 8. For the
 * transposed one it is [in, out, k, k, k], with k up to 8 whole strides, and a side of n becomes (n - 1) stride + k - 2
 * pad. */
nn_tensor *nn_convolve_3d(nn_tensor *x, nn_tensor *weight, int pad);
nn_tensor *nn_convolve_transposed_3d(nn_tensor *x, nn_tensor *weight, int stride, int pad);

/* nn_standardise over the real ones of each sample's pixels or members; the padding becomes 0. */
nn_tensor *nn_standardise_padded(nn_tensor *x, nn_tensor *counts, int groups, float eps);

/* The same for each channel of the whole batch: this micro-batch and, in training, those of the other ranks. */
typedef struct {
    nn_tensor *result;
    nn_tensor *mean, *variance, *count; /* constants, for each channel; the variance is the biased one */
} nn_batch_statistics;
nn_batch_statistics nn_standardise_batch(nn_tensor *x, nn_tensor *counts, float eps);

/* The same for the channels of each pixel or token: layer norm. */
nn_tensor *nn_standardise_channels(nn_tensor *x, float eps);

/* Completes a sum over the batch with the other ranks' terms, as float32. See cairn_graph's `presence`. */
nn_tensor *nn_sum_over_ranks(nn_tensor *x);

/* RoIAlign, in the older "unaligned" form, of `boxes` [N, R, 4] as x1, y1, x2, y2: [N R, height, width, C]. The
 * boxes get no gradient. */
typedef struct {
    int height, width;
    int samples; /* of a bin, along each axis */
    float scale; /* from the boxes' pixels to the map's */
} nn_roi_opts;
nn_tensor *nn_roi_align(nn_tensor *map, nn_tensor *boxes, nn_roi_opts opts);

/* The same from maps that each have half the scale of the one before. A box reads the first if its area is below
 * side^2, and one further for each doubling of that side. One with no area gives zeros. */
nn_tensor *nn_roi_align_pyramid(nn_tensor *const maps[], int count, nn_tensor *boxes, nn_roi_opts opts, float side);

/* The same at scale 1, with a sample for each pixel of a bin, from the one of `masks` [N, G, H, W] that each box has in
 * `indices` [N, R]: a float32 constant [N, R, side, side], with zeros for a negative index. The masks may have any
 * dtype. */
typedef struct {
    int side;
    int height, width; /* to which the masks are first resized, by the nearest pixel */
} nn_mask_crop;
nn_tensor *nn_crop_masks(nn_tensor *masks, nn_tensor *indices, nn_tensor *boxes, nn_mask_crop crop);

/* RAFT's upsampling: each fine pixel is a mix of the 3x3 coarse pixels around it (zero outside), weighted by a softmax.
 * `logits` has 9 factor^2 channels, ordered by neighbour, then fine row, then fine column. */
nn_tensor *nn_convex_upsample(nn_tensor *x, nn_tensor *logits, int factor);

/* A draw from Beta(a, b) for each pair along the last axis, seeded as nn_uniform is: [..., 2] to float32 [..., 1],
 * above 0 and below 1. Both must be at least 1. The gradient is that of the draw at a fixed quantile. */
nn_tensor *nn_beta(nn_tensor *shapes, const char *purpose);

/* Looking up stereo correlation. A pyramid holds its levels side by side: widths W, W / 2, W / 4, ..., rounded down.
 * For the pixel in column x, level l is read at (x + shift) / 2^l + (-radius ... radius), linearly interpolated and
 * zero outside. `shift` is [N, H, W, 1]. The result has levels (2 radius + 1) channels of float32.
 *
 * nn_lookup reads a stored volume, [N, H, W, pyramid]. nn_lookup_products gives what it would read from left times
 * right transposed, for left [N, H, W, C] and right [N, H, pyramid, C], without storing that. */
typedef struct {
    int levels, radius;
} nn_lookup_opts;
nn_tensor *nn_lookup(nn_tensor *volume, nn_tensor *shift, nn_lookup_opts opts);
nn_tensor *nn_lookup_products(nn_tensor *left, nn_tensor *right, nn_tensor *shift, nn_lookup_opts opts);

/* Looking up flow correlation. `flow` is [N, H, W, 2], as (x, y). With n = 2 radius + 1, channel n a + b of the float32
 * result is read at the pixel + flow + (a - radius, b - radius), bilinearly interpolated and zero outside.
 *
 * nn_flow_lookup reads a stored volume, [N, H, W, H W]. nn_flow_lookup_products gives what it would read from the
 * products of two frames' features, each [N, H, W, C], without storing them; it has no gradient. */
nn_tensor *nn_flow_lookup(nn_tensor *volume, nn_tensor *flow, int radius);
nn_tensor *nn_flow_lookup_products(nn_tensor *first, nn_tensor *second, nn_tensor *flow, int radius);

/* Not for models: cairn_differentiate, with the ops above. */
void nn_differentiate(cairn_program *program, nn_tensor *y, nn_tensor *dy);
