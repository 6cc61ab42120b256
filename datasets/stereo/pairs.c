#include "datasets/stereo/pairs.h"

#include "formats/image.h"

#include <math.h>

const char *const cairn_stereo_mask_names[] = {"all", "nonocc", NULL};

cairn_fields cairn_stereo_train_shapes(const void *config) {
    const int *crop = ((const cairn_augment_options *)config)->crop.at;
    return cairn_stereo_shapes(crop[0], crop[1]);
}

static void drop_large_disparities(const void *config, cairn_fields *sample) {
    float limit = (float)((const cairn_stereo_config *)config)->max_disparity;
    cairn_stereo pair = cairn_stereo_view(sample);
    for (int64_t i = 0; i < (int64_t)pair.height * pair.width; i++)
        if (pair.disparity[i] >= limit) {
            pair.disparity[i] = 0;
            pair.valid[i] = 0;
        }
}

cairn_listing cairn_stereo_listing(const cairn_dataset_request *request, const char *label, const char *headline,
                                   cairn_arena *arena) {
    const cairn_stereo_config *config = request->config;
    const char *mask = config->mask == CAIRN_MASK_NONOCC ? "non-occluded pixels" : "all pixels with ground truth";
    return (cairn_listing){.request = request,
                           .arena = arena,
                           .label = label,
                           .protocol = {.mask = mask, .headline = headline},
                           .inputs = 2,
                           .finish = config->max_disparity > 0 ? drop_large_disparities : NULL};
}

static bool fits_images(const char *const *files, int file, cairn_shape shape, const cairn_fields *sample,
                        cairn_error *error) {
    cairn_stereo images = cairn_stereo_view(sample);
    return cairn_shape_equal(shape, CAIRN_SHAPE(images.height, images.width)) ||
           cairn_fail(error, "%s holds %s values, but %s has %dx%d pixels (height x width)", files[file],
                      cairn_shape_text(shape).text, files[CAIRN_LEFT_FILE], images.height, images.width);
}

static bool apply_mask(const char *const *files, uint8_t visible, cairn_arena *arena, cairn_fields *sample,
                       cairn_error *error) {
    cairn_array mask;
    if (!cairn_image_read(files[CAIRN_MASK_FILE], arena, &mask, error) ||
        !fits_images(files, CAIRN_MASK_FILE, CAIRN_SHAPE(mask.shape.dim[0], mask.shape.dim[1]), sample, error))
        return false;
    const uint8_t *colours = mask.data;
    cairn_stereo pair = cairn_stereo_view(sample);
    for (int64_t i = 0; i < (int64_t)pair.height * pair.width; i++)
        if (colours[3 * i] != visible)
            pair.disparity[i] = NAN;
    return true;
}

bool cairn_stereo_assemble(const char *const *files, const cairn_array *disparity, uint8_t visible, cairn_arena *arena,
                           cairn_fields *sample, cairn_error *error) {
    if (!cairn_stereo_read_images(files[CAIRN_LEFT_FILE], files[CAIRN_RIGHT_FILE], arena, sample, error))
        return false;
    if (!disparity)
        return true;
    if (!fits_images(files, CAIRN_TRUTH_FILE, disparity->shape, sample, error))
        return false;
    sample->at[sample->count++] = (cairn_array){"disparity", CAIRN_F32, disparity->shape, disparity->data};
    if (files[CAIRN_MASK_FILE] && !apply_mask(files, visible, arena, sample, error))
        return false;
    if (cairn_task_stereo.complete(sample, arena, error))
        return true;
    cairn_error_prefix(error, "%s: ", files[CAIRN_TRUTH_FILE]);
    return false;
}

bool cairn_stereo_read_pair(const char *const *files, cairn_truth_reader *read_disparity, uint8_t visible,
                            cairn_arena *arena, cairn_fields *sample, cairn_error *error) {
    const char *truth = files[CAIRN_TRUTH_FILE];
    cairn_array disparity;
    return (!truth || read_disparity(truth, arena, &disparity, error)) &&
           cairn_stereo_assemble(files, truth ? &disparity : NULL, visible, arena, sample, error);
}

bool cairn_stereo_read_pfm_pair(const void *config, const char *const *files, cairn_arena *arena, cairn_fields *sample,
                                cairn_error *error) {
    (void)config;
    return cairn_stereo_read_pair(files, cairn_pfm_disparity, 255, arena, sample, error);
}
