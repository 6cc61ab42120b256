#include "datasets/occupancy/voxel_set.h"

#include "datasets/augment/colour.h"
#include "tasks/stereo/stereo.h"

#include <math.h>

bool cairn_voxel_read_cameras(const char *path, const cairn_camera_keys *keys, cairn_arena *arena,
                              cairn_cameras *cameras, cairn_error *error) {
    cairn_calibration file;
    return cairn_calibration_read(path, arena, &file, error) && cairn_cameras_of_file(&file, keys, cameras, error);
}

void cairn_disparity_to_depth(cairn_array *values, double product, double offset) {
    float *at = values->data;
    for (int64_t i = 0, count = cairn_shape_count(values->shape); i < count; i++)
        at[i] = at[i] > 0 ? (float)(product / (at[i] + offset)) : NAN;
}

static bool read_images(const cairn_voxel_set *set, const char *const *files, cairn_arena *arena, cairn_fields *pair,
                        cairn_error *error) {
    if (!cairn_stereo_read_images(files[CAIRN_VOXEL_LEFT], files[CAIRN_VOXEL_RIGHT], arena, pair, error))
        return false;
    const int64_t *size = pair->at[0].shape.dim;
    return cairn_window_suits(pair->at, set->window) ||
           cairn_fail(error,
                      "%s is %d wide and %d high, but %s takes images of about %d by %d\n  give the files at their "
                      "published size; dataset.resize_shape resizes them",
                      files[CAIRN_VOXEL_LEFT], (int)size[1], (int)size[0], set->label, set->window[1], set->window[0]);
}

/* Each image draws its own. */
static void jitter(const cairn_fields *pair, cairn_random *random) {
    static const cairn_colour_ranges ranges = {
        .brightness = 0.4, .contrast = 0.4, .saturation = {0.6, 1.4}, .gamma = {1, 1}};
    for (const cairn_array *image = pair->at; image < pair->at + 2; image++) {
        cairn_colour_jitter change = cairn_colour_draw(&ranges, image, 1, random);
        cairn_colour_apply(&change, image->data, (int)(image->shape.dim[0] * image->shape.dim[1]));
    }
}

static bool label(const cairn_voxel_config *config, const char *path, cairn_shape image, const cairn_cameras *cameras,
                  cairn_arena *scratch, const cairn_fields *sample, cairn_error *error) {
    cairn_depth_map map = {0};
    if (!config->set->read_depth(path, cameras, scratch, &map, error))
        return false;
    if (!cairn_shape_equal(map.depth.shape, CAIRN_SHAPE(image.dim[0], image.dim[1])))
        return cairn_fail(error, "%s holds %s values, but its images are %d high and %d wide", path,
                          cairn_shape_text(map.depth.shape).text, (int)image.dim[0], (int)image.dim[1]);
    cairn_label_rules rules = {.roi = config->roi_scale.at,
                               .ground = config->filter_ground ? config->set->ground : INFINITY,
                               .gates = config->occupied_gates.at,
                               .window = config->set->window};
    cairn_occupancy scene = cairn_occupancy_view(sample, NULL);
    cairn_label_voxels(&map, cameras, &rules, scene.truth);
    return true;
}

/* With no `random`, the colours stay as they are. */
static bool read_pair(const cairn_voxel_config *config, const char *const *files, cairn_random *random,
                      cairn_arena *arena, cairn_fields *sample, cairn_error *error) {
    const cairn_voxel_set *set = config->set;
    const char *truth = files[CAIRN_VOXEL_TRUTH];
    cairn_arena scratch = {0};
    cairn_fields pair;
    cairn_cameras cameras;
    bool ok = read_images(set, files, &scratch, &pair, error) && set->read_cameras(files, &scratch, &cameras, error);
    if (ok && random && config->color_jitter)
        jitter(&pair, random);
    ok = ok && cairn_occupancy_allocate(config->resize_shape.at, config->roi_scale.at, truth, arena, sample, error) &&
         cairn_occupancy_frame(&pair, &cameras, set->window, sample, error) &&
         (!truth || label(config, truth, pair.at[0].shape, &cameras, &scratch, sample, error));
    cairn_arena_free(&scratch);
    return ok;
}

bool cairn_voxel_read(const void *config, const char *const *files, cairn_arena *arena, cairn_fields *sample,
                      cairn_error *error) {
    return read_pair(config, files, NULL, arena, sample, error);
}

bool cairn_voxel_read_augmented(const void *config, const char *const *files, cairn_random random, cairn_arena *arena,
                                cairn_fields *sample, cairn_error *error) {
    return read_pair(config, files, &random, arena, sample, error);
}
