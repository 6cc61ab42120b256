#include "tasks/rig.h"

#include <libgen.h>
#include <math.h>
#include <string.h>

bool cairn_calibration_is_auto(const char *calib) {
    return calib && !strcmp(calib, "auto");
}

/* Where Middlebury and ETH3D keep it, then KITTI 2015, KITTI 2012, and KITTI's odometry. */
const char *cairn_calibration_beside(cairn_names images, cairn_arena *arena, cairn_error *error) {
    if (!images.count) {
        cairn_refuse(error, "predict.calib=auto looks beside a pair's images, but this dataset has no image files\n"
                            "  give predict.calib=FILE");
        return NULL;
    }
    const char *left = images.at[0], *folder = dirname(cairn_arena_printf(arena, "%s", left));
    char *scene = cairn_path_stem(arena, left);
    scene[strcspn(scene, "_")] = '\0';
    const char *places[] = {"calib.txt", cairn_arena_printf(arena, "../calib_cam_to_cam/%s.txt", scene),
                            cairn_arena_printf(arena, "../calib/%s.txt", scene), "../calib.txt"};
    for (int i = 0; i < CAIRN_COUNT(places); i++) {
        const char *path = cairn_arena_printf(arena, "%s/%s", folder, places[i]);
        if (cairn_is_file(path))
            return path;
    }
    cairn_refuse(error, "%s has no calibration\n  give predict.calib=FILE, or add one of these:", left);
    for (int i = 0; i < CAIRN_COUNT(places); i++)
        cairn_error_advise(error, "  %s/%s", folder, places[i]);
    return NULL;
}

/* The two cameras' fx, fy, cx and cy, from row-major matrices of 3 or 4 columns. */
static bool take_intrinsics(const cairn_calibration *file, const char *const keys[2], const double *left,
                            const double *right, int columns, cairn_rig *rig, cairn_error *error) {
    const double slack = 0.5; /* pixels; files round their numbers */
    int fy = columns + 1, cy = columns + 2;
    *rig = (cairn_rig){.fx = left[0], .fy = left[fy], .cx = left[2], .cy = left[cy], .doffs = right[2] - left[2]};
    if (rig->fx <= 0 || rig->fy <= 0)
        return cairn_fail(error, "%s: the focal lengths of %s are %g and %g, but must be positive", file->path, keys[0],
                          rig->fx, rig->fy);
    if (fabs(right[0] - rig->fx) > slack || fabs(right[fy] - rig->fy) > slack || fabs(right[cy] - rig->cy) > slack)
        return cairn_fail(error,
                          "%s: %s and %s differ in focal length or in the row of the principal point\n"
                          "  give the calibration of the rectified pair",
                          file->path, keys[0], keys[1]);
    return true;
}

static bool read_optional(const cairn_calibration *file, const char *key, int count, double *numbers,
                          cairn_error *error) {
    return !cairn_calibration_has(file, key) || cairn_calibration_numbers(file, key, count, numbers, error);
}

/* cam1 and doffs say the same, so one of them is enough. */
static bool read_middlebury(const cairn_calibration *file, cairn_rig *rig, cairn_error *error) {
    bool has_right = cairn_calibration_has(file, "cam1") || !cairn_calibration_has(file, "doffs");
    const char *const keys[] = {"cam0", has_right ? "cam1" : "cam0"};
    double left[9], right[9], millimetres;
    if (!cairn_calibration_numbers(file, keys[0], 9, left, error) ||
        !cairn_calibration_numbers(file, keys[1], 9, right, error) ||
        !take_intrinsics(file, keys, left, right, 3, rig, error) ||
        !cairn_calibration_numbers(file, "baseline", 1, &millimetres, error) ||
        !read_optional(file, "doffs", 1, &rig->doffs, error) || !read_optional(file, "width", 1, &rig->width, error) ||
        !read_optional(file, "height", 1, &rig->height, error))
        return false;
    rig->baseline = millimetres / 1000;
    return !has_right || fabs(right[2] - left[2] - rig->doffs) < 1 ||
           cairn_fail(error, "%s: doffs is %g, but the principal points of cam0 and cam1 are %g px apart", file->path,
                      rig->doffs, right[2] - left[2]);
}

/* The size that goes with P_rect_02 is S_rect_02. */
static bool read_kitti(const cairn_calibration *file, const char *const keys[2], cairn_rig *rig, cairn_error *error) {
    double left[12], right[12], size[2] = {0};
    char size_key[64] = "S";
    strncat(size_key, keys[0] + (*keys[0] != '\0'), sizeof size_key - 2);
    if (!cairn_calibration_numbers(file, keys[0], 12, left, error) ||
        !cairn_calibration_numbers(file, keys[1], 12, right, error) ||
        !take_intrinsics(file, keys, left, right, 4, rig, error) || !read_optional(file, size_key, 2, size, error))
        return false;
    rig->baseline = (left[3] - right[3]) / rig->fx;
    rig->width = size[0];
    rig->height = size[1];
    return true;
}

static bool read_rig(const cairn_calibration *file, const char *const cameras[2], cairn_rig *rig, cairn_error *error) {
    static const char *const usual[][2] = {
        {"P_rect_02", "P_rect_03"}, {"P2", "P3"}, {"P_rect_00", "P_rect_01"}, {"P0", "P1"}};
    if (cameras)
        return read_kitti(file, cameras, rig, error);
    if (cairn_calibration_has(file, "cam0"))
        return read_middlebury(file, rig, error);
    for (int i = 0; i < CAIRN_COUNT(usual); i++)
        if (cairn_calibration_has(file, usual[i][0]))
            return read_kitti(file, usual[i], rig, error);
    return cairn_fail(error, "%s has neither Middlebury's cam0, nor KITTI's P_rect_02, P2, P_rect_00 or P0",
                      file->path);
}

bool cairn_rig_of(const cairn_calibration *file, const char *const cameras[2], cairn_rig *rig, cairn_error *error) {
    if (!read_rig(file, cameras, rig, error))
        return false;
    if (rig->width <= 0 || rig->height <= 0)
        rig->width = rig->height = 0;
    return (rig->baseline > 0 && isfinite(rig->baseline + rig->doffs)) ||
           cairn_fail(error,
                      "%s gives a baseline of %g m and a doffs of %g px\n  the second camera must lie to the right of "
                      "the first",
                      file->path, rig->baseline, rig->doffs);
}

/* A size within a tenth of the rig's is a crop, or another day's rectification: KITTI has 1242x375 and 1224x370. */
bool cairn_rig_resize(cairn_rig *rig, int width, int height) {
    double across = width / rig->width, down = height / rig->height;
    if (fabs(across - 1) < 0.1 || fabs(across / down - 1) > 0.02)
        return false;
    *rig = (cairn_rig){.fx = across * rig->fx,
                       .fy = down * rig->fy,
                       .cx = across * (rig->cx + 0.5) - 0.5,
                       .cy = down * (rig->cy + 0.5) - 0.5,
                       .doffs = across * rig->doffs,
                       .baseline = rig->baseline,
                       .width = width,
                       .height = height};
    return true;
}

double cairn_rig_depth(const cairn_rig *rig, double disparity) {
    return disparity + rig->doffs <= 0 ? INFINITY : rig->fx * rig->baseline / (disparity + rig->doffs);
}

cairn_ply_point cairn_rig_point(const cairn_rig *rig, double column, double row, double depth) {
    return (cairn_ply_point){.position = {(float)((column - rig->cx) * depth / rig->fx),
                                          (float)((row - rig->cy) * depth / rig->fy), (float)depth}};
}
