#include "tasks/stereo/parts.h"

#include "tasks/dense/errors.h"
#include "tasks/dense/pictures.h"

#include <math.h>

static const cairn_task *const task = &cairn_task_stereo;

cairn_stereo cairn_stereo_view(const cairn_fields *sample) {
    cairn_dense pair = cairn_dense_view(task, sample, NULL);
    return (cairn_stereo){pair.height, pair.width, pair.first, pair.second, pair.truth, pair.valid};
}

cairn_fields cairn_stereo_shapes(int height, int width) {
    return cairn_dense_shapes(task, height, width);
}

bool cairn_stereo_allocate(int height, int width, cairn_arena *arena, cairn_fields *sample, cairn_error *error) {
    *sample = cairn_stereo_shapes(height, width);
    return cairn_fields_allocate(sample, arena, error);
}

bool cairn_stereo_read_images(const char *left, const char *right, cairn_arena *arena, cairn_fields *sample,
                              cairn_error *error) {
    return cairn_dense_read_images(task, left, right, arena, sample, error);
}

static cairn_fields example(void) {
    return cairn_batch_shapes(cairn_stereo_shapes(64, 128), 1);
}

static bool complete(cairn_fields *sample, cairn_arena *arena, cairn_error *error) {
    if (!cairn_dense_complete(task, INFINITY, sample, arena, error))
        return false;
    cairn_stereo pair = cairn_stereo_view(sample);
    for (int64_t i = 0; pair.disparity && i < (int64_t)pair.height * pair.width; i++)
        if (pair.disparity[i] < 0)
            return cairn_fail(error,
                              "the disparity at column %d, row %d is %g\n"
                              "  disparity is positive; mark unknown pixels with inf or NaN, or with 0 in `valid`",
                              (int)(i % pair.width), (int)(i / pair.width), pair.disparity[i]);
    return true;
}

static const cairn_field_spec inputs[] = {
    {.name = "left", .dtype = CAIRN_U8, .axes = "HW3"},
    {.name = "right", .dtype = CAIRN_U8, .axes = "HW3"},
    {0},
};

static const cairn_field_spec truth[] = {
    {.name = "disparity", .dtype = CAIRN_F32, .axes = "HW"},
    {.name = "valid", .dtype = CAIRN_U8, .axes = "HW", .derived = true},
    {0},
};

static const cairn_field_spec model_outputs[] = {
    {.name = "disparity", .dtype = CAIRN_F32, .axes = "HW"},
    {.name = "mono", .dtype = CAIRN_F32, .axes = "HW", .optional = true},
    {0},
};

const cairn_task cairn_task_stereo = {
    .name = "stereo",
    .inputs = inputs,
    .truth = truth,
    .outputs = model_outputs,
    .scores = cairn_stereo_scores,
    .monitor = "epe",
    .example = example,
    .complete = complete,
    .tally_start = cairn_stereo_tally_start,
    .tally_add = cairn_stereo_tally_add,
    .tally_scores = cairn_stereo_tally_scores,
    .scores_pixels = true,
    .averaging_text = cairn_dense_averaging_text,
    .record_scores = cairn_stereo_record_scores,
    .write_picture = cairn_dense_write_picture,
    .predict = {.name = "stereo",
                .summary = "The files that `run predict` writes for stereo",
                .options = cairn_stereo_predict_options,
                .config_size = sizeof(cairn_stereo_predict),
                .check = cairn_stereo_check_predict},
    .open_inputs = cairn_stereo_open_inputs,
    .prepare_prediction = cairn_stereo_prepare_prediction,
    .write_prediction = cairn_stereo_write_prediction,
};
