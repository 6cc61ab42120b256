/* KITTI 2015 stereo (Menze and Geiger, 2015). */
#include "datasets/stereo_files.h"

#include "formats/image.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *root;
    cairn_ints crop;
    double val_fraction;
} kitti_config;

static const char *const parts[] = {"image_2", "image_3", "disp_occ_0"};

static bool read_disparity(const char *path, cairn_arena *arena, cairn_array *disparity, cairn_error *error) {
    if (!cairn_png_read_grey16(path, arena, disparity, error))
        return false;
    float *values = disparity->data;
    for (int64_t i = 0, count = cairn_shape_count(disparity->shape); i < count; i++)
        values[i] = values[i] > 0 ? values[i] / 256 : NAN;
    return true;
}

/* The frames of all three folders, sorted, so that a file missing from any one is noticed. The _11
 * frames are for flow. */
static bool list_frames(const char *training, cairn_arena *arena, cairn_names *frames, cairn_error *error) {
    for (int part = 0; part < CAIRN_COUNT(parts); part++) {
        const char *folder = cairn_arena_printf(arena, "%s/%s", training, parts[part]);
        cairn_names names = {0};
        if (cairn_is_folder(folder) && !cairn_list_folder(arena, folder, &names, error))
            return false;
        for (int i = 0; i < names.count; i++)
            if (cairn_has_suffix(names.at[i], "_10.png"))
                CAIRN_PUSH(arena, frames,
                           cairn_arena_printf(arena, "%.*s", (int)(strlen(names.at[i]) - strlen(".png")), names.at[i]));
    }
    *frames = cairn_sorted_set(*frames);
    return true;
}

static cairn_source *open_kitti(const cairn_dataset_request *request, cairn_arena *arena, cairn_error *error) {
    const kitti_config *config = request->config;
    const char *training = cairn_arena_printf(arena, "%s/training", config->root);
    cairn_stereo_files files = {.name = "kitti2015",
                                .layout = "training/{image_2,image_3,disp_occ_0}/NNNNNN_10.png",
                                .averaging = CAIRN_OVER_PIXELS,
                                .read_disparity = read_disparity,
                                .folder = cairn_is_folder(training) ? training : config->root,
                                .crop = config->crop,
                                .val_fraction = config->val_fraction};
    cairn_names frames = {0};
    if (!list_frames(files.folder, arena, &frames, error))
        return NULL;
    for (int i = 0; i < frames.count; i++) {
        const char *paths[CAIRN_COUNT(parts)];
        for (int part = 0; part < CAIRN_COUNT(parts); part++)
            paths[part] = cairn_arena_printf(arena, "%s/%s/%s.png", files.folder, parts[part], frames.at[i]);
        cairn_stereo_pair pair = {frames.at[i], paths[0], paths[1], paths[2]};
        if (!cairn_stereo_files_add(&files, pair, request->split, arena, error))
            return NULL;
    }
    return cairn_stereo_files_open(&files, request->split, arena, error);
}

static cairn_fields train_shapes(const void *config) {
    const int *crop = ((const kitti_config *)config)->crop.at;
    return cairn_stereo_shapes(crop[0], crop[1]);
}

static const cairn_option options[] = {
    CAIRN_STRING(kitti_config, root, NULL, "the training folder, or the one above it"),
    CAIRN_INTS(kitti_config, crop, (320, 1000), 1, 8192, "height and width of a training sample"),
    CAIRN_VAL_FRACTION_OPTION(kitti_config),
    {0},
};

const cairn_dataset cairn_dataset_kitti2015 = {
    .component = {.name = "kitti2015",
                  .summary = "KITTI 2015 stereo: street scenes with sparse disparity",
                  .options = options,
                  .config_size = sizeof(kitti_config)},
    .task = &cairn_task_stereo,
    .open = open_kitti,
    .train_shapes = train_shapes,
};
