/* What the flow datasets on disk share. A pair's files are its two frames, the flow, and perhaps a mask that is black
 * where the pixel is visible in both. */
#pragma once

#include "datasets/dense.h"
#include "datasets/listing.h"
#include "tasks/flow/flow.h"

/* The renderings of a synthetic set. */
typedef enum { CAIRN_ANY_PASS, CAIRN_CLEAN_PASS, CAIRN_FINAL_PASS } cairn_flow_pass;
extern const char *const cairn_flow_pass_names[];

/* Such a dataset's config, or its first member. A dataset takes the rows that it has a use for. */
typedef struct {
    cairn_listing_config files;
    cairn_dense_mask mask;
    cairn_flow_pass passes;
} cairn_flow_config;

/* The rows of a dataset that has no validation pairs of its own. */
#define CAIRN_FLOW_OPTIONS(crop, scale, sparse)                                                                        \
    CAIRN_FLOW_AUGMENT_OPTIONS(crop, scale, sparse), CAIRN_VAL_FRACTION_OPTION, CAIRN_VAL_PAIRS_OPTION(0),             \
        CAIRN_SKIP_UNPAIRED_OPTION

/* The rows of one that has, which are its `split`. */
#define CAIRN_SPLIT_FLOW_OPTIONS(crop, scale, split, val_pairs)                                                        \
    CAIRN_FLOW_AUGMENT_OPTIONS(crop, scale, false),                                                                    \
        CAIRN_FLOAT(cairn_listing_config, val_fraction, 0, 0, 0.99,                                                    \
                    "share of the scenes held out; 0 validates on " split),                                            \
        CAIRN_VAL_PAIRS_OPTION(val_pairs), CAIRN_SKIP_UNPAIRED_OPTION

/* The descriptor of such a dataset. */
#define CAIRN_FLOW_DATASET(dataset_name, text, table, config_type, opener)                                             \
    {                                                                                                                  \
        .component = {(dataset_name), (text), (table), sizeof(config_type), cairn_augment_check},                      \
        .task = &cairn_task_flow, .open_sets = (opener), .train_shapes = cairn_flow_train_shapes                       \
    }

cairn_fields cairn_flow_train_shapes(const void *config);

/* A listing that is ready for its subsets. Sparse sets follow KITTI's protocol, and dense ones pool all their pixels.
 */
cairn_listing cairn_flow_listing(const cairn_dataset_request *request, const char *label, bool sparse,
                                 cairn_arena *arena);

/* Whether the request is for the pairs that the dataset itself sets apart for validation. */
bool cairn_flow_wants_own_validation(const cairn_dataset_request *request);

/* Opens the listing of such a dataset. */
bool cairn_flow_open_split(cairn_listing *listing, cairn_source_list *sets, cairn_error *error);

/* The `read` that a listing starts with. */
bool cairn_flow_read_pair(const void *config, const char *const *files, cairn_arena *arena, cairn_fields *sample,
                          cairn_error *error);
