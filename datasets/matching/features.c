#include "datasets/matching/features.h"

#include "datasets/matching/sift.h"

#include <string.h>
#include <sys/param.h>

/* Outside training, keypoints are padded to a multiple of this, so that few shapes need a plan. */
enum { PADDING = 128 };

const char *const cairn_feature_names[] = {"sift", "superpoint", NULL};

/* The number of keypoints is left to each benchmark. */
const char *const cairn_features_inherited[] = {"features",           "weights",        "nms_radius",
                                                "keypoint_threshold", "remove_borders", NULL};

static int descriptor_dim(const cairn_features_config *config) {
    return config->features == CAIRN_SIFT ? CAIRN_SIFT_DIM : CAIRN_SUPERPOINT_DIM;
}

bool cairn_features_check(const void *config, cairn_error *error) {
    const cairn_features_config *c = config;
    if (c->features == CAIRN_SUPERPOINT && !c->weights)
        return cairn_refuse(error, "dataset.features is superpoint, whose weights do not come with Cairn\n"
                                   "  set dataset.weights to a file such as superpoint_v1.pth");
    return c->features == CAIRN_SUPERPOINT || !c->weights ||
           cairn_refuse(error, "dataset.weights is set, but dataset.features is sift\n"
                               "  add dataset.features=superpoint");
}

cairn_fields cairn_features_shapes(const void *config) {
    return cairn_matching_shapes(((const cairn_features_config *)config)->max_keypoints, descriptor_dim(config));
}

static void close_source(cairn_source *source) {
    cairn_superpoint_free(((cairn_feature_source *)source)->superpoint);
}

cairn_source *cairn_features_open(cairn_feature_source *self, const cairn_dataset_request *request, cairn_arena *arena,
                                  cairn_error *error) {
    const cairn_features_config *config = self->config = request->config;
    self->split = request->split;
    self->shown = request->split != CAIRN_SPLIT_TRAIN || request->survey;
    if (config->features == CAIRN_SIFT)
        return &self->source;
    self->superpoint = cairn_superpoint_load(config->weights, arena, error);
    self->source.close = close_source;
    CAIRN_PUSH(arena, &self->source.files, config->weights);
    return self->superpoint ? &self->source : NULL;
}

const char *cairn_features_text(const cairn_features_config *config, cairn_arena *arena) {
    return cairn_arena_printf(arena, "up to %d %s keypoints an image", config->max_keypoints,
                              config->features == CAIRN_SIFT ? "SIFT" : "SuperPoint");
}

bool cairn_features_find(const cairn_feature_source *self, cairn_view *view, cairn_arena *arena, cairn_error *error) {
    const cairn_features_config *c = self->config;
    if (c->features == CAIRN_SIFT)
        return cairn_sift_find(&view->image, c->max_keypoints, arena, &view->keypoints, error);
    cairn_superpoint_maps maps;
    if (!cairn_superpoint_run(self->superpoint, &view->image, arena, &maps, error))
        return false;
    cairn_superpoint_options options = {c->max_keypoints, c->nms_radius, c->remove_borders,
                                        (float)c->keypoint_threshold};
    view->keypoints = cairn_superpoint_pick(&maps, options, arena);
    return true;
}

static void fill_side(const cairn_view *view, const cairn_matching_side *side, int64_t dim) {
    for (int64_t i = 0; i < view->keypoints.count; i++) {
        const cairn_keypoint *point = &view->keypoints.at[i];
        side->keypoints[2 * i] = point->x;
        side->keypoints[2 * i + 1] = point->y;
        side->scores[i] = point->score;
        memcpy(side->descriptors + i * dim, point->descriptor, (size_t)dim * sizeof(float));
    }
}

static void fill_numbers(const cairn_view *view, const cairn_array *size, const cairn_array *count) {
    memcpy(size->data, (int32_t[]){view->image.width, view->image.height}, cairn_array_bytes(size));
    *(int32_t *)count->data = view->keypoints.count;
}

static bool add_image(const cairn_grey *image, const char *name, cairn_arena *arena, cairn_fields *sample,
                      cairn_error *error) {
    void *pixels = cairn_fields_add(sample, arena, name, CAIRN_U8, CAIRN_SHAPE(image->height, image->width), error);
    return pixels && memcpy(pixels, image->pixels, cairn_grey_bytes(image));
}

bool cairn_features_sample(const cairn_feature_source *self, const cairn_view views[2], const cairn_mat3 *homography,
                           cairn_arena *arena, cairn_fields *sample, cairn_error *error) {
    bool training = self->split == CAIRN_SPLIT_TRAIN;
    int limit = self->config->max_keypoints, most = MAX(MAX(views[0].keypoints.count, views[1].keypoints.count), 1);
    *sample =
        cairn_matching_shapes(training ? limit : MIN(limit, roundup(most, PADDING)), descriptor_dim(self->config));
    if (!cairn_fields_allocate(sample, arena, error))
        return false;
    fill_numbers(&views[0], cairn_fields_find(sample, "size0"), cairn_fields_find(sample, "count0"));
    fill_numbers(&views[1], cairn_fields_find(sample, "size1"), cairn_fields_find(sample, "count1"));
    cairn_matching pair = cairn_matching_view(sample, NULL);
    for (int i = 0; i < 2; i++)
        fill_side(&views[i], &pair.side[i], pair.descriptor_dim);
    if (homography) {
        float *stored = CAIRN_NEW(arena, float, 9);
        cairn_mat3_store(*homography, stored, 3);
        pair.homography = stored;
        if (self->shown)
            sample->at[sample->count++] = (cairn_array){"homography", CAIRN_F32, CAIRN_SHAPE(3, 3), stored};
    }
    cairn_matching_find_truth(&pair);
    if (!homography && self->split == CAIRN_SPLIT_PREDICT)
        sample->count -= 2; /* the matches, which come last */
    return !self->shown || (add_image(&views[0].image, "image0", arena, sample, error) &&
                            add_image(&views[1].image, "image1", arena, sample, error));
}
