#include "models/neuflow/neuflow.h"

#include "models/recording.h"
#include "tasks/flow/flow.h"

enum { MAX_ITERS = 256, MAX_WIDTH = 1024, COARSE_CELL = 16, COARSE_WIDTH = 128, FINE_WIDTH = 96 };

/* Full-size flows, in the order made. Outside training there is only the last. */
typedef struct {
    int count;
    nn_tensor *at[2 * MAX_ITERS];
} predictions;

/* The first iteration at each scale passes the flow's gradient on to what came before it. */
static void iterate(nn_scope m, neuflow_level level, int width, int iteration, neuflow_state *state) {
    if (iteration)
        state->flow = nn_detach(state->flow);
    neuflow_refine(m, level, width, state);
}

static predictions forward(nn_scope m, const neuflow_config *config, nn_tensor *first, nn_tensor *second) {
    bool training = m.graph->training;
    int coarse_iters = training ? config->train_iters_s16 : config->iters_s16;
    int fine_iters = training ? config->train_iters_s8 : config->iters_s8;
    neuflow_encoding encoding = neuflow_encode(m, config, first, second);
    predictions flows = {0};

    neuflow_state state = neuflow_start(neuflow_match(encoding.s16), config->iter_context_dim_s16);
    for (int i = 0; i < coarse_iters; i++) {
        iterate(nn_child(m, "refine_s16"), encoding.s16, COARSE_WIDTH, i, &state);
        if (training)
            flows.at[flows.count++] = nn_resize_half_pixel(nn_scale(state.flow, COARSE_CELL), nn_dim(first, NN_ROWS),
                                                           nn_dim(first, NN_COLUMNS));
    }

    state = neuflow_start(nn_scale(neuflow_double(state.flow), 2), config->iter_context_dim_s8);
    for (int i = 0; i < fine_iters; i++) {
        iterate(nn_child(m, "refine_s8"), encoding.s8, FINE_WIDTH, i, &state);
        if (training || i == fine_iters - 1)
            flows.at[flows.count++] = neuflow_upsample(m, config, first, state.flow);
    }
    return flows;
}

static nn_margins margins_for(cairn_recording *r) {
    nn_margins margins = nn_margins_to_multiple(nn_input(r, "image1"), COARSE_CELL);
    if (nn_find(&r->inputs, CAIRN_FLOW_PAD_BELOW)) {
        margins.bottom += margins.top;
        margins.top = 0;
    }
    return margins;
}

static nn_tensor *frame(cairn_recording *r, const char *name) {
    return nn_pad_edge(nn_scale(nn_input(r, name), 1 / 255.0F), margins_for(r));
}

/* The mean is over all pixels, those that the mask leaves out too. */
static void record_loss(cairn_recording *r, const neuflow_config *config, const predictions *flows) {
    nn_tensor *truth = nn_input(r, "flow"), *valid = nn_input(r, "valid"), *squares = nn_mul(truth, truth);
    nn_tensor *length = nn_add(nn_chunk(squares, NN_CHANNELS, 0, 2), nn_chunk(squares, NN_CHANNELS, 1, 2));
    nn_tensor *mask =
        nn_mul(nn_reshape(valid, length->shape), nn_below(length, (float)(config->max_flow * config->max_flow)));
    nn_loss(r, nn_sequence_error(flows->at, flows->count, config->gamma, truth, nn_cat(NN_CHANNELS, mask, mask)),
            nn_fill(r->root.graph, truth->shape, 1));
    if (r->mode == CAIRN_TRAIN)
        nn_output(r, "valid", nn_reshape(mask, valid->shape));
}

static void record(cairn_recording *r, const void *config) {
    nn_scope m = r->root;
    m.conv_init = NN_INIT_XAVIER;
    predictions flows = forward(m, config, frame(r, "image1"), frame(r, "image2"));
    for (int i = 0; i < flows.count; i++)
        flows.at[i] = nn_crop(flows.at[i], margins_for(r));
    nn_output(r, "flow", flows.at[flows.count - 1]);
    if (r->mode != CAIRN_PREDICT)
        record_loss(r, config, &flows);
}

static const cairn_option options[] = {
    CAIRN_INT(neuflow_config, train_iters_s16, 4, 1, MAX_ITERS, "refinements at 1/16 per training pair"),
    CAIRN_INT(neuflow_config, train_iters_s8, 7, 1, MAX_ITERS, "refinements at 1/8 per training pair"),
    CAIRN_INT(neuflow_config, iters_s16, 1, 1, MAX_ITERS, "refinements at 1/16 per evaluated pair"),
    CAIRN_INT(neuflow_config, iters_s8, 8, 1, MAX_ITERS, "refinements at 1/8 per evaluated pair"),
    CAIRN_FLOAT(neuflow_config, max_flow, 400, 1, 1e9, "the loss leaves out true flow of this many pixels or more"),
    CAIRN_FLOAT(neuflow_config, gamma, 0.9, 0, 1, "in the loss, a prediction weighs this much of the next"),
    CAIRN_INT(neuflow_config, feature_dim_s16, 128, 2, MAX_WIDTH, "channels of the matching features at 1/16"),
    CAIRN_INT(neuflow_config, feature_dim_s8, 128, 1, MAX_WIDTH, "channels of the matching features at 1/8"),
    CAIRN_INT(neuflow_config, feature_dim_s1, 128, 1, MAX_WIDTH, "channels of the features that guide upsampling"),
    CAIRN_INT(neuflow_config, context_dim_s16, 64, 1, MAX_WIDTH, "channels of the context at 1/16"),
    CAIRN_INT(neuflow_config, context_dim_s8, 64, 1, MAX_WIDTH, "channels of the context at 1/8"),
    CAIRN_INT(neuflow_config, iter_context_dim_s16, 64, 1, MAX_WIDTH, "channels of the recurrent state at 1/16"),
    CAIRN_INT(neuflow_config, iter_context_dim_s8, 64, 1, MAX_WIDTH, "channels of the recurrent state at 1/8"),
    {0},
};

const cairn_model cairn_model_neuflow = {
    .component = {.name = "neuflow",
                  .summary =
                      "Optical flow by global matching and recurrent refinement (NeuFlow v2; Zhang et al., 2024)",
                  .options = options,
                  .config_size = sizeof(neuflow_config)},
    .task = &cairn_task_flow,
    .record = record,
    /* With fewer pixels or the usual rate, rounding in bf16 would set two sound devices apart. */
    .miniature = (const char *const[]){"model.train_iters_s16=1", "model.train_iters_s8=1", "model.feature_dim_s16=16",
                                       "model.feature_dim_s8=16", "model.feature_dim_s1=16", "model.context_dim_s16=8",
                                       "model.context_dim_s8=8", "dataset.crop=[64,64]", "dataset.max_motion=64",
                                       "optimizer.lr=1e-6", "dataloader.batch_size=2", NULL},
};
