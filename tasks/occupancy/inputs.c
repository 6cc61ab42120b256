/* The INPUT arguments of `run predict`: stereo pairs, with the calibration that predict.calib names. */
#include "tasks/occupancy/cameras.h"
#include "tasks/occupancy/parts.h"

#include <math.h>

typedef struct {
    const char *path;
    cairn_rig rig;
    const cairn_camera_keys *published; /* NULL unless the file is one of that data set's */
    cairn_cameras cameras;              /* by those keys */
} calibration;

typedef struct {
    cairn_source source;
    const cairn_source *pairs;
    const cairn_occupancy_predict *options;
    calibration shared; /* it has no path if each pair has its own */
} calibrated_source;

static bool read_calibration(const char *path, const cairn_occupancy_predict *options, cairn_arena *arena,
                             calibration *self, cairn_error *error) {
    static const char *const drivingstereo[] = {"P_rect_101", "P_rect_103"};
    *self = (calibration){.path = path};
    cairn_calibration file;
    if (!cairn_calibration_read(path, arena, &file, error))
        return false;
    if (options->cameras.count)
        return cairn_rig_of(&file, options->cameras.at, &self->rig, error);
    if (cairn_calibration_has(&file, "R_rect_101"))
        self->published = &cairn_drivingstereo_keys;
    else if (cairn_calibration_has(&file, "R_rect_03"))
        self->published = &cairn_kitti_keys;
    return cairn_rig_of(&file, cairn_calibration_has(&file, drivingstereo[0]) ? drivingstereo : NULL, &self->rig,
                        error) &&
           (!self->published || cairn_cameras_of_file(&file, self->published, &self->cameras, error));
}

static bool read_own_calibration(const calibrated_source *self, int64_t index, cairn_arena *arena, calibration *own,
                                 cairn_error *error) {
    const char *path = cairn_calibration_beside(cairn_source_input_files(self->pairs, index, arena), arena, error);
    return path && read_calibration(path, self->options, arena, own, error);
}

/* A data set's own pair is read as in training. Any other is taken whole. */
static bool frame(const calibration *self, const cairn_fields *pair, const cairn_fields *sample, cairn_error *error) {
    const int size[] = {(int)pair->at[0].shape.dim[0], (int)pair->at[0].shape.dim[1]};
    const cairn_camera_keys *keys = self->published;
    if (keys && cairn_window_suits(pair->at, keys->window))
        return cairn_occupancy_frame(pair, &self->cameras, keys->window, sample, error);
    cairn_rig rig = self->rig;
    bool differs = rig.width > 0 && fmax(fabs(size[0] / rig.height - 1), fabs(size[1] / rig.width - 1)) >= 0.1;
    if (differs && !cairn_rig_resize(&rig, size[1], size[0]))
        return cairn_fail(error,
                          "%s is for images %g wide and %g high, but this pair is %d wide and %d high\n"
                          "  give the calibration of these images, or of the ones that they were resized from",
                          self->path, rig.width, rig.height, size[1], size[0]);
    cairn_cameras cameras = cairn_cameras_of_rig(&rig);
    return cairn_occupancy_frame(pair, &cameras, size, sample, error);
}

static bool read_pair(const cairn_source *source, int64_t index, cairn_random random, cairn_arena *arena,
                      cairn_fields *sample, cairn_error *error) {
    const calibrated_source *self = (const calibrated_source *)source;
    cairn_arena scratch = {0};
    cairn_fields pair = {0};
    calibration cameras = self->shared;
    bool ok = (cameras.path || read_own_calibration(self, index, &scratch, &cameras, error)) &&
              self->pairs->read(self->pairs, index, random, &scratch, &pair, error) &&
              cairn_occupancy_allocate(self->options->resize_shape.at, self->options->roi_scale.at, false, arena,
                                       sample, error) &&
              frame(&cameras, &pair, sample, error);
    cairn_arena_free(&scratch);
    return ok;
}

static const char *pair_name(const cairn_source *source, int64_t index, cairn_arena *arena) {
    const cairn_source *pairs = ((const calibrated_source *)source)->pairs;
    return pairs->name(pairs, index, arena);
}

static cairn_names pair_files(const cairn_source *source, int64_t index, cairn_arena *arena) {
    return cairn_source_input_files(((const calibrated_source *)source)->pairs, index, arena);
}

cairn_source *cairn_occupancy_open_inputs(const void *untyped, cairn_names paths, cairn_arena *arena,
                                          cairn_error *error) {
    calibrated_source *self = CAIRN_NEW(arena, calibrated_source, 1);
    self->options = untyped;
    const char *calib = self->options->calib;
    if (!calib) {
        cairn_refuse(error, "voxels need the cameras' calibration\n"
                            "  add calib=FILE, as KITTI, DrivingStereo, Middlebury or ETH3D write it, or calib=auto");
        return NULL;
    }
    self->pairs = cairn_task_stereo.open_inputs(NULL, paths, arena, error);
    if (!self->pairs ||
        !(cairn_calibration_is_auto(calib) || read_calibration(calib, self->options, arena, &self->shared, error))) {
        error->status = CAIRN_REFUSED;
        return NULL;
    }
    self->source = (cairn_source){.count = self->pairs->count,
                                  .notice = self->pairs->notice,
                                  .files = self->pairs->files,
                                  .name = pair_name,
                                  .read = read_pair,
                                  .input_files = pair_files};
    return &self->source;
}
