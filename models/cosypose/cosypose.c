#include "models/cosypose/cosypose.h"

#include "kernels/poses.h"
#include "models/blocks/efficientnet.h"
#include "models/recording.h"
#include "tasks/pose/pose.h"

#include <inttypes.h>
#include <math.h>

enum { CROP_SAMPLES = 4, SMALLEST_RENDER = 32 };

typedef enum { RASTERISER, GIVEN } renderer_kind;
typedef enum { FIXED, FIXED_WITH_NOISE, TRUTH_WITH_NOISE } generator_kind;
typedef enum { AT_ONE_METRE, UPRIGHT } placement_kind;

typedef struct {
    unsigned backbone_str; /* EfficientNet's variant */
    cairn_ints render_size;
    renderer_kind renderer;
    int n_pose_dims, n_iterations, n_points_loss;
    bool loss_disentangled;
    generator_kind TCO_input_generator;
    placement_kind init_method;
    double drop_connect_rate;
} cosypose_config;

static nn_tensor *first_guess(cairn_recording *r, const cosypose_config *config) {
    if (nn_find(&r->inputs, "TCO_input"))
        return nn_input(r, "TCO_input");
    nn_pose_noise noise = {.degrees = 15, .lateral = 0.01F, .depth = 0.05F};
    if (config->TCO_input_generator == TRUTH_WITH_NOISE)
        return nn_disturb_pose(nn_input(r, "TCO"), nn_input(r, "TCO"), noise);
    nn_tensor *placed =
        nn_place_object(nn_input(r, "box"), nn_input(r, "points"), nn_input(r, "K"), config->init_method == UPRIGHT);
    if (config->TCO_input_generator == FIXED || r->mode != CAIRN_TRAIN)
        return placed;
    noise.degrees = 0;
    return nn_disturb_pose(placed, nn_input(r, "TCO"), noise);
}

static nn_tensor *render(cairn_recording *r, const cosypose_config *config, nn_tensor *pose, nn_tensor *camera) {
    return config->renderer == GIVEN
               ? nn_scale(nn_input(r, "render"), 1 / 255.0F)
               : nn_render_objects(&r->inputs, pose, camera, config->render_size.at[0], config->render_size.at[1]);
}

/* The crop of the photograph beside the rendering, as six channels from 0 to 1. */
static nn_tensor *views(cairn_recording *r, const cosypose_config *config, nn_tensor *guess, nn_frame frame) {
    nn_roi_opts bins = {config->render_size.at[0], config->render_size.at[1], CROP_SAMPLES, .scale = 1};
    nn_tensor *boxes = nn_reshape(frame.box, CAIRN_SHAPE(nn_dim(guess, NN_BATCH), 1, 4));
    nn_tensor *crop = nn_scale(nn_roi_align(nn_input(r, "image"), boxes, bins), 1 / 255.0F);
    return nn_cat(NN_CHANNELS, crop, render(r, config, guess, frame.camera));
}

static nn_frame frame_of(cairn_recording *r, const cosypose_config *config, nn_tensor *guess) {
    float height = (float)nn_dim(nn_input(r, "image"), NN_ROWS),
          width = (float)nn_dim(nn_input(r, "image"), NN_COLUMNS);
    nn_frame_opts opts = {fmaxf(height, width) / fminf(height, width), (float)config->render_size.at[0],
                          (float)config->render_size.at[1]};
    return nn_frame_object(guess, nn_input(r, "points"), nn_input(r, "K"), opts);
}

/* In float32 at any precision: 16 bits would round a ratio of depths near 1 by millimetres. */
static nn_tensor *pose_head(nn_scope m, nn_tensor *map, int dims) {
    int64_t width = nn_dim(map, NN_CHANNELS);
    cairn_init init = {CAIRN_INIT_UNIFORM, 1 / sqrt((double)width)};
    nn_tensor *pooled = nn_reshape(nn_spatial_mean(map), CAIRN_SHAPE(nn_dim(map, NN_BATCH), width));
    nn_tensor *weight = nn_weight(m, "weight", CAIRN_SHAPE(dims, width), init);
    return nn_axis_affine(nn_matmul(pooled, weight, (nn_matmul_opts){.transpose_b = true}), NN_CHANNELS,
                          nn_fill(m.graph, CAIRN_SHAPE(dims), 1), nn_weight(m, "bias", CAIRN_SHAPE(dims), init));
}

