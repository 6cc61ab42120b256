/* The model's own options, the parts that fit each slot, and the mixes of them that cannot work. */
#include "models/raftstereo/raftstereo.h"

enum { PUBLISHED_BASE_WIDTH = 64 };

static const char *const correlation_names[] = {
    [RAFTSTEREO_STORED_VOLUME] = "reg", [RAFTSTEREO_NO_VOLUME] = "alt", NULL};

#define PARTS(...)                                                                                                     \
    (const cairn_component *const[]) {                                                                                 \
        __VA_ARGS__, NULL                                                                                              \
    }

static const cairn_registry features = {"model/features", PARTS(&raftstereo_base_features.component,
                                                                &raftstereo_depthany_features.component,
                                                                &raftstereo_mast3r_features.component)};
static const cairn_registry contexts = {"model/context", PARTS(&raftstereo_base_context.component,
                                                               &raftstereo_depthany_context.component,
                                                               &raftstereo_metric3d_context.component)};
static const cairn_registry updates = {
    "model/update",
    PARTS(&raftstereo_base_update.component, &raftstereo_disp_update.component, &raftstereo_noctx_update.component)};
static const cairn_registry local_fusions = {
    "model/local_fusion", PARTS(&raftstereo_no_local_fusion.component, &raftstereo_direct_fusion.component,
                                &raftstereo_beta_fusion.component, &raftstereo_raw_beta_fusion.component)};
static const cairn_registry global_fusions = {"model/global_fusion", PARTS(&raftstereo_no_global_fusion.component,
                                                                           &raftstereo_staged_fusion.component,
                                                                           &raftstereo_joint_fusion.component)};

const cairn_option raftstereo_options[] = {
    CAIRN_INT(raftstereo_config, train_iters, 16, 1, RAFTSTEREO_MAX_ITERS, "disparity updates per training pair"),
    CAIRN_INT(raftstereo_config, valid_iters, 32, 1, RAFTSTEREO_MAX_ITERS, "disparity updates per evaluated pair"),
    CAIRN_INTS(raftstereo_config, hidden_dims, (128, 128, 128), 1, 1024, "channels of each GRU level, coarsest first"),
    CAIRN_INT(raftstereo_config, base_width, PUBLISHED_BASE_WIDTH, 2, 256,
              "channels of the encoders' first stage; later stages and the update block's heads scale with it"),
    CAIRN_INT(raftstereo_config, n_downsample, 2, 0, 3, "the disparity is refined at 1/2^n of the image's size"),
    CAIRN_INT(raftstereo_config, n_gru_layers, 3, 1, RAFTSTEREO_LEVELS, "GRU levels, each at half the last one's size"),
    CAIRN_INT(raftstereo_config, corr_levels, 4, 1, CAIRN_MAX_INPUTS, "levels of the correlation pyramid"),
    CAIRN_INT(raftstereo_config, corr_radius, 4, 0, 31, "columns looked up on each side of a match, at each level"),
    CAIRN_ENUM(raftstereo_config, context_norm, NN_FROZEN_BATCH_NORM, nn_norm_names, "norm in the context encoder"),
    CAIRN_BOOL(raftstereo_config, freeze_bn, true,
               "batch norm keeps to its running statistics in training too, as published"),
    CAIRN_BOOL(raftstereo_config, shared_backbone, false, "one encoder for both context and matching features"),
    CAIRN_BOOL(raftstereo_config, slow_fast_gru, false, "update the coarser GRU levels more often than the finest"),
    CAIRN_ENUM(raftstereo_config, corr_implementation, RAFTSTEREO_STORED_VOLUME, correlation_names,
               "alt gives the same values without storing the correlation volume, for large images"),
    CAIRN_SLOT(raftstereo_config, features, &features, "what gives the features that are matched"),
    CAIRN_SLOT(raftstereo_config, context, &contexts, "what gives the GRU its first state and its gates' biases"),
    CAIRN_SLOT(raftstereo_config, update, &updates, "the block that proposes each iteration's step"),
    CAIRN_SLOT(raftstereo_config, local_fusion, &local_fusions, "how the monocular map enters each iteration"),
    CAIRN_SLOT(raftstereo_config, global_fusion, &global_fusions, "how the monocular map enters the result"),
    {0},
};

static bool check_encoders(const raftstereo_config *config, cairn_error *error) {
    if (config->context_norm == NN_GROUP_NORM && config->base_width % 16)
        return cairn_refuse(error, "model.base_width is %d, but model.context_norm=group needs a multiple of 16",
                            config->base_width);
    if (config->shared_backbone &&
        (config->features != &raftstereo_base_features || config->context != &raftstereo_base_context))
        return cairn_refuse(error,
                            "model.shared_backbone joins the two base encoders, but the features are %s and the "
                            "context is %s\n  set model.shared_backbone=false",
                            config->features->component.name, config->context->component.name);
    return !config->context->monocular || config->n_gru_layers == RAFTSTEREO_LEVELS ||
           cairn_refuse(error, "model.n_gru_layers is %d, but model/context=%s needs %d", config->n_gru_layers,
                        config->context->component.name, RAFTSTEREO_LEVELS);
}

static bool refuse_without_mono(const raftstereo_config *config, const cairn_registry *slot,
                                const cairn_component *part, cairn_error *error) {
    cairn_refuse(error, "%s=%s needs a monocular map, which model/context=%s does not give", slot->group, part->name,
                 config->context->component.name);
    cairn_error_advise(error, "choose a context with a depth network, such as model/context=depthany");
    return false;
}

bool raftstereo_check_options(const void *options, cairn_error *error) {
    const raftstereo_config *config = options;
    if (!config->context->monocular && config->local_fusion != &raftstereo_no_local_fusion)
        return refuse_without_mono(config, &local_fusions, &config->local_fusion->component, error);
    if (!config->context->monocular && config->global_fusion->refine)
        return refuse_without_mono(config, &global_fusions, &config->global_fusion->component, error);
    return check_encoders(config, error);
}

int raftstereo_width(const raftstereo_config *config, int published) {
    return published * config->base_width / PUBLISHED_BASE_WIDTH;
}

/* The variants' update blocks bring a second switch, under the name that their authors gave it. Either one freezes. */
nn_norm_kind raftstereo_batch_norm(const raftstereo_config *config) {
    bool frozen = config->freeze_bn || (config->update != &raftstereo_base_update && !config->stop_freeze_bn);
    return frozen ? NN_FROZEN_BATCH_NORM : NN_BATCH_NORM;
}
