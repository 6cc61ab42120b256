#include "models/raftstereo/raftstereo.h"

#include "models/recording.h"
#include "tasks/stereo/stereo.h"

#include <math.h>

enum { MAX_ITERS = 256, PREDICTION_MULTIPLE = 32, MAX_DISPARITY = 700 };

static nn_tensor *prepare_image(nn_tensor *image, nn_margins margins) {
    return nn_pad_edge(nn_scale_shift(image, 2.0F / 255, -1), margins);
}

/* Fills `disparities` with each iteration's, [N, H, W]. Those that nothing reads are never computed. */
static void forward(nn_scope m, const raftstereo_config *config, nn_tensor *left, nn_tensor *right, int multiple,
                    int iters, nn_tensor **disparities) {
    nn_margins margins = nn_margins_to_multiple(left, multiple);
    raftstereo_encoding e = raftstereo_encode(m, config, prepare_image(left, margins), prepare_image(right, margins));
    nn_scope block = nn_child(m, "update_block");
    int64_t batch = nn_dim(left, NN_BATCH);
    nn_tensor *flow = nn_fill(m.graph, CAIRN_SHAPE(batch, nn_dim(e.left, NN_ROWS), nn_dim(e.left, NN_COLUMNS), 1), 0);
    for (int i = 0; i < iters; i++) {
        flow = nn_detach(flow);
        flow = raftstereo_update(block, config, &e.state, flow, raftstereo_correlate(config, e.left, e.right, flow));
        nn_tensor *disparity = nn_crop(raftstereo_upsample(block, config, &e.state, flow), margins);
        disparities[i] = nn_reshape(disparity, CAIRN_SHAPE(batch, nn_dim(left, NN_ROWS), nn_dim(left, NN_COLUMNS)));
    }
    raftstereo_declare_idle_levels(block, config, &e.state);
}

static void record(cairn_recording *r, const void *options) {
    const raftstereo_config *config = options;
    bool training = r->mode == CAIRN_TRAIN;
    int iters = training ? config->train_iters : config->valid_iters;
    /* The published code trains only on crops that its coarse grid divides. Others are padded just enough. */
    int multiple = training ? 1 << config->n_downsample : PREDICTION_MULTIPLE;
    nn_tensor *disparities[MAX_ITERS] = {0};
    forward(r->root, config, nn_input(r, "left"), nn_input(r, "right"), multiple, iters, disparities);

    if (r->mode != CAIRN_PREDICT) {
        nn_tensor *truth = nn_input(r, "disparity");
        nn_tensor *mask = nn_mul(nn_input(r, "valid"), nn_below(nn_abs(truth), MAX_DISPARITY));
        double gamma = iters > 1 ? pow(0.9, 15.0 / (iters - 1)) : 1; /* the first iteration always weighs 0.9^15 */
        nn_loss(r, nn_sequence_error(disparities, iters, gamma, truth, mask), mask);
    }
    nn_output(r, "disparity", disparities[iters - 1]);
}

/* Below that width the encoders need more memory than the volume does. */
static const char *memory_advice(const void *options) {
    return ((const raftstereo_config *)options)->corr_implementation == RAFTSTEREO_STORED_VOLUME
               ? "past about 3500 px of width, model.corr_implementation=alt gives the same result in less memory"
               : NULL;
}

static const char *const correlation_names[] = {
    [RAFTSTEREO_STORED_VOLUME] = "reg", [RAFTSTEREO_NO_VOLUME] = "alt", NULL};

static const cairn_option options[] = {
    CAIRN_INT(raftstereo_config, train_iters, 16, 1, MAX_ITERS, "disparity updates per training pair"),
    CAIRN_INT(raftstereo_config, valid_iters, 32, 1, MAX_ITERS, "disparity updates per evaluated pair"),
    CAIRN_INTS(raftstereo_config, hidden_dims, (128, 128, 128), 1, 1024, "channels of each GRU level, coarsest first"),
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
    {0},
};

const cairn_model cairn_model_raftstereo = {
    .component = {.name = "raftstereo",
                  .summary = "Stereo disparity by recurrent refinement (Lipson, Teed and Deng, 2021)",
                  .options = options,
                  .config_size = sizeof(raftstereo_config)},
    .task = &cairn_task_stereo,
    .record = record,
    .memory_advice = memory_advice,
    .miniature =
        (const char *const[]){"model.train_iters=2", "model.hidden_dims=[32,32,32]", "model.n_downsample=3",
                              "model.n_gru_layers=2", "model.corr_levels=2", "model.shared_backbone=true",
                              "dataset.crop=[32,48]", "dataset.max_disparity=8", "dataloader.batch_size=1", NULL},
};
