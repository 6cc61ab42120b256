#include "models/odtformer/odtformer.h"

#include "models/recording.h"

enum { FIRST_WIDTH = 64 };

/* The first level keeps the queries' grid, and each later one doubles it. */
static nn_tensor *refine(nn_scope m, nn_tensor *x, int level) {
    int64_t width = FIRST_WIDTH >> level;
    nn_conv3d_opts grow = {width, .kernel = 2, .pad = 1},
                   doubling = {width, .kernel = 6, .pad = 1, .transposed_stride = 2};
    x = nn_relu(nn_norm(m, "1", nn_conv3d(m, "0", x, level ? doubling : grow), NN_BATCH_NORM));
    x = nn_conv3d(m, "3", x, (nn_conv3d_opts){width, .kernel = level ? 3 : 2});
    return nn_relu(nn_norm(m, "4", x, NN_BATCH_NORM));
}

static void decode_voxels(nn_scope m, nn_tensor *queries, nn_tensor *occupancy[CAIRN_VOXEL_LEVELS]) {
    int64_t batch = nn_dim(queries, NN_BATCH);
    nn_tensor *x = nn_reshape(queries, CAIRN_SHAPE(batch, ODT_X, ODT_Y, ODT_Z, nn_dim(queries, -1)));
    for (int level = 0; level < CAIRN_VOXEL_LEVELS; level++) {
        x = refine(nn_child(m, "deconv%d", level + 2), x, level);
        nn_tensor *logits = nn_conv3d(nn_child(m, "deconv%d_out", level + 2), "0", x, (nn_conv3d_opts){1, .kernel = 1});
        occupancy[level] =
            nn_sigmoid(nn_reshape(nn_float(logits), CAIRN_SHAPE(batch, nn_dim(x, 1), nn_dim(x, 2), nn_dim(x, 3))));
        /* Nothing reads it, but the published weights have it. */
        nn_linear(m, nn_child(m, "head.%d", level).path, queries, (nn_linear_opts){.out = 1, .no_bias = true});
    }
}

/* 1 - IoU, of sums over the whole batch: this micro-batch and, in training, those of the other ranks. */
static nn_tensor *iou_loss(nn_tensor *p, nn_tensor *truth) {
    nn_tensor *shared = nn_dot(p, truth), *either = nn_sub(nn_add(nn_sum(p), nn_sum(truth)), shared);
    nn_tensor *sums =
        nn_sum_over_ranks(nn_cat(0, nn_reshape(shared, CAIRN_SHAPE(1)), nn_reshape(either, CAIRN_SHAPE(1))));
    sums = nn_scale_shift(sums, 1, 1);
    return nn_scale_shift(nn_sum(nn_divide(nn_chunk(sums, 0, 0, 2), nn_chunk(sums, 0, 1, 2))), -1, 1);
}

static nn_tensor *bce_loss(nn_tensor *p, nn_tensor *truth) {
    return nn_scale(nn_sum(nn_binary_cross_entropy(p, truth)), 1 / (float)nn_count(p));
}

/* Each sample is a term with the loss of its batch. */
static void record_loss(cairn_recording *r, const odt_config *config, nn_tensor *const occupancy[CAIRN_VOXEL_LEVELS]) {
    int64_t batch = nn_dim(occupancy[0], NN_BATCH);
    nn_tensor *sum = NULL;
    for (int level = 0; level < CAIRN_VOXEL_LEVELS; level++) {
        nn_tensor *truth = nn_input(r, cairn_voxel_grid_names[level]);
        nn_tensor *loss = (config->loss == ODT_IOU_LOSS ? iou_loss : bce_loss)(occupancy[level], truth);
        loss = nn_scale(loss, (float)(config->loss_weights.at[level] * (double)batch));
        sum = sum ? nn_add(sum, loss) : loss;
    }
    nn_loss(r, sum, nn_fill(r->root.graph, CAIRN_SHAPE(batch), 1));
}

static void record(cairn_recording *r, const void *options) {
    const odt_config *config = options;
    const odt_view views[ODT_VIEWS] = {{nn_input(r, "left"), nn_input(r, "cam_101"), nn_input(r, "T_world_cam_101")},
                                       {nn_input(r, "right"), nn_input(r, "cam_103"), nn_input(r, "T_world_cam_103")}};
    odt_tokens tokens = odt_tokenise(r->root, config, views);
    nn_tensor *occupancy[CAIRN_VOXEL_LEVELS];
    decode_voxels(r->root, odt_decode_queries(r->root, config, views, &tokens), occupancy);
    if (r->mode != CAIRN_PREDICT)
        record_loss(r, config, occupancy);
    for (int level = 0; level < CAIRN_VOXEL_LEVELS; level++)
        nn_output(r, cairn_occupancy_names[level], occupancy[level]);
}

const cairn_model cairn_model_odtformer = {
    .component = {.name = "odtformer",
                  .summary = "Voxel occupancy from a stereo pair by deformable attention (Ding et al., 2024)",
                  .options = odt_options,
                  .config_size = sizeof(odt_config),
                  .check = odt_check_options},
    .task = &cairn_task_occupancy,
    .record = record,
    .check_batch = odt_check_region,
    /* Batch norms over a few pixels make the fresh body's gradient so sensitive that two sound devices would differ. */
    .miniature =
        (const char *const[]){"model.backbone.feat_dim=16", "model.num_decoder_layers=[1]",
                              "model.decoder_layer.num_heads=2", "model.decoder_layer.num_points=2",
                              "trainer.freeze=[backbone.body.*]", "optimizer.lr=1e-6", "dataloader.batch_size=1", NULL},
};
