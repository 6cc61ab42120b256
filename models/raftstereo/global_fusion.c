/* After the last iteration, the monocular map is registered to the disparity, and stands in where that is unsure. */
#include "models/blocks/efficientnet.h"
#include "models/raftstereo/raftstereo.h"

#include <sys/param.h>

enum { CONFIDENCE_WIDTH = 128, REGISTRATION_WIDTH = 32, UNET_WIDTH = 8, UNET_STAGES = 3 };

nn_scope raftstereo_stereo_scope(nn_scope m, const raftstereo_config *config) {
    m.frozen = config->global_fusion->staged && config->fintune_info != RAFTSTEREO_TUNE_RAFT;
    return m;
}

int raftstereo_size_multiple(const raftstereo_config *config) {
    return MAX(config->local_fusion->grid_multiple, config->refine_unet ? 1 << UNET_STAGES : 1) << config->n_downsample;
}

static nn_tensor *three_layers(nn_scope m, nn_tensor *x, int width, int out) {
    return nn_conv_same(m, "4", nn_conv_relu(m, "2", nn_conv_relu(m, "0", x, width, 3), width, 3), out, 1);
}

static nn_tensor *confidence(nn_scope m, const raftstereo_config *config, const raftstereo_state *state) {
    nn_tensor *x = raftstereo_correlate(config, state);
    if (config->conf_from_fea) {
        raftstereo_moments beta = raftstereo_beta_moments(state->beta_shapes);
        x = nn_cat(NN_CHANNELS, x, state->hidden[0], beta.mean, beta.variance);
    }
    return nn_sigmoid(nn_float(three_layers(m, x, CONFIDENCE_WIDTH, 1)));
}

static nn_tensor *unet(nn_scope m, nn_tensor *x, nn_norm_kind norm) {
    nn_scope encoder = nn_child(m, "encoder"), first = nn_child(encoder, "pre_pro");
    x = nn_silu(nn_norm(first, "1", nn_conv_same(first, "0", x, UNET_WIDTH, 3), norm));
    x = nn_silu(nn_norm(first, "4", nn_conv_same(first, "3", x, UNET_WIDTH, 3), norm));
    nn_efficientnet_opts opts = {NN_MONOCULAR_FUSION, .stages = UNET_STAGES, .frozen_norm = norm != NN_BATCH_NORM};
    nn_efficientnet_maps skips = nn_efficientnet(encoder, x, opts);
    skips.at[0] = x;
    x = skips.at[UNET_STAGES];
    for (int k = UNET_STAGES; k > 0; k--) {
        nn_conv_opts up = {nn_dim(skips.at[k - 1], NN_CHANNELS), .kernel = 2};
        x = nn_conv_same(m, cairn_arena_printf(&m.graph->arena, "upconv%d", k), x, up.out, 1);
        x = nn_add(nn_conv_transposed2d(m, cairn_arena_printf(&m.graph->arena, "up%d", k), x, up), skips.at[k - 1]);
    }
    return nn_conv_same(m, "final_conv", x, 2, 1);
}

/* The monocular map, scaled and shifted to be a disparity. */
static nn_tensor *register_mono(nn_scope m, const raftstereo_config *config, nn_tensor *disparity, nn_tensor *mono) {
    nn_tensor *x = nn_cat(NN_CHANNELS, disparity, mono);
    x = config->refine_unet ? unet(m, x, raftstereo_batch_norm(config)) : three_layers(m, x, REGISTRATION_WIDTH, 2);
    if (config->refine_pool && !config->refine_unet)
        x = nn_gate(nn_fill(m.graph, x->shape, 1), nn_spatial_mean(x));
    return nn_add(nn_mul(nn_chunk(x, NN_CHANNELS, 0, 2), mono), nn_chunk(x, NN_CHANNELS, 1, 2));
}

static void refine(nn_scope m, const raftstereo_config *config, const raftstereo_state *state,
                   raftstereo_predictions *p) {
    m = nn_child(m, "refinement");
    nn_tensor *disparity = nn_scale(state->flow, -1);
    nn_tensor *registered = register_mono(nn_child(m, "mono_params_estimate"), config, disparity, state->mono);
    nn_tensor *fused = nn_lerp(registered, disparity, confidence(nn_child(m, "conf_estimate"), config, state));
    nn_tensor *mask = raftstereo_mask(m, config, nn_cat(NN_CHANNELS, state->hidden[0], fused));
    if (config->fintune_info == RAFTSTEREO_TUNE_RAFT) /* its weights are declared, and it is never computed */
        return;

    int factor = 1 << config->n_downsample;
    p->at[p->count++] = nn_convex_upsample(nn_scale(registered, (float)factor), mask, factor);
    if (!config->train_refine_mono)
        p->at[p->count++] = nn_convex_upsample(nn_scale(fused, (float)factor), mask, factor);
    if (config->fintune_info == RAFTSTEREO_TUNE_REFINE)
        *p = (raftstereo_predictions){1, .at = {p->at[p->count - 1]}};
}

static bool check(const void *options, cairn_error *error) {
    const raftstereo_config *config = options;
    if (config->conf_from_fea && !config->local_fusion->has_beta)
        return cairn_refuse(error,
                            "model.conf_from_fea reads the Beta's moments, but model/local_fusion=%s has no Beta\n"
                            "  choose model/local_fusion=beta, or set model.conf_from_fea=false",
                            config->local_fusion->component.name);
    return !config->train_refine_mono || config->fintune_info != RAFTSTEREO_TUNE_RAFT ||
           cairn_refuse(error, "model.train_refine_mono trains the global fusion, which model.fintune_info=tune_raft "
                               "skips\n  set only one of them");
}

static const char *const tuning_names[] = {[RAFTSTEREO_NO_TUNING] = "null",
                                           [RAFTSTEREO_TUNE_REFINE] = "tune_refine",
                                           [RAFTSTEREO_TUNE_RAFT] = "tune_raft",
                                           NULL};

#define FUSION_OPTIONS                                                                                                 \
    CAIRN_BOOL(raftstereo_config, conf_from_fea, false,                                                                \
               "the confidence also reads the GRU's state and the Beta's moments"),                                    \
        CAIRN_BOOL(raftstereo_config, refine_pool, false, "one scale and shift for each image; not with the U-Net"),   \
        CAIRN_BOOL(raftstereo_config, refine_unet, false, "a small U-Net finds the scale and shift")

static const cairn_option staged_options[] = {
    FUSION_OPTIONS,
    CAIRN_BOOL(raftstereo_config, train_refine_mono, false,
               "stage 2: the registered monocular map is the last prediction, and the output"),
    CAIRN_ENUM(raftstereo_config, fintune_info, RAFTSTEREO_NO_TUNING, tuning_names,
               "fine-tunes the fusion on the output's loss alone, or the stereo network with the fusion skipped"),
    {0},
};

static const cairn_option joint_options[] = {FUSION_OPTIONS, {0}};

const raftstereo_global_fusion raftstereo_no_global_fusion = {
    .component = {"none", .summary = "The last iteration is the output"},
};

const raftstereo_global_fusion raftstereo_staged_fusion = {
    .component = {"staged", "Blends in the registered monocular map; it alone learns, on a trained stereo network",
                  .options = staged_options, .check = check},
    .refine = refine,
    .staged = true,
};

const raftstereo_global_fusion raftstereo_joint_fusion = {
    .component = {"joint", "The same, learning together with the stereo network", .options = joint_options,
                  .check = check},
    .refine = refine,
};
