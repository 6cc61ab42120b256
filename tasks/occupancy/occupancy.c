#include "tasks/occupancy/parts.h"

#include <math.h>

const char *const cairn_voxel_grid_names[] = {"voxel_grid_0", "voxel_grid_1", "voxel_grid_2", "voxel_grid_3"};
const char *const cairn_occupancy_names[] = {"occupancy_0", "occupancy_1", "occupancy_2", "occupancy_3"};

enum { IMAGES = 0, CAMERAS = 2, POSES = 4 };

static const cairn_field_spec inputs[] = {
    [IMAGES] = {.name = "left", .dtype = CAIRN_U8, .axes = "HW3"},
    {.name = "right", .dtype = CAIRN_U8, .axes = "HW3"},
    [CAMERAS] = {.name = "cam_101", .dtype = CAIRN_F32, .axes = "6"},
    {.name = "cam_103", .dtype = CAIRN_F32, .axes = "6"},
    [POSES] = {.name = "T_world_cam_101", .dtype = CAIRN_F32, .axes = "12"},
    {.name = "T_world_cam_103", .dtype = CAIRN_F32, .axes = "12"},
    {0},
};

static const cairn_field_spec truth[] = {
    {.name = "voxel_grid_0", .dtype = CAIRN_U8, .axes = "6 2 10"},
    {.name = "voxel_grid_1", .dtype = CAIRN_U8, .axes = "12 4 20"},
    {.name = "voxel_grid_2", .dtype = CAIRN_U8, .axes = "24 8 40"},
    {.name = "voxel_grid_3", .dtype = CAIRN_U8, .axes = "48 16 80"},
    {0},
};

static const cairn_field_spec model_outputs[] = {
    {.name = "occupancy_0", .dtype = CAIRN_F32, .axes = "6 2 10"},
    {.name = "occupancy_1", .dtype = CAIRN_F32, .axes = "12 4 20"},
    {.name = "occupancy_2", .dtype = CAIRN_F32, .axes = "24 8 40"},
    {.name = "occupancy_3", .dtype = CAIRN_F32, .axes = "48 16 80"},
    {0},
};

static const cairn_field_spec region = {.name = "roi_scale", .dtype = CAIRN_F32, .axes = "6"};

bool cairn_check_roi(const char *key, const double roi[6], cairn_error *error) {
    for (int axis = 0; axis < 3; axis++, roi += 2) {
        double extent = cairn_voxels_along(0, axis) * cairn_voxel_edge(0);
        if (fabs(roi[1] - roi[0] - extent) > 1e-6)
            return cairn_refuse(error,
                                "%s runs from %g to %g in %c, but the grids span %g m there\n"
                                "  the region can move, but it keeps its size, as in [-9,9,-3,3,0,30]",
                                key, roi[0], roi[1], "xyz"[axis], extent);
    }
    return true;
}

cairn_occupancy cairn_occupancy_view(const cairn_fields *sample, const cairn_fields *outputs) {
    cairn_shape image = cairn_fields_find(sample, "left")->shape;
    cairn_occupancy scene = {
        .height = (int)image.dim[0], .width = (int)image.dim[1], .roi = cairn_fields_data(sample, region.name)};
    for (int view = 0; view < 2; view++) {
        scene.image[view] = cairn_fields_data(sample, inputs[IMAGES + view].name);
        scene.camera[view] = cairn_fields_data(sample, inputs[CAMERAS + view].name);
        scene.pose[view] = cairn_fields_data(sample, inputs[POSES + view].name);
    }
    for (int level = 0; level < CAIRN_VOXEL_LEVELS; level++) {
        scene.truth[level] = cairn_fields_data(sample, cairn_voxel_grid_names[level]);
        scene.predicted[level] = cairn_fields_data(outputs, cairn_occupancy_names[level]);
    }
    return scene;
}

cairn_fields cairn_occupancy_shapes(int height, int width, bool with_truth) {
    const int size[] = {height, width};
    cairn_fields sample = {0};
    for (const cairn_field_spec *spec = inputs; spec->name; spec++)
        sample.at[sample.count++] = cairn_field_shaped(spec, size);
    sample.at[sample.count++] = cairn_field_shaped(&region, size);
    for (const cairn_field_spec *spec = truth; with_truth && spec->name; spec++)
        sample.at[sample.count++] = cairn_field_shaped(spec, size);
    return sample;
}

bool cairn_occupancy_allocate(const int size[2], const double roi[6], bool with_truth, cairn_arena *arena,
                              cairn_fields *sample, cairn_error *error) {
    *sample = cairn_occupancy_shapes(size[0], size[1], with_truth);
    if (!cairn_fields_allocate(sample, arena, error))
        return false;
    float *bounds = cairn_fields_data(sample, region.name);
    for (int i = 0; i < 6; i++)
        bounds[i] = (float)roi[i];
    return true;
}

static cairn_fields example(void) {
    return cairn_batch_shapes(cairn_occupancy_shapes(64, 128, true), 1);
}

/* Any value but 0 is occupied, since masks are often saved as 255. */
static bool complete(cairn_fields *sample, cairn_arena *arena, cairn_error *error) {
    (void)arena;
    cairn_occupancy scene = cairn_occupancy_view(sample, NULL);
    for (int level = 0; level < CAIRN_VOXEL_LEVELS; level++)
        for (int i = 0; scene.truth[level] && i < cairn_voxel_count(level); i++)
            scene.truth[level][i] = scene.truth[level][i] != 0;
    for (int view = 0; view < 2; view++)
        if (!(scene.camera[view]->fx > 0 && scene.camera[view]->fy > 0))
            return cairn_fail(error,
                              "the focal lengths in %s are %g and %g\n  a camera is W, H, fx, fy, cx and cy, in pixels",
                              inputs[CAMERAS + view].name, scene.camera[view]->fx, scene.camera[view]->fy);
    return true;
}

static const char *averaging_text(cairn_averaging averaging) {
    (void)averaging;
    return "each pair weighs the same";
}

const cairn_task cairn_task_occupancy = {
    .name = "occupancy",
    .inputs = inputs,
    .truth = truth,
    .outputs = model_outputs,
    .scores = cairn_occupancy_scores,
    .monitor = "iou",
    .example = example,
    .complete = complete,
    .tally_start = cairn_occupancy_tally_start,
    .tally_add = cairn_occupancy_tally_add,
    .tally_scores = cairn_occupancy_tally_scores,
    .averaging_text = averaging_text,
    .record_scores = cairn_occupancy_record_scores,
    .write_picture = cairn_occupancy_write_picture,
    .predict = {.name = "occupancy",
                .summary = "How `run predict` reads a calibrated pair, and what it writes of its voxels",
                .options = cairn_occupancy_predict_options,
                .config_size = sizeof(cairn_occupancy_predict),
                .check = cairn_occupancy_check_predict},
    .open_inputs = cairn_occupancy_open_inputs,
    .write_prediction = cairn_occupancy_write_prediction,
};
