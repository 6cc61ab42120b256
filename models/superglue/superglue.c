#include "models/superglue/superglue.h"

#include "models/recording.h"
#include "tasks/matching/matching.h"

#include <inttypes.h>
#include <math.h>
#include <strings.h>

enum { MAX_WIDTH = 4096 };

static superglue_keypoints read_keypoints(cairn_recording *r, int image) {
    cairn_arena *arena = &r->root.graph->arena;
    return (superglue_keypoints){
        .positions = nn_input(r, cairn_arena_printf(arena, "keypoints%d", image)),
        .scores = nn_input(r, cairn_arena_printf(arena, "scores%d", image)),
        .descriptors = nn_input(r, cairn_arena_printf(arena, "descriptors%d", image)),
        .size = nn_input(r, cairn_arena_printf(arena, "size%d", image)),
        .count = nn_input(r, cairn_arena_printf(arena, "count%d", image)),
    };
}

/* The mean over the pairs of each one's mean negative log-likelihood. A pair with no term does not count. */
static void record_loss(cairn_recording *r, nn_tensor *log_assignment, nn_tensor *const counts[2]) {
    nn_tensor *truth = nn_true_assignment((nn_tensor *[]){nn_input(r, "matches0"), nn_input(r, "matches1")}, counts);
    nn_tensor *sums = nn_axis_dot(log_assignment, truth, NN_BATCH), *terms = nn_axis_dot(truth, NULL, NN_BATCH);
    nn_tensor *means = nn_divide(sums, nn_clamp(terms, 1, INFINITY));
    nn_loss(r, nn_scale(nn_sum(means), -1), nn_clamp(terms, 0, 1));
}

static void record(cairn_recording *r, const void *options) {
    const superglue_config *config = options;
    const superglue_keypoints images[] = {read_keypoints(r, 0), read_keypoints(r, 1)};
    nn_tensor *counts[] = {images[0].count, images[1].count};
    nn_tensor *dustbin = nn_scalar(r->root, "bin_score", 1);
    nn_tensor *similarity = superglue_similarity(r->root, config, images);
    nn_tensor *log_assignment = nn_log_sinkhorn(similarity, dustbin, counts, config->sinkhorn_iterations);
    if (r->mode != CAIRN_PREDICT)
        record_loss(r, log_assignment, counts);

    nn_output(r, "log_assignment", log_assignment);
    for (int image = 0; image < 2; image++) {
        nn_matches matches = nn_mutual_matches(log_assignment, counts, image, (float)config->match_threshold);
        nn_output(r, image ? "matches1" : "matches0", nn_cast(matches.partners, CAIRN_I32));
        nn_output(r, image ? "matching_scores1" : "matching_scores0", matches.scores);
    }
}

static cairn_fields example(const void *options) {
    return cairn_batch_shapes(cairn_matching_shapes(2, ((const superglue_config *)options)->descriptor_dim), 1);
}

static bool check_batch(const void *options, const cairn_fields *batch, cairn_error *error) {
    int wanted = ((const superglue_config *)options)->descriptor_dim;
    int64_t width = cairn_fields_find(batch, "descriptors0")->shape.dim[2];
    return width == wanted ||
           cairn_refuse(error,
                        "model.descriptor_dim is %d, but the data's descriptors have %" PRId64 " values\n"
                        "  set model.descriptor_dim=%" PRId64
                        ", or choose other features: SIFT's have 128, SuperPoint's 256",
                        wanted, width, width);
}

static bool check_options(const void *options, cairn_error *error) {
    const superglue_config *config = options;
    for (int i = 0; i < config->GNN_layers.count; i++) {
        const char *kind = config->GNN_layers.at[i];
        if (strcasecmp(kind, "self") && strcasecmp(kind, "cross"))
            return cairn_refuse(error, "model.GNN_layers holds %.200s, but each layer must be self or cross", kind);
    }
    return config->descriptor_dim % SUPERGLUE_HEADS == 0 ||
           cairn_refuse(error, "model.descriptor_dim is %d, but must be a multiple of the %d attention heads",
                        config->descriptor_dim, SUPERGLUE_HEADS);
}

static const char *const norm_names[] = {
    [SUPERGLUE_INSTANCE_NORM] = "instance", [SUPERGLUE_BATCH_NORM] = "batch", NULL};

#define THREE_ROUNDS "self", "cross", "self", "cross", "self", "cross"

static const cairn_option options[] = {
    CAIRN_INT(superglue_config, descriptor_dim, 128, SUPERGLUE_HEADS, MAX_WIDTH,
              "values in a descriptor, and the network's width: 128 for SIFT, 256 for SuperPoint"),
    CAIRN_INT_LIST_OF(superglue_config, keypoint_encoder, (32, 64, 128), 1, MAX_WIDTH,
                      "widths of the keypoint encoder's hidden layers"),
    CAIRN_STRING_LIST_OF(superglue_config, GNN_layers, (THREE_ROUNDS, THREE_ROUNDS, THREE_ROUNDS),
                         "for each layer, where a keypoint attends: self (its own image) or cross (the other)"),
    CAIRN_ENUM(superglue_config, norm, SUPERGLUE_INSTANCE_NORM, norm_names,
               "over one image's keypoints, or over the batch's as in the official weights"),
    CAIRN_INT(superglue_config, sinkhorn_iterations, 20, 1, 10000, "iterations of the optimal transport"),
    CAIRN_FLOAT(superglue_config, match_threshold, 0.2, 0, 1, "the probability that a match must exceed"),
    {0},
};

const cairn_model cairn_model_superglue = {
    .component = {.name = "superglue",
                  .summary = "Keypoint matching by attention and optimal transport (Sarlin et al., 2020)",
                  .options = options,
                  .config_size = sizeof(superglue_config),
                  .check = check_options},
    .task = &cairn_task_matching,
    .record = record,
    .example = example,
    .check_batch = check_batch,
    .miniature = (const char *const[]){"model.GNN_layers=[self,cross]", "model.sinkhorn_iterations=3",
                                       "dataset.max_keypoints=24", "dataloader.batch_size=2", NULL},
};