static nn_tensor *compare(nn_scope m, const cosypose_config *config, nn_tensor *both_views) {
    nn_efficientnet_opts opts = {
        .port = NN_EFFICIENTNET_PYTORCH, (int)config->backbone_str, (float)config->drop_connect_rate};
    nn_efficientnet_maps maps = nn_efficientnet(nn_child(m, "backbone"), both_views, opts);
    return pose_head(nn_child(m, "pose_fc"), maps.at[CAIRN_COUNT(maps.at) - 1], config->n_pose_dims);
}

static void record_loss(cairn_recording *r, const cosypose_config *config, const cosypose_correction *corrections) {
    cosypose_truth truth = {nn_input(r, "TCO"), nn_pick_points(nn_input(r, "points"), config->n_points_loss),
                            nn_input(r, "symmetries")};
    nn_tensor *sum = NULL;
    for (int i = 0; i < config->n_iterations; i++) {
        nn_tensor *term = config->loss_disentangled ? cosypose_disentangled_loss(corrections[i], truth)
                                                    : cosypose_plain_loss(corrections[i], truth);
        sum = sum ? nn_add(sum, term) : term;
    }
    nn_loss(r, nn_scale(sum, 1 / (float)config->n_iterations),
            nn_fill(r->root.graph, CAIRN_SHAPE(nn_dim(truth.pose, NN_BATCH)), 1));
}

static void record(cairn_recording *r, const void *options) {
    const cosypose_config *config = options;
    cosypose_correction *corrections = CAIRN_NEW(&r->root.graph->arena, cosypose_correction, config->n_iterations);
    nn_tensor *start = first_guess(r, config), *pose = start;
    nn_frame frame = {0};
    for (int i = 0; i < config->n_iterations; i++) {
        frame = frame_of(r, config, pose);
        corrections[i] =
            (cosypose_correction){pose, frame.camera, compare(r->root, config, views(r, config, pose, frame))};
        pose = nn_detach(cosypose_corrected(corrections[i]));
    }
    if (r->mode != CAIRN_PREDICT)
        record_loss(r, config, corrections);
    nn_output(r, "TCO_output", pose);
    nn_output(r, "TCO_input", start);
    nn_output(r, "pose", corrections[config->n_iterations - 1].head);
    nn_output(r, "K_crop", frame.camera);
    nn_output(r, "boxes_crop", frame.box);
}

static cairn_fields example(const void *options) {
    const cosypose_config *config = options;
    cairn_fields batch = cairn_task_pose.example();
    batch.at[batch.count++] = (cairn_array){
        "render", CAIRN_U8, CAIRN_SHAPE(1, config->render_size.at[0], config->render_size.at[1], 3), NULL};
    return batch;
}

static bool check_guess(const cosypose_config *config, const cairn_fields *batch, cairn_error *error) {
    const char *source = config->TCO_input_generator == TRUTH_WITH_NOISE ? "TCO" : "box";
    return cairn_fields_find(batch, "TCO_input") || cairn_fields_find(batch, source) ||
           cairn_refuse(
               error,
               "the data has no guess, TCO_input, and no %s from which model.TCO_input_generator would make one\n"
               "  give a refiner poses to start from, and a coarse model boxes",
               source);
}

static bool check_rendering(const cosypose_config *config, const cairn_fields *batch, cairn_error *error) {
    if (config->renderer == RASTERISER)
        return cairn_fields_find(batch, "vertices") ||
               cairn_refuse(error, "the data has no mesh to render\n"
                                   "  give it vertices and faces, or a field `render` and model.renderer=given");
    const cairn_array *given = cairn_fields_find(batch, "render");
    if (!given || !cairn_fields_find(batch, "TCO_input"))
        return cairn_refuse(error, "model.renderer=given needs the fields render and TCO_input\n"
                                   "  to draw the data's meshes, set model.renderer=rasteriser");
    int64_t height = given->shape.dim[NN_ROWS], width = given->shape.dim[NN_COLUMNS];
    return (height == config->render_size.at[0] && width == config->render_size.at[1]) ||
           cairn_refuse(error,
                        "the data's renderings do not have model.render_size\n"
                        "  set model.render_size=[%" PRId64 ",%" PRId64 "]",
                        height, width);
}

