#include "tasks/occupancy/cameras.h"

#include "formats/image.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* KITTI's images are those of cameras 2 and 3. These keys are the ones that the published model was trained with. */
const cairn_camera_keys cairn_kitti_keys = {.rectified = {"00", "03"}, .placed = {"00", "01"}, .window = {370, 1224}};
const cairn_camera_keys cairn_drivingstereo_keys = {
    .rectified = {"101", "103"}, .placed = {"101", "103"}, .window = {400, 880}};

static bool read_matrix(const cairn_calibration *file, const char *stem, const char *ending, int count, double *numbers,
                        cairn_error *error) {
    char key[32];
    snprintf(key, sizeof key, "%s_%s", stem, ending);
    return cairn_calibration_numbers(file, key, count, numbers, error);
}

static bool read_pinhole(const cairn_calibration *file, const char *ending, cairn_pinhole *camera, cairn_error *error) {
    double p[12];
    if (!read_matrix(file, "P_rect", ending, 12, p, error))
        return false;
    *camera = (cairn_pinhole){.fx = (float)p[0], .fy = (float)p[5], .cx = (float)p[2], .cy = (float)p[6]};
    return (camera->fx > 0 && camera->fy > 0) ||
           cairn_fail(error, "%s: the focal lengths of P_rect_%s are %g and %g, but must be positive", file->path,
                      ending, p[0], p[5]);
}

static bool read_pose(const cairn_calibration *file, const cairn_camera_keys *keys, int view, cairn_extrinsics *pose,
                      cairn_error *error) {
    double rectify[9], r[9], t[3];
    if (!read_matrix(file, "R_rect", keys->rectified[view], 9, rectify, error) ||
        !read_matrix(file, "R", keys->placed[view], 9, r, error) ||
        !read_matrix(file, "T", keys->placed[view], 3, t, error))
        return false;
    const double *row = rectify;
    for (int i = 0; i < 3; i++, row += 3) {
        for (int j = 0; j < 3; j++)
            pose->rotation[i][j] = (float)(row[0] * r[j] + row[1] * r[3 + j] + row[2] * r[6 + j]);
        pose->translation[i] = (float)(row[0] * t[0] + row[1] * t[1] + row[2] * t[2]);
    }
    return true;
}

bool cairn_cameras_of_file(const cairn_calibration *file, const cairn_camera_keys *keys, cairn_cameras *cameras,
                           cairn_error *error) {
    for (int view = 0; view < 2; view++)
        if (!read_pinhole(file, keys->rectified[view], &cameras->camera[view], error) ||
            !read_pose(file, keys, view, &cameras->pose[view], error))
            return false;
    return true;
}

cairn_cameras cairn_cameras_of_rig(const cairn_rig *rig) {
    cairn_pinhole left = {(float)rig->width, (float)rig->height, (float)rig->fx,
                          (float)rig->fy,    (float)rig->cx,     (float)rig->cy};
    cairn_extrinsics unmoved = {.rotation = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    cairn_cameras cameras = {{left, left}, {unmoved, unmoved}};
    cameras.camera[1].cx += (float)rig->doffs;
    cameras.pose[1].translation[0] = (float)-rig->baseline;
    return cameras;
}

bool cairn_window_suits(const cairn_array *image, const int window[2]) {
    return 10 * llabs(image->shape.dim[0] - window[0]) < window[0] &&
           10 * llabs(image->shape.dim[1] - window[1]) < window[1];
}

int cairn_window_start(const cairn_array *image, const int window[2], int axis) {
    return MAX((int)image->shape.dim[axis] - window[axis], 0);
}

static bool resize_window(const cairn_array *image, const int window[2], const cairn_array *into, cairn_error *error) {
    int64_t top = cairn_window_start(image, window, 0), left = cairn_window_start(image, window, 1),
            width = image->shape.dim[1];
    cairn_arena arena = {0};
    cairn_array part = {.dtype = CAIRN_U8, .shape = CAIRN_SHAPE(window[0], window[1], 3)};
    part.data = cairn_arena_buffer(&arena, cairn_array_bytes(&part), error);
    for (int64_t y = top; part.data && y < image->shape.dim[0]; y++)
        memcpy((uint8_t *)part.data + 3 * (y - top) * window[1], (const uint8_t *)image->data + 3 * (y * width + left),
               (size_t)(3 * (width - left)));
    bool ok = part.data && cairn_resize_image(&part, into, error);
    cairn_arena_free(&arena);
    return ok;
}

bool cairn_occupancy_frame(const cairn_fields *pair, const cairn_cameras *cameras, const int window[2],
                           const cairn_fields *sample, cairn_error *error) {
    cairn_occupancy scene = cairn_occupancy_view(sample, NULL);
    int top = cairn_window_start(pair->at, window, 0), left = cairn_window_start(pair->at, window, 1);
    double down = (double)scene.height / window[0], across = (double)scene.width / window[1];
    for (int view = 0; view < 2; view++) {
        const cairn_pinhole *stored = &cameras->camera[view];
        *scene.pose[view] = cameras->pose[view];
        *scene.camera[view] = (cairn_pinhole){.width = (float)scene.width,
                                              .height = (float)scene.height,
                                              .fx = (float)(stored->fx * across),
                                              .fy = (float)(stored->fy * down),
                                              .cx = (float)((stored->cx + 0.5 - left) * across - 0.5),
                                              .cy = (float)((stored->cy + 0.5 - top) * down - 0.5)};
        if (!resize_window(&pair->at[view], window, &sample->at[view], error))
            return false;
    }
    return true;
}
