#include "datasets/stereo/pairs.h"

cairn_fields cairn_stereo_train_shapes(const void *config) {
    const int *crop = ((const cairn_augment_options *)config)->crop.at;
    return cairn_stereo_shapes(crop[0], crop[1]);
}

static void drop_large_disparities(const void *config, cairn_fields *sample) {
    cairn_dense_drop_large(&cairn_task_stereo, (float)((const cairn_stereo_config *)config)->max_disparity, sample);
}

cairn_listing cairn_stereo_listing(const cairn_dataset_request *request, const char *label, const char *headline,
                                   cairn_arena *arena) {
    const cairn_stereo_config *config = request->config;
    return (cairn_listing){.request = request,
                           .arena = arena,
                           .label = label,
                           .protocol = {.mask = cairn_dense_mask_text(config->mask), .headline = headline},
                           .inputs = 2,
                           .finish = config->max_disparity > 0 ? drop_large_disparities : NULL};
}

bool cairn_stereo_read_pair(const char *const *files, cairn_truth_reader *read_disparity, uint8_t visible,
                            cairn_arena *arena, cairn_fields *sample, cairn_error *error) {
    const char *truth = files[CAIRN_TRUTH_FILE];
    cairn_array disparity;
    return (!truth || read_disparity(truth, arena, &disparity, error)) &&
           cairn_dense_assemble(&cairn_task_stereo, files, truth ? &disparity : NULL, visible, arena, sample, error);
}

bool cairn_stereo_read_pfm_pair(const void *config, const char *const *files, cairn_arena *arena, cairn_fields *sample,
                                cairn_error *error) {
    (void)config;
    return cairn_stereo_read_pair(files, cairn_pfm_disparity, 255, arena, sample, error);
}
