/* Pairs of a picture and a random perspective warp of it. */
#pragma once

#include "datasets/matching/features.h"

/* The first member of such a dataset's config. */
typedef struct {
    cairn_features_config front_end;
    cairn_ints crop;
    double corner_shift;
    int val_samples;
} cairn_warped_config;

#define CAIRN_WARPED_OPTIONS(size, shift, pairs)                                                                       \
    CAIRN_INTS(cairn_warped_config, crop, size, 32, CAIRN_MAX_MATCHING_SIDE, "height and width of both images"),       \
        CAIRN_FLOAT(cairn_warped_config, corner_shift, shift, 0, 1,                                                    \
                    "how far a corner may move along each axis, as a share of the longer side"),                       \
        CAIRN_INT(cairn_warped_config, val_samples, pairs, 1, 1e9, "pairs to validate on, the same in every run")

/* The start of such a dataset's source. */
typedef struct cairn_warped_source cairn_warped_source;
struct cairn_warped_source {
    cairn_feature_source features;
    int64_t pictures;   /* that the split has */
    const char *origin; /* of those, for a message */
    /* Fills `into`, which has the size of the crop. Several threads may call it at once. */
    bool (*paint)(const cairn_warped_source *self, int64_t picture, cairn_random random, const cairn_grey *into,
                  cairn_error *error);
};

/* Set `pictures`, `origin`, `paint` and the notice first. Training has a sample for each picture, warped anew each
 * time; validation takes the pictures in turn. */
cairn_source *cairn_warped_open(cairn_warped_source *self, const cairn_dataset_request *request, cairn_arena *arena,
                                cairn_error *error);

/* Moves each corner by a whole number of pixels, from -limit to limit - 1. The image never folds over. */
cairn_mat3 cairn_draw_homography(int width, int height, int limit, cairn_random *random);
