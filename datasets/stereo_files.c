#include "datasets/stereo_files.h"

#include "datasets/stereo_crop.h"

bool cairn_stereo_read_pair(const char *const *files, cairn_disparity_reader *read_disparity, cairn_arena *arena,
                            cairn_fields *sample, cairn_error *error) {
    if (!cairn_stereo_read_images(files[0], files[1], arena, sample, error))
        return false;
    if (!files[2])
        return true;
    cairn_stereo images = cairn_stereo_view(sample);
    cairn_array disparity;
    if (!read_disparity(files[2], arena, &disparity, error))
        return false;
    if (!cairn_shape_equal(disparity.shape, CAIRN_SHAPE(images.height, images.width)))
        return cairn_fail(error, "%s holds %s values, but %s has %dx%d pixels (height x width)", files[2],
                          cairn_shape_text(disparity.shape).text, files[0], images.height, images.width);
    disparity.name = "disparity";
    sample->at[sample->count++] = disparity;
    if (cairn_task_stereo.complete(sample, arena, error))
        return true;
    cairn_error_prefix(error, "%s: ", files[2]);
    return false;
}

static bool augment(const void *config, const cairn_fields *whole, cairn_random random, cairn_arena *arena,
                    cairn_fields *sample, cairn_error *error) {
    const int *crop = ((const cairn_stereo_config *)config)->crop.at;
    return cairn_stereo_crop(whole, crop[0], crop[1], random, arena, sample, error);
}

cairn_listing cairn_stereo_listing(const cairn_dataset_request *request, const char *label, cairn_arena *arena) {
    return (cairn_listing){.request = request, .arena = arena, .label = label, .inputs = 2, .augment = augment};
}

cairn_fields cairn_stereo_train_shapes(const void *config) {
    const int *crop = ((const cairn_stereo_config *)config)->crop.at;
    return cairn_stereo_shapes(crop[0], crop[1]);
}
