#include "tasks/stereo/parts.h"

typedef cairn_stereo_predict config;

#define FAR 1e9

const cairn_option cairn_stereo_predict_options[] = {
    CAIRN_BOOL(config, pfm, true, "write NAME.pfm, as Middlebury, ETH3D and SceneFlow store disparity"),
    CAIRN_BOOL(config, npy, true, "write NAME.npy, for NumPy"),
    CAIRN_BOOL(config, kitti, true, "write kitti/NAME.png: 16 bits, 256 x the value"),
    CAIRN_BOOL(config, picture, true, "draw the disparity into NAME.png"),
    CAIRN_BOOL(config, right, false, "also write the right view's disparity, and a mask of where the views agree"),
    CAIRN_FLOAT(config, tolerance, 1, 0, FAR, "pixels by which two views that agree may differ"),
    CAIRN_BOOL(config, mono, false, "also write the monocular map of a model that has one, into mono/"),
    CAIRN_BOOL(config, check, true, "warn of a pair that looks swapped or not rectified"),
    CAIRN_OPTIONAL_STRING(config, calib,
                          "a Middlebury, ETH3D or KITTI calibration file, for depth; auto finds each pair's own"),
    CAIRN_STRING_LIST(config, cameras,
                      "the keys of calib's left and right 3x4 projections; empty is KITTI's colour pair"),
    CAIRN_FLOAT(config, focal, 0, 0, FAR, "in place of calib: the focal length in pixels; 0 is none"),
    CAIRN_FLOAT(config, baseline, 0, 0, FAR, "with focal: the distance between the cameras, in metres"),
    CAIRN_FLOAT(config, doffs, 0, -FAR, FAR, "with focal: the right principal point's x minus the left one's"),
    CAIRN_FLOAT_LIST(config, centre, -FAR, FAR,
                     "with focal: the left principal point [x,y]; empty is the image's centre"),
    CAIRN_BOOL(config, ply, true, "with a calibration, write NAME.ply: a coloured point cloud in metres"),
    CAIRN_FLOAT(config, max_depth, 0, 0, FAR, "metres beyond which the point cloud has no points; 0 is no limit"),
    {0},
};

static bool check_calibration(const config *options, cairn_error *error) {
    bool by_numbers = options->focal > 0 || options->baseline > 0 || options->doffs != 0 || options->centre.count;
    if (by_numbers && options->calib)
        return cairn_refuse(error, "predict.calib leaves no use for predict.focal, baseline, doffs and centre\n  give "
                                   "the file or the numbers");
    if (by_numbers && (options->focal == 0 || options->baseline == 0))
        return cairn_refuse(error, "depth needs both predict.focal, in pixels, and predict.baseline, in metres");
    if (options->centre.count && options->centre.count != 2)
        return cairn_refuse(error, "predict.centre must be [x,y], in pixels");
    if (options->cameras.count && (options->cameras.count != 2 || !options->calib))
        return cairn_refuse(error, "predict.cameras must be two keys of the file predict.calib, such as [P0,P1]");
    return options->max_depth == 0 || by_numbers || options->calib ||
           cairn_refuse(error, "predict.max_depth needs predict.calib, or predict.focal and predict.baseline");
}

bool cairn_stereo_check_predict(const void *untyped, cairn_error *error) {
    const config *options = untyped;
    bool has_cloud = options->ply && (options->calib || options->focal > 0);
    if (!options->pfm && !options->npy && !options->kitti && !options->picture && !has_cloud)
        return cairn_refuse(error, "predict.pfm, npy, kitti and picture are all false, so nothing would be written");
    return check_calibration(options, error);
}