static bool check_batch(const void *config, const cairn_fields *batch, cairn_error *error) {
    return check_guess(config, batch, error) && check_rendering(config, batch, error);
}

static bool check_options(const void *options, cairn_error *error) {
    const cosypose_config *config = options;
    if (config->n_pose_dims != COSYPOSE_QUATERNION_DIMS && config->n_pose_dims != COSYPOSE_TWO_AXES_DIMS)
        return cairn_refuse(error, "model.n_pose_dims is %d, but must be 9, for two axes, or 7, for a quaternion",
                            config->n_pose_dims);
    return config->renderer != GIVEN || config->n_iterations == 1 ||
           cairn_refuse(error, "model.renderer=given has a rendering of the first guess only\n"
                               "  set model.n_iterations=1, or model.renderer=rasteriser");
}

static const char *const backbone_names[] = {"efficientnet-b0", "efficientnet-b1", "efficientnet-b2", "efficientnet-b3",
                                             NULL};
static const char *const renderer_names[] = {[RASTERISER] = "rasteriser", [GIVEN] = "given", NULL};
static const char *const generator_names[] = {
    [FIXED] = "fixed", [FIXED_WITH_NOISE] = "fixed+trans_noise", [TRUTH_WITH_NOISE] = "gt+noise", NULL};
static const char *const placement_names[] = {[AT_ONE_METRE] = "v0", [UPRIGHT] = "z-up+auto-depth", NULL};

static const cairn_option options[] = {
    CAIRN_ENUM(cosypose_config, backbone_str, 3, backbone_names, "the network that compares crop and rendering"),
    CAIRN_INTS(cosypose_config, render_size, (240, 320), SMALLEST_RENDER, 4096, "height and width of both"),
    CAIRN_ENUM(cosypose_config, renderer, RASTERISER, renderer_names, "draws the mesh, or reads the field `render`"),
    CAIRN_INT(cosypose_config, n_pose_dims, COSYPOSE_TWO_AXES_DIMS, COSYPOSE_QUATERNION_DIMS, COSYPOSE_TWO_AXES_DIMS,
              "outputs: 9 for a rotation as two axes, 7 for a quaternion"),
    CAIRN_INT(cosypose_config, n_iterations, 1, 1, 32, "corrections, each of the one before"),
    CAIRN_INT(cosypose_config, n_points_loss, 2600, 1, 1000000, "an object's points that the loss draws, at most"),
    CAIRN_BOOL(cosypose_config, loss_disentangled, true,
               "whether the loss judges rotation, shift and depth apart, up to symmetry"),
    CAIRN_ENUM(cosypose_config, TCO_input_generator, FIXED, generator_names,
               "the first guess, unless the data has one: from the box for a coarse model, gt+noise for a refiner"),
    CAIRN_ENUM(cosypose_config, init_method, AT_ONE_METRE, placement_names,
               "a guess from a box: unturned at 1 m, or upright at the depth that fills the box"),
    CAIRN_FLOAT(cosypose_config, drop_connect_rate, 0.2, 0, 1, "how often training skips the last blocks"),
    {0},
};

const cairn_model cairn_model_cosypose = {
    .component = {.name = "cosypose",
                  .summary = "An object's 6D pose, by rendering and comparing (Labbé et al., 2020)",
                  .options = options,
                  .config_size = sizeof(cosypose_config),
                  .check = check_options},
    .task = &cairn_task_pose,
    .record = record,
    .example = example,
    .check_batch = check_batch,
    /* A fresh EfficientNet's gradient, and batch norm over very few values, magnify rounding errors. So do
     * a rotation made from two random axes, and a refiner's loss, whose terms are near enough to zero to change sign.
     */
    .miniature =
        (const char *const[]){"model.backbone_str=efficientnet-b0", "model.render_size=[128,192]",
                              "model.TCO_input_generator=fixed", "model.n_pose_dims=7", "trainer.freeze=[backbone.*]",
                              "optimizer.lr=1e-6", "dataloader.batch_size=4", NULL},
};
