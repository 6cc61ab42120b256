/* The front end of every matching dataset: from two images to a sample's keypoints and descriptors. */
#pragma once

#include "datasets/dataset.h"
#include "datasets/matching/keypoints.h"
#include "datasets/matching/superpoint.h"
#include "tasks/matching/matching.h"

typedef enum { CAIRN_SIFT, CAIRN_SUPERPOINT } cairn_feature_kind;

extern const char *const cairn_feature_names[];

/* The first member of such a dataset's config. */
typedef struct {
    cairn_feature_kind features;
    int max_keypoints;
    const char *weights;
    int nms_radius, remove_borders;
    double keypoint_threshold;
} cairn_features_config;

#define CAIRN_FEATURE_OPTIONS(keypoints)                                                                               \
    CAIRN_ENUM(cairn_features_config, features, CAIRN_SIFT, cairn_feature_names,                                       \
               "what finds and describes keypoints"),                                                                  \
        CAIRN_INT(cairn_features_config, max_keypoints, keypoints, 2, 16384,                                           \
                  "how many of an image's strongest are kept"),                                                        \
        CAIRN_OPTIONAL_STRING(cairn_features_config, weights, "SuperPoint's .pth or .safetensors file"),               \
        CAIRN_INT(cairn_features_config, nms_radius, 4, 0, 64, "pixels within which SuperPoint keeps one keypoint"),   \
        CAIRN_FLOAT(cairn_features_config, keypoint_threshold, 0.005, 0, 1,                                            \
                    "the score that SuperPoint's must exceed"),                                                        \
        CAIRN_INT(cairn_features_config, remove_borders, 4, 0, 1024,                                                   \
                  "pixels at the edges where SuperPoint keeps none")

/* A dataset's `check`, `train_shapes` and `inherited`. */
bool cairn_features_check(const void *config, cairn_error *error);
cairn_fields cairn_features_shapes(const void *config);
extern const char *const cairn_features_inherited[];

/* The start of such a dataset's source. */
typedef struct {
    cairn_source source;
    const cairn_features_config *config;
    cairn_superpoint *superpoint;
    cairn_split split;
    bool shown; /* whether its samples may be scored or drawn, and not only trained on */
} cairn_feature_source;

/* Loads the weights, if there are any. Call it last, since the source must then be closed. */
cairn_source *cairn_features_open(cairn_feature_source *self, const cairn_dataset_request *request, cairn_arena *arena,
                                  cairn_error *error);

/* "up to 1024 SIFT keypoints an image" */
const char *cairn_features_text(const cairn_features_config *config, cairn_arena *arena);

typedef struct {
    cairn_grey image;
    cairn_keypoints keypoints;
} cairn_view;

/* Finds the keypoints of the view's image. Several threads may call it at once. */
bool cairn_features_find(const cairn_feature_source *self, cairn_view *view, cairn_arena *arena, cairn_error *error);

/* Makes the sample, with its true matches if there is a homography. A training sample is padded to max_keypoints, and
 * any other less. One that is shown has the images and the homography. One to predict on has no truth without that. */
bool cairn_features_sample(const cairn_feature_source *self, const cairn_view views[2], const cairn_mat3 *homography,
                           cairn_arena *arena, cairn_fields *sample, cairn_error *error);
