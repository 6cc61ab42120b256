#include "tasks/occupancy/cameras.h"
#include "tasks/occupancy/parts.h"

#include "formats/npy.h"

#include <string.h>

typedef cairn_occupancy_predict config;

const cairn_option cairn_occupancy_predict_options[] = {
    CAIRN_OPTIONAL_STRING(config, calib,
                          "a KITTI, DrivingStereo, Middlebury or ETH3D calibration file; auto finds each pair's own"),
    CAIRN_STRING_LIST(config, cameras, "the keys of calib's left and right 3x4 projections; empty is the usual pair"),
    CAIRN_RESIZE_SHAPE_OPTION(config),
    CAIRN_ROI_OPTION(config, -8),
    CAIRN_INT(config, level, CAIRN_FINEST_LEVEL, 0, CAIRN_FINEST_LEVEL,
              "of the grid in NAME.npy and NAME.ply; 0 is the coarsest"),
    CAIRN_FLOAT(config, threshold, CAIRN_OCCUPIED, 0, 1, "the probability from which a voxel goes into NAME.ply"),
    CAIRN_BOOL(config, picture, true, "draw all four levels into NAME.png"),
    {0},
};

bool cairn_occupancy_check_predict(const void *untyped, cairn_error *error) {
    const config *options = untyped;
    if (options->cameras.count && (options->cameras.count != 2 || !options->calib))
        return cairn_refuse(error, "predict.cameras must be two keys of the file predict.calib, such as [P0,P1]");
    return cairn_check_roi("predict.roi_scale", options->roi_scale.at, error);
}

static cairn_ply_point centre_of(int level, int index, const double corner[3]) {
    cairn_ply_point point;
    memcpy(point.rgb, cairn_voxel_colour(level, index % cairn_voxels_along(level, 2)).rgb, sizeof point.rgb);
    for (int axis = 2; axis >= 0; index /= cairn_voxels_along(level, axis--))
        point.position[axis] =
            (float)(corner[axis] + (index % cairn_voxels_along(level, axis) + 0.5) * cairn_voxel_edge(level));
    return point;
}

static bool write_centres(const config *options, cairn_prediction *prediction, cairn_error *error) {
    cairn_occupancy scene = cairn_occupancy_view(&prediction->sample, &prediction->outputs);
    int level = options->level, count = 0;
    double corner[3];
    for (int64_t axis = 0; axis < 3; axis++)
        corner[axis] = scene.roi ? scene.roi[2 * axis] : options->roi_scale.at[2 * axis];
    cairn_ply_point *points = CAIRN_NEW(prediction->arena, cairn_ply_point, cairn_voxel_count(level));
    for (int i = 0; i < cairn_voxel_count(level); i++)
        if (scene.predicted[level][i] >= options->threshold)
            points[count++] = centre_of(level, i, corner);
    if (!count)
        cairn_prediction_warn(prediction, "no voxel reaches predict.threshold (%g), so the PLY file is empty",
                              options->threshold);
    return cairn_ply_write(cairn_prediction_path(prediction, "ply"), points, count, error);
}

bool cairn_occupancy_write_prediction(const void *untyped, cairn_prediction *prediction, cairn_error *error) {
    const config *options = untyped;
    const cairn_array *grid = cairn_fields_find(&prediction->outputs, cairn_occupancy_names[options->level]);
    cairn_subject subject = {&cairn_task_occupancy, &prediction->sample, &prediction->outputs, prediction->classes};
    return cairn_npy_write(cairn_prediction_path(prediction, "npy"), grid, error) &&
           write_centres(options, prediction, error) &&
           (!options->picture ||
            cairn_occupancy_write_picture(cairn_prediction_path(prediction, "png"), subject, error));
}
