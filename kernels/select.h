/* Choosing among the members of each sample's set, which lie along axis 1. Indices are float32 constants, with -1 for
 * none. A mask is a float32 constant of ones and zeros. */
#pragma once

#include "kernels/nn.h"

/* The indices of the k highest of `scores` [N, L], best first and the lower index on a tie: [N, min(k, L)]. Only those
 * that the optional mask marks take part. */
nn_tensor *nn_top_k(nn_tensor *scores, nn_tensor *eligible, int64_t k);

/* The members of x [N, L, ...] at `indices` [N, K]: [N, K, ...], with zeros for an index outside the set. */
nn_tensor *nn_gather(nn_tensor *x, nn_tensor *indices);

/* The mask of the indices that name a member. */
nn_tensor *nn_is_index(nn_tensor *indices);

/* From two masks [N, L]: up to `positives` random positives, and then random negatives, up to `size` indices in all.
 * There is room for no more than L. */
typedef struct {
    int64_t size, positives;
} nn_quota;
nn_tensor *nn_sample_balanced(nn_tensor *positive, nn_tensor *negative, nn_quota quota, const char *purpose);
