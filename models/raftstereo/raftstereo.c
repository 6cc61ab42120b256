#include "models/raftstereo/raftstereo.h"

#include "models/recording.h"

#include <math.h>
#include <sys/param.h>

enum { PREDICTION_MULTIPLE = 32, MAX_DISPARITY = 700 };

static nn_tensor *prepare_image(nn_tensor *image, nn_margins margins) {
    return nn_pad_edge(nn_scale_shift(image, 2.0F / 255, -1), margins);
}

static raftstereo_predictions forward(nn_scope root, const raftstereo_config *config, raftstereo_pair images,
                                      int iters) {
    nn_scope m = raftstereo_stereo_scope(root, config), block = nn_child(m, "update_block");
    raftstereo_state state = config->context->encode(m, config, images);
    if (!config->shared_backbone)
        state.features = config->features->encode(m, config, images);
    nn_tensor *grid = state.features.left;
    state.flow =
        nn_fill(m.graph, CAIRN_SHAPE(nn_dim(grid, NN_BATCH), nn_dim(grid, NN_ROWS), nn_dim(grid, NN_COLUMNS), 1), 0);

    int factor = 1 << config->n_downsample;
    raftstereo_predictions predictions = {.count = iters};
    for (int t = 0; t < iters; t++) {
        state.flow = nn_detach(state.flow);
        nn_tensor *step = raftstereo_update(block, config, &state);
        nn_tensor *mask = nn_scale(raftstereo_mask(block, config, state.hidden[0]), 0.25F);
        config->local_fusion->move(m, config, &state, step, t, iters);
        predictions.at[t] = nn_convex_upsample(nn_scale(state.flow, (float)-factor), mask, factor);
    }
    raftstereo_declare_idle_levels(block, config, &state);
    if (config->global_fusion->refine)
        config->global_fusion->refine(root, config, &state, &predictions);
    predictions.mono = state.mono;
    return predictions;
}

static void record(cairn_recording *r, const void *options) {
    const raftstereo_config *config = options;
    bool training = r->mode == CAIRN_TRAIN;
    nn_tensor *left = nn_input(r, "left"), *right = nn_input(r, "right");
    /* The published code trains only on crops that its coarse grid divides. Others are padded just enough. */
    int multiple = raftstereo_size_multiple(config);
    nn_margins margins = nn_margins_to_multiple(left, training ? multiple : MAX(multiple, PREDICTION_MULTIPLE));
    raftstereo_pair images = {prepare_image(left, margins), prepare_image(right, margins)};
    raftstereo_predictions p = forward(r->root, config, images, training ? config->train_iters : config->valid_iters);
    cairn_shape map = CAIRN_SHAPE(nn_dim(left, NN_BATCH), nn_dim(left, NN_ROWS), nn_dim(left, NN_COLUMNS));
    for (int i = 0; i < p.count; i++)
        p.at[i] = nn_reshape(nn_crop(p.at[i], margins), map);

    if (r->mode != CAIRN_PREDICT) {
        nn_tensor *truth = nn_input(r, "disparity");
        nn_tensor *mask = nn_mul(nn_input(r, "valid"), nn_below(nn_abs(truth), MAX_DISPARITY));
        double gamma = p.count > 1 ? pow(0.9, 15.0 / (p.count - 1)) : 1; /* the first always weighs 0.9^15 */
        nn_loss(r, nn_sequence_error(p.at, p.count, gamma, truth, mask), mask);
    }
    nn_output(r, "disparity", p.at[p.count - 1]);
    if (p.mono && r->mode == CAIRN_PREDICT) {
        nn_tensor *mono = nn_resize_half_pixel(p.mono, nn_dim(images.left, NN_ROWS), nn_dim(images.left, NN_COLUMNS));
        nn_output(r, "mono", nn_reshape(nn_crop(mono, margins), map));
    }
}

/* Below that width the encoders need more memory than the volume does. */
static const char *memory_advice(const void *options) {
    return ((const raftstereo_config *)options)->corr_implementation == RAFTSTEREO_STORED_VOLUME
               ? "past about 3500 px of width, model.corr_implementation=alt gives the same result in less memory"
               : NULL;
}

const cairn_model cairn_model_raftstereo = {
    .component = {.name = "raftstereo",
                  .summary = "Stereo disparity by recurrent refinement (Lipson, Teed and Deng, 2021)",
                  .options = raftstereo_options,
                  .config_size = sizeof(raftstereo_config),
                  .check = raftstereo_check_options},
    .task = &cairn_task_stereo,
    .record = record,
    .memory_advice = memory_advice,
    .miniature = (const char *const[]){"model.train_iters=2", "model.base_width=16", "model.hidden_dims=[32,32,32]",
                                       "model.n_downsample=3", "model.n_gru_layers=2", "model.corr_levels=2",
                                       "model.shared_backbone=true", "dataset.crop=[32,48]", "dataset.max_disparity=8",
                                       "dataloader.batch_size=1", NULL},
};
