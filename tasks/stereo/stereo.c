#include "tasks/stereo/parts.h"

#include "formats/image.h"

#include <assert.h>
#include <math.h>

static void *data_of(const cairn_fields *sample, const char *name) {
    const cairn_array *field = cairn_fields_find(sample, name);
    return field ? field->data : NULL;
}

cairn_stereo cairn_stereo_view(const cairn_fields *sample) {
    assert(sample->count > 0);
    return (cairn_stereo){.height = (int)sample->at[0].shape.dim[0],
                          .width = (int)sample->at[0].shape.dim[1],
                          .left = data_of(sample, "left"),
                          .right = data_of(sample, "right"),
                          .disparity = data_of(sample, "disparity"),
                          .valid = data_of(sample, "valid")};
}

cairn_fields cairn_stereo_shapes(int height, int width) {
    cairn_shape image = CAIRN_SHAPE(height, width, 3), map = CAIRN_SHAPE(height, width);
    return (cairn_fields){4,
                          {{"left", CAIRN_U8, image, NULL},
                           {"right", CAIRN_U8, image, NULL},
                           {"disparity", CAIRN_F32, map, NULL},
                           {"valid", CAIRN_U8, map, NULL}}};
}

bool cairn_stereo_allocate(int height, int width, cairn_arena *arena, cairn_fields *sample, cairn_error *error) {
    *sample = cairn_stereo_shapes(height, width);
    return cairn_fields_allocate(sample, arena, error);
}

bool cairn_stereo_read_images(const char *left, const char *right, cairn_arena *arena, cairn_fields *sample,
                              cairn_error *error) {
    cairn_array a, b;
    if (!cairn_image_read(left, arena, &a, error) || !cairn_image_read(right, arena, &b, error))
        return false;
    if (!cairn_shape_equal(a.shape, b.shape))
        return cairn_fail(error,
                          "%s is %d wide and %d high, but %s is %d wide and %d high\n"
                          "  the two views of a pair must be rectified to one size",
                          left, (int)a.shape.dim[1], (int)a.shape.dim[0], right, (int)b.shape.dim[1],
                          (int)b.shape.dim[0]);
    a.name = "left";
    b.name = "right";
    *sample = (cairn_fields){2, {a, b}};
    return true;
}

static cairn_fields example(void) {
    return cairn_batch_shapes(cairn_stereo_shapes(64, 128), 1);
}

static bool complete(cairn_fields *sample, cairn_arena *arena, cairn_error *error) {
    cairn_stereo pair = cairn_stereo_view(sample);
    if (!pair.disparity)
        return true;
    bool masked = pair.valid;
    if (!masked)
        pair.valid = cairn_fields_add(sample, arena, "valid", CAIRN_U8, CAIRN_SHAPE(pair.height, pair.width), error);
    if (!pair.valid)
        return false;
    for (int64_t i = 0; i < (int64_t)pair.height * pair.width; i++) {
        pair.valid[i] = (!masked || pair.valid[i]) && isfinite(pair.disparity[i]);
        if (!pair.valid[i])
            pair.disparity[i] = 0;
        if (pair.disparity[i] < 0)
            return cairn_fail(error,
                              "the disparity at column %d, row %d is %g\n"
                              "  disparity is positive; mark unknown pixels with inf or NaN, or with 0 in `valid`",
                              (int)(i % pair.width), (int)(i / pair.width), pair.disparity[i]);
    }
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

const cairn_task cairn_task_stereo = {
    .name = "stereo",
    .inputs = inputs,
    .truth = truth,
    .scores = (const char *const[]){"epe", "epe_constant", "bad1", "bad2", "bad3", "d1", NULL},
    .monitor = "epe",
    .example = example,
    .complete = complete,
    .tally_start = cairn_stereo_tally_start,
    .tally_add = cairn_stereo_tally_add,
    .tally_scores = cairn_stereo_tally_scores,
    .record_scores = cairn_stereo_record_scores,
    .write_picture = cairn_stereo_write_picture,
    .open_inputs = cairn_stereo_open_inputs,
    .write_prediction = cairn_stereo_write_prediction,
};
