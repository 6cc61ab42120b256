/* What the occupancy datasets on disk share. Each says where its files lie and how to read its cameras and its depth.
 * voxel_set.c lists the pairs, and voxel_pair.c makes a sample of one. */
#pragma once

#include "datasets/listing.h"
#include "datasets/occupancy/labels.h"

/* A pair's files. */
enum { CAIRN_VOXEL_LEFT, CAIRN_VOXEL_RIGHT, CAIRN_VOXEL_CALIBRATION, CAIRN_VOXEL_TRUTH };

typedef struct {
    const char *label;
    const int *window; /* the height and width that are kept of an image */
    double ground;     /* the highest y that filter_ground keeps */
    bool has_test_folders;
    /* Adds the pairs in the published folders, by subsets of three patterns: left, right and truth. `test` asks for the
     * test folders. */
    bool (*scan)(cairn_listing *listing, bool test, cairn_error *error);
    /* Of a pair that was so found. */
    const char *(*calibration_of)(const char *root, const cairn_listed *pair, cairn_arena *arena);
    /* Optional: whether such a pair is in the published validation set. */
    bool (*is_held_out)(const cairn_listed *pair);
    bool (*read_cameras)(const char *const *files, cairn_arena *arena, cairn_cameras *cameras, cairn_error *error);
    bool (*read_depth)(const char *path, const cairn_cameras *cameras, cairn_arena *arena, cairn_depth_map *map,
                       cairn_error *error);
} cairn_voxel_set;

typedef struct {
    cairn_listing_config files;
    const char *train_list, *test_list;
    cairn_ints resize_shape, occupied_gates;
    cairn_floats roi_scale, depth_range;
    bool filter_ground, color_jitter;
    const cairn_voxel_set *set; /* no option: it is set when the dataset is opened */
} cairn_voxel_config;

/* All rows but the root's. `left` is the region's lowest x. */
#define CAIRN_VOXEL_OPTIONS(left, gates)                                                                               \
    CAIRN_OPTIONAL_STRING(cairn_voxel_config, train_list,                                                              \
                          "a list of training pairs, as in ODTFormer's filenames/; null scans the root"),              \
        CAIRN_OPTIONAL_STRING(cairn_voxel_config, test_list, "the same for validation"),                               \
        CAIRN_RESIZE_SHAPE_OPTION(cairn_voxel_config), CAIRN_ROI_OPTION(cairn_voxel_config, left),                     \
        CAIRN_INTS(cairn_voxel_config, occupied_gates, gates, 1, 1e9,                                                  \
                   "points that it takes to occupy a voxel, coarse to fine"),                                          \
        CAIRN_BOOL(cairn_voxel_config, filter_ground, true, "leave out the points at the height of the road"),         \
        CAIRN_BOOL(cairn_voxel_config, color_jitter, true,                                                             \
                   "in training, vary each image's brightness, contrast and saturation by 0.4"),                       \
        CAIRN_FLOATS(cairn_voxel_config, depth_range, (0.5, 1), 0.1, 1,                                                \
                     "shares of the region's depth that the near scores and the others cover"),                        \
        CAIRN_VAL_FRACTION_OPTION, CAIRN_VAL_PAIRS_OPTION(0), CAIRN_SKIP_UNPAIRED_OPTION

#define CAIRN_VOXEL_DATASET(dataset_name, text, table, opener)                                                         \
    {                                                                                                                  \
        .component = {.name = (dataset_name),                                                                          \
                      .summary = (text),                                                                               \
                      .options = (table),                                                                              \
                      .config_size = sizeof(cairn_voxel_config),                                                       \
                      .check = cairn_voxel_check},                                                                     \
        .task = &cairn_task_occupancy, .open_sets = (opener), .train_shapes = cairn_voxel_train_shapes                 \
    }

extern const cairn_voxel_set cairn_kitti_voxel_set;

bool cairn_voxel_check(const void *untyped, cairn_error *error);
cairn_fields cairn_voxel_train_shapes(const void *untyped);
bool cairn_voxel_set_open(const cairn_voxel_set *set, const cairn_dataset_request *request, cairn_arena *arena,
                          cairn_source_list *sets, cairn_error *error);

/* A listing's `read` and `read_augmented`. */
bool cairn_voxel_read(const void *config, const char *const *files, cairn_arena *arena, cairn_fields *sample,
                      cairn_error *error);
bool cairn_voxel_read_augmented(const void *config, const char *const *files, cairn_random random, cairn_arena *arena,
                                cairn_fields *sample, cairn_error *error);

/* For `read_cameras`, from a file of KITTI's form. */
bool cairn_voxel_read_cameras(const char *path, const cairn_camera_keys *keys, cairn_arena *arena,
                              cairn_cameras *cameras, cairn_error *error);

/* For `read_depth`: each positive disparity d becomes product / (d + offset), and any other value unknown. */
void cairn_disparity_to_depth(cairn_array *values, double product, double offset);
