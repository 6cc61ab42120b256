/* A stereo model for Cairn: a few convolutions from both views to the disparity. */
#include <cairn.h>

typedef struct {
    int width, depth;
} model_config;

static const cairn_option options[] = {
    CAIRN_INT(model_config, width, 32, 1, 1024, "channels of each layer"),
    CAIRN_INT(model_config, depth, 3, 1, 64, "number of layers"),
    {0},
};

/* Each nn_ call only adds to a graph. Cairn derives the gradients, and runs the graph on the CPU or a GPU. */
static void record(cairn_recording *recording, const void *config) {
    const model_config *model = config;
    nn_scope m = nn_root(recording);
    nn_tensor *x = nn_cat(NN_CHANNELS, nn_input(recording, "left"), nn_input(recording, "right"));
    x = nn_scale_shift(x, 2.0F / 255, -1);
    nn_conv_opts layer = {.out = model->width, .kernel = 3, .pad = 1};
    for (int i = 0; i < model->depth; i++)
        x = nn_relu(nn_conv2d(nn_child(m, "layers.%d", i), "conv", x, layer));
    x = nn_conv2d(m, "head", x, (nn_conv_opts){.out = 1, .kernel = 1});

    nn_tensor *disparity = nn_reshape(x, CAIRN_SHAPE(nn_dim(x, NN_BATCH), nn_dim(x, NN_ROWS), nn_dim(x, NN_COLUMNS)));
    nn_output(recording, "disparity", disparity);
    if (nn_mode(recording) == CAIRN_PREDICT)
        return;
    nn_tensor *valid = nn_input(recording, "valid");
    nn_tensor *errors = nn_abs(nn_sub(disparity, nn_input(recording, "disparity")));
    nn_loss(recording, nn_dot(errors, valid), valid);
}

static const cairn_model model = {
    .component = {.name = "@NAME@",
                  .summary = "Stereo disparity by a few convolutions",
                  .options = options,
                  .config_size = sizeof(model_config)},
    .task = &cairn_task_stereo, /* with none, the fields are the dataset's, and nn_score gives the scores */
    .dataset = "synthetic_stereo",
    .record = record,
};

CAIRN_PLUGIN(.models = {&model});
