/* RAFT-Stereo (Lipson, Teed and Deng, 2021). Inside, it works with flow, which is minus the disparity.
 *
 * Five of its parts are interchangeable, which gives the variants with monocular priors (Yao et al., 2025). A part is a
 * descriptor, a line in options.c, and a file under configs/model/. */
#pragma once

#include "core/options.h"
#include "models/backbones/dinov2.h"
#include "models/blocks/raft.h"

/* The GRU's levels, finest first. The published names 08, 16 and 32 hold for any n_downsample. */
enum { RAFTSTEREO_LEVELS = 3 };
#define RAFTSTEREO_LEVEL_NAME(level) (8 << (level))

enum { RAFTSTEREO_MAX_ITERS = 256, RAFTSTEREO_TRUNK_WIDTH = 128, RAFTSTEREO_FEATURE_WIDTH = 256 };
enum { RAFTSTEREO_MAX_BACKBONE_SIDE = 8192 };

typedef struct raftstereo_config raftstereo_config;

typedef struct {
    nn_tensor *left, *right;
} raftstereo_pair;

/* What the iterations work on. All but the coarser GRU levels lies on the coarse grid. */
typedef struct {
    raftstereo_pair features;
    nn_tensor *hidden[RAFTSTEREO_LEVELS];
    nn_gru_context context[RAFTSTEREO_LEVELS];
    nn_tensor *flow;
    nn_tensor *mono;        /* the monocular map, if the context gives one; larger is nearer */
    nn_tensor *beta_shapes; /* of the last iteration, if the local fusion has them */
} raftstereo_state;

/* Disparities at full size, [N, H, W, 1]. The last is the output. Those that nothing reads are never computed. */
typedef struct {
    int count;
    nn_tensor *at[RAFTSTEREO_MAX_ITERS + 2];
    nn_tensor *mono; /* the state's */
} raftstereo_predictions;

/* The five kinds of part. Their `m` is the model's root, and images are scaled to -1 ... 1. */

typedef struct {
    cairn_component component;
    raftstereo_pair (*encode)(nn_scope m, const raftstereo_config *config, raftstereo_pair images);
} raftstereo_features;

typedef struct {
    cairn_component component;
    /* Gives `hidden` and `context`; `mono` if it is monocular; and `features` with a shared backbone. */
    raftstereo_state (*encode)(nn_scope m, const raftstereo_config *config, raftstereo_pair images);
    bool monocular;
} raftstereo_context;

typedef struct {
    cairn_component component;
    const char *head;
    int flow_channels; /* with 2, the weights are made for a vertical flow too, which stays zero */
    nn_weight_init gru_init;
    bool without_context;
} raftstereo_update_block;

typedef struct {
    cairn_component component;
    /* Moves the flow, given the update block's step in iteration t of `iters`. */
    void (*move)(nn_scope m, const raftstereo_config *config, raftstereo_state *state, nn_tensor *step, int t,
                 int iters);
    int grid_multiple; /* of the coarse grid's sides */
    bool has_beta;
} raftstereo_local_fusion;

typedef struct {
    cairn_component component;
    /* Optional: runs after the last iteration, and adds to the predictions or replaces them. */
    void (*refine)(nn_scope m, const raftstereo_config *config, const raftstereo_state *state,
                   raftstereo_predictions *predictions);
    bool staged; /* either it learns or the rest does */
} raftstereo_global_fusion;

extern const raftstereo_features raftstereo_base_features, raftstereo_depthany_features, raftstereo_mast3r_features;
extern const raftstereo_context raftstereo_base_context, raftstereo_depthany_context, raftstereo_metric3d_context;
extern const raftstereo_update_block raftstereo_base_update, raftstereo_disp_update, raftstereo_noctx_update;
extern const raftstereo_local_fusion raftstereo_no_local_fusion, raftstereo_direct_fusion, raftstereo_beta_fusion,
    raftstereo_raw_beta_fusion;
extern const raftstereo_global_fusion raftstereo_no_global_fusion, raftstereo_staged_fusion, raftstereo_joint_fusion;

typedef enum { RAFTSTEREO_STORED_VOLUME, RAFTSTEREO_NO_VOLUME } raftstereo_correlation_kind;
typedef enum { RAFTSTEREO_LINEAR_RAMP, RAFTSTEREO_SIGMOID_RAMP } raftstereo_ramp;
typedef enum { RAFTSTEREO_NO_TUNING, RAFTSTEREO_TUNE_REFINE, RAFTSTEREO_TUNE_RAFT } raftstereo_tuning;

struct raftstereo_config {
    int train_iters, valid_iters;
    cairn_ints hidden_dims; /* coarsest first */
    int base_width, n_downsample, n_gru_layers, corr_levels, corr_radius;
    nn_norm_kind context_norm;
    bool freeze_bn, shared_backbone, slow_fast_gru;
    raftstereo_correlation_kind corr_implementation;

    const raftstereo_features *features;
    const raftstereo_context *context;
    const raftstereo_update_block *update;
    const raftstereo_local_fusion *local_fusion;
    const raftstereo_global_fusion *global_fusion;

    /* The parts' options. Those of a part that is not chosen are zero. */
    dinov2_size encoder;
    int target_size;
    const char *depthany_model_dir, *mast3r_model_path, *metric3d_model_path;
    int enc_embed_dim, enc_depth, enc_num_heads, dec_embed_dim, dec_depth, dec_num_heads;
    cairn_ints crop_size;
    bool neutral_border;

    bool stop_freeze_bn;

    const char *lbp_neighbor_offsets;
    bool lbp_on_disparity, sample_modulation;
    raftstereo_ramp modulation_alg;
    double modulation_ratio;
    int noLBP_hidden_dim;

    bool conf_from_fea, refine_pool, refine_unet, train_refine_mono;
    raftstereo_tuning fintune_info;
};

extern const cairn_option raftstereo_options[];
bool raftstereo_check_options(const void *options, cairn_error *error);

/* The channels of a layer that has `published` of them at the published base_width. */
int raftstereo_width(const raftstereo_config *config, int published);

/* Live or frozen. */
nn_norm_kind raftstereo_batch_norm(const raftstereo_config *config);

/* The GRU's first state, from the context encoder's finest map. Stages layerN and layerN+1 make the coarser ones. */
raftstereo_state raftstereo_first_state(nn_scope m, nn_scope cnet, const raftstereo_config *config, nn_tensor *x,
                                        int n);

/* The correlation around each left pixel's match, which lies `flow` columns from it in the right view. */
nn_tensor *raftstereo_correlate(const raftstereo_config *config, const raftstereo_state *state);

/* Advances the GRU, and returns the step that it proposes for the flow. */
nn_tensor *raftstereo_update(nn_scope m, const raftstereo_config *config, raftstereo_state *state);

/* The logits with which a map on the coarse grid is upsampled, from the layers mask.0 and mask.2. */
nn_tensor *raftstereo_mask(nn_scope m, const raftstereo_config *config, nn_tensor *x);

/* Declares the GRUs beyond n_gru_layers, which published weights hold although nothing uses them. */
void raftstereo_declare_idle_levels(nn_scope m, const raftstereo_config *config, const raftstereo_state *state);

typedef struct {
    nn_tensor *mean, *variance;
} raftstereo_moments;

raftstereo_moments raftstereo_beta_moments(nn_tensor *shapes);

/* The stereo network's scope, which is frozen while a staged global fusion learns. */
nn_scope raftstereo_stereo_scope(nn_scope m, const raftstereo_config *config);

/* What the sides of an image must be a multiple of. */
int raftstereo_size_multiple(const raftstereo_config *config);
