/* Pairs of image files, with what is known of their geometry. */
#pragma once

#include "datasets/matching/features.h"
#include "tasks/geometry/pose.h"

/* Its geometry is in the files' own pixels. */
typedef struct {
    const char *name, *files[2];
    enum { CAIRN_NO_GEOMETRY, CAIRN_WITH_HOMOGRAPHY, CAIRN_WITH_POSE } geometry;
    cairn_mat3 homography, intrinsics[2];
    cairn_pose pose;
    int turns[2]; /* quarter turns to give each image, counter-clockwise */
} cairn_file_pair;

typedef CAIRN_LIST(cairn_file_pair) cairn_file_pairs;

/* The config of a dataset of such pairs, or its first member. */
typedef struct {
    cairn_features_config front_end;
    const char *root;
    cairn_ints resize;
} cairn_file_pairs_config;

/* Each image is resized and then turned, and the geometry follows. `what` starts the notice. */
cairn_source *cairn_file_pairs_open(cairn_file_pairs pairs, const cairn_dataset_request *request, const char *what,
                                    cairn_arena *arena, cairn_error *error);

/* Names a pair after its files, behind its number unless that is negative. */
const char *cairn_file_pair_name(const cairn_file_pair *pair, int number, cairn_arena *arena);

/* The `open_inputs` of every matching dataset. */
cairn_source *cairn_file_pairs_open_inputs(const cairn_dataset_request *request, const void *options, cairn_names paths,
                                           cairn_arena *arena, cairn_error *error);
