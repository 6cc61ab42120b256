/* The DPT head (Ranftl, Bochkovskiy and Koltun, 2021), which makes one fine map of four taps of a transformer. */
#pragma once

#include "models/blocks/raft.h"

enum { DPT_TAPS = 4 };

typedef struct {
    const char *project, *rescale; /* the keys of its first two layers, which differ among its users */
    int width;
} dpt_tap;

typedef struct {
    dpt_tap taps[DPT_TAPS];
    int width;
    bool only_doubles; /* a level is doubled and cropped to the next one's size, rather than resized to it */
} dpt_opts;

/* x + conv2(ReLU(conv1(ReLU x))) */
nn_tensor *dpt_residual_unit(nn_scope m, nn_tensor *x);

/* The layer `out_conv`, and a bilinear resize with aligned corners. */
nn_tensor *dpt_enlarge(nn_scope m, nn_tensor *x, int64_t out, int64_t rows, int64_t columns);

/* From maps of tokens, earliest first, to one that is 8 times as fine. */
nn_tensor *dpt_head(nn_scope m, nn_tensor *const taps[DPT_TAPS], const dpt_opts *opts);
