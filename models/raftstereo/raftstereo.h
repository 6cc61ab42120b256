/* RAFT-Stereo (Lipson, Teed and Deng, 2021). Inside, it works with flow, which is minus the disparity. */
#pragma once

#include "core/options.h"
#include "models/blocks/raft.h"

/* The GRU's levels, finest first. The published names 08, 16 and 32 hold for any n_downsample. */
enum { RAFTSTEREO_LEVELS = 3 };
#define RAFTSTEREO_LEVEL_NAME(level) (8 << (level))

typedef enum { RAFTSTEREO_STORED_VOLUME, RAFTSTEREO_NO_VOLUME } raftstereo_correlation_kind;

typedef struct {
    int train_iters, valid_iters;
    cairn_ints hidden_dims; /* coarsest first */
    int n_downsample, n_gru_layers, corr_levels, corr_radius;
    nn_norm_kind context_norm;
    bool freeze_bn, shared_backbone, slow_fast_gru;
    raftstereo_correlation_kind corr_implementation;
} raftstereo_config;

typedef struct {
    nn_tensor *hidden[RAFTSTEREO_LEVELS];
    nn_gru_context context[RAFTSTEREO_LEVELS];
} raftstereo_state;

typedef struct {
    nn_tensor *left, *right; /* matching features */
    raftstereo_state state;  /* before the first update */
} raftstereo_encoding;

/* The images are scaled to -1 ... 1. */
raftstereo_encoding raftstereo_encode(nn_scope m, const raftstereo_config *config, nn_tensor *left, nn_tensor *right);

/* The correlation around each left pixel's match, which lies `flow` columns from it in the right view. */
nn_tensor *raftstereo_correlate(const raftstereo_config *config, nn_tensor *left, nn_tensor *right, nn_tensor *flow);

/* One iteration: advances the state and returns the new flow. */
nn_tensor *raftstereo_update(nn_scope m, const raftstereo_config *config, raftstereo_state *state, nn_tensor *flow,
                             nn_tensor *correlation);

/* The disparity at full size, [N, H, W, 1]. */
nn_tensor *raftstereo_upsample(nn_scope m, const raftstereo_config *config, const raftstereo_state *state,
                               nn_tensor *flow);

/* Declares the GRUs beyond n_gru_layers, which published weights hold although nothing uses them. */
void raftstereo_declare_idle_levels(nn_scope m, const raftstereo_config *config, const raftstereo_state *state);
