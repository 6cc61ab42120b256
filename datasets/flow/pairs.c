#include "datasets/flow/pairs.h"

#include "datasets/flow/truth.h"

const char *const cairn_flow_pass_names[] = {"auto", "clean", "final", NULL};

cairn_fields cairn_flow_train_shapes(const void *config) {
    const int *crop = ((const cairn_augment_options *)config)->crop.at;
    return cairn_flow_shapes(crop[0], crop[1]);
}

bool cairn_flow_read_pair(const void *config, const char *const *files, cairn_arena *arena, cairn_fields *sample,
                          cairn_error *error) {
    (void)config;
    const char *truth = files[CAIRN_TRUTH_FILE];
    cairn_array flow;
    return (!truth || cairn_flow_truth_read(truth, arena, &flow, error)) &&
           cairn_dense_assemble(&cairn_task_flow, files, truth ? &flow : NULL, 0, arena, sample, error);
}

static void drop_large_vectors(const void *config, cairn_fields *sample) {
    (void)config;
    cairn_dense_drop_large(&cairn_task_flow, 1000, sample);
}

cairn_listing cairn_flow_listing(const cairn_dataset_request *request, const char *label, bool sparse,
                                 cairn_arena *arena) {
    const cairn_flow_config *config = request->config;
    return (cairn_listing){.request = request,
                           .arena = arena,
                           .label = label,
                           .protocol = {.averaging = sparse ? CAIRN_OVER_PIXELS : CAIRN_ALL_OVER_PIXELS,
                                        .mask = cairn_dense_mask_text(config->mask),
                                        .headline = sparse ? "f1" : "epe"},
                           .inputs = 2,
                           .sparse = sparse,
                           .read = cairn_flow_read_pair,
                           .finish = sparse ? NULL : drop_large_vectors};
}

bool cairn_flow_wants_own_validation(const cairn_dataset_request *request) {
    return request->split != CAIRN_SPLIT_TRAIN && ((const cairn_listing_config *)request->config)->val_fraction == 0;
}

bool cairn_flow_open_split(cairn_listing *listing, cairn_source_list *sets, cairn_error *error) {
    listing->separate_splits = true;
    if (cairn_listing_open(listing, sets, error))
        return true;
    if (!listing->samples.count && cairn_flow_wants_own_validation(listing->request))
        cairn_error_advise(error, "without these, %s.val_fraction=0.02 validates on scenes held out of training",
                           listing->request->key);
    return false;
}
