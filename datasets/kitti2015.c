/* KITTI 2015 stereo (Menze and Geiger, 2015). */
#include "datasets/stereo_files.h"

#include "formats/image.h"

#include <math.h>

static bool read_disparity(const char *path, cairn_arena *arena, cairn_array *disparity, cairn_error *error) {
    if (!cairn_png_read_grey16(path, arena, disparity, error))
        return false;
    float *values = disparity->data;
    for (int64_t i = 0, count = cairn_shape_count(disparity->shape); i < count; i++)
        values[i] = values[i] > 0 ? values[i] / 256 : NAN;
    return true;
}

static bool read_pair(const void *config, const char *const *files, cairn_arena *arena, cairn_fields *sample,
                      cairn_error *error) {
    (void)config;
    return cairn_stereo_read_pair(files, read_disparity, arena, sample, error);
}

static bool open_kitti(const cairn_dataset_request *request, cairn_arena *arena, cairn_source_list *sets,
                       cairn_error *error) {
    const cairn_stereo_config *config = request->config;
    cairn_listing listing = cairn_stereo_listing(request, "kitti2015", arena);
    listing.protocol = (cairn_protocol){.mask = "all pixels with ground truth", .headline = "d1"};
    listing.read = read_pair;
    cairn_subset training = {.title = "KITTI 2015",
                             .folder = cairn_enter_folder(config->files.root, "training", arena),
                             .patterns = {"image_2/*_10.png", "image_3/*_10.png", "disp_occ_0/*_10.png"},
                             .names = "*_10",
                             .expected = 200};
    return cairn_listing_add(&listing, &training, error) && cairn_listing_open(&listing, sets, error);
}

static const cairn_option options[] = {
    CAIRN_ROOT_OPTION("the training folder, or the one above it"),
    CAIRN_STEREO_CROP_OPTION(320, 1000),
    CAIRN_VAL_FRACTION_OPTION,
    CAIRN_SKIP_UNPAIRED_OPTION,
    {0},
};

const cairn_dataset cairn_dataset_kitti2015 = {
    .component = {.name = "kitti2015",
                  .summary = "KITTI 2015 stereo: street scenes with sparse disparity",
                  .options = options,
                  .config_size = sizeof(cairn_stereo_config)},
    .task = &cairn_task_stereo,
    .open_sets = open_kitti,
    .train_shapes = cairn_stereo_train_shapes,
};
