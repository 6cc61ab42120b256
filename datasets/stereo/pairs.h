/* What the stereo datasets on disk share. A pair's files are the left image, the right image, the ground truth and
 * perhaps a mask. Each dataset lists them and says how to read its kind of ground truth. */
#pragma once

#include "datasets/dense.h"
#include "datasets/listing.h"
#include "datasets/stereo/truth.h"
#include "tasks/stereo/stereo.h"

/* Such a dataset's config, or its first member. A dataset takes the rows that it has a use for. */
typedef struct {
    cairn_listing_config files;
    cairn_dense_mask mask;
    double max_disparity;
} cairn_stereo_config;

/* The rows that all have. */
#define CAIRN_STEREO_OPTIONS(crop, sparse, val_pairs)                                                                  \
    CAIRN_STEREO_AUGMENT_OPTIONS(crop, sparse), CAIRN_VAL_FRACTION_OPTION, CAIRN_VAL_PAIRS_OPTION(val_pairs),          \
        CAIRN_SKIP_UNPAIRED_OPTION
#define CAIRN_STEREO_MASK_OPTION(value) CAIRN_MASK_OPTION(cairn_stereo_config, value)
#define CAIRN_MAX_DISPARITY_OPTION                                                                                     \
    CAIRN_FLOAT(cairn_stereo_config, max_disparity, 512, 0, 1e6,                                                       \
                "training ignores disparities from this size on, after scaling; 0 is no limit")

/* The descriptor of such a dataset. */
#define CAIRN_STEREO_DATASET(dataset_name, text, table, config_type, opener)                                           \
    {                                                                                                                  \
        .component = {.name = (dataset_name),                                                                          \
                      .summary = (text),                                                                               \
                      .options = (table),                                                                              \
                      .config_size = sizeof(config_type),                                                              \
                      .check = cairn_augment_check},                                                                   \
        .task = &cairn_task_stereo, .open_sets = (opener), .train_shapes = cairn_stereo_train_shapes                   \
    }

cairn_fields cairn_stereo_train_shapes(const void *config);

/* A listing that still needs its `read`. Its protocol averages over pixels, and names the config's mask. */
cairn_listing cairn_stereo_listing(const cairn_dataset_request *request, const char *label, const char *headline,
                                   cairn_arena *arena);

/* Reads the ground truth, if the pair has any, for cairn_dense_assemble. */
bool cairn_stereo_read_pair(const char *const *files, cairn_truth_reader *read_disparity, uint8_t visible,
                            cairn_arena *arena, cairn_fields *sample, cairn_error *error);

/* The `read` of a listing with PFM truth and Middlebury's masks. */
bool cairn_stereo_read_pfm_pair(const void *config, const char *const *files, cairn_arena *arena, cairn_fields *sample,
                                cairn_error *error);
