/* Metric3D v2 as the context: the states of its own GRUs start the stereo network's, through trained layers. */
#include "models/backbones/metric3d.h"
#include "models/raftstereo/raftstereo.h"

enum { DOWNSAMPLING = 2, FOCAL_LENGTH = 1000 };

static nn_tensor *adapt(nn_scope m, nn_tensor *x, int64_t rows, int64_t columns, int64_t width) {
    x = nn_conv_relu(m, "0", nn_resize_half_pixel(x, rows, columns), width, 3);
    return nn_conv_same(m, "4", nn_conv_relu(m, "2", x, width, 3), width, 3);
}

/* The disparity of a baseline of one metre, in coarse pixels. */
static nn_tensor *as_disparity(nn_tensor *depth, int64_t rows, int64_t columns) {
    nn_tensor *disparity = nn_divide(nn_fill(depth->graph, depth->shape, FOCAL_LENGTH), depth);
    return nn_scale(nn_resize_half_pixel(disparity, rows, columns), 1.0F / (1 << DOWNSAMPLING));
}

static raftstereo_state encode(nn_scope m, const raftstereo_config *config, raftstereo_pair images) {
    metric3d_config backbone = {config->encoder, config->crop_size.at[0], config->crop_size.at[1],
                                config->neutral_border, config->metric3d_model_path};
    nn_scope cnet = nn_child(m, "cnet");
    metric3d_maps maps = metric3d(cnet, backbone, images.left);
    int64_t rows = nn_dim(images.left, NN_ROWS) >> DOWNSAMPLING,
            columns = nn_dim(images.left, NN_COLUMNS) >> DOWNSAMPLING;
    raftstereo_state state = {.mono = as_disparity(maps.depth, rows, columns)};
    for (int level = 0; level < RAFTSTEREO_LEVELS; level++) {
        int64_t width = config->hidden_dims.at[RAFTSTEREO_LEVELS - 1 - level];
        state.hidden[level] = adapt(nn_child(cnet, "net_convs.%d", level), maps.states[level], rows, columns, width);
        state.context[level] = nn_gru_context_of(
            adapt(nn_child(cnet, "inp_convs.%d", level), maps.gates[level], rows, columns, 3 * width));
        /* The published model holds these, and does not use them. */
        nn_conv_same(m, cairn_arena_printf(&m.graph->arena, "context_zqr_convs.%d", level), state.hidden[level],
                     3 * width, 3);
        rows = (rows + 1) / 2;
        columns = (columns + 1) / 2;
    }
    return state;
}

static bool check(const void *options, cairn_error *error) {
    const raftstereo_config *config = options;
    const int *frame = config->crop_size.at;
    if (config->n_downsample != DOWNSAMPLING)
        return cairn_refuse(error, "model.n_downsample is %d, but model/context=metric3d needs %d",
                            config->n_downsample, DOWNSAMPLING);
    if (config->encoder == DINOV2_VITB)
        return cairn_refuse(error, "model.encoder is vitb, which Metric3D does not have\n  set model.encoder=vitl");
    return (frame[0] % METRIC3D_SIDE_MULTIPLE == 0 && frame[1] % METRIC3D_SIDE_MULTIPLE == 0) ||
           cairn_refuse(error, "model.crop_size is [%d, %d], but its sides must be multiples of %d", frame[0], frame[1],
                        METRIC3D_SIDE_MULTIPLE);
}

static const cairn_option options[] = {
    CAIRN_ENUM(raftstereo_config, encoder, DINOV2_VITL, dinov2_size_names,
               "the backbone's size: vitl as published, or vits for tests"),
    CAIRN_INTS(raftstereo_config, crop_size, (616, 1064), METRIC3D_SIDE_MULTIPLE, RAFTSTEREO_MAX_BACKBONE_SIDE,
               "height and width of the frame that the left view is fitted into; multiples of 28"),
    CAIRN_BOOL(raftstereo_config, neutral_border, false,
               "the rest of that frame is grey and is cut from the states; as published it is far out of range"),
    CAIRN_OPTIONAL_STRING(raftstereo_config, metric3d_model_path,
                          "the file of the backbone's published weights, unless trainer.loadckpt holds them"),
    {0},
};

const raftstereo_context raftstereo_metric3d_context = {
    .component = {"metric3d", "A frozen Metric3D v2, which also gives the monocular map", .options = options,
                  .check = check},
    .encode = encode,
    .monocular = true,
};
