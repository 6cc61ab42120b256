#include "tasks/dense/dense.h"

#include "formats/image.h"

#include <assert.h>
#include <math.h>
#include <string.h>

static int channels_of(const cairn_task *task) {
    return strcmp(task->truth[0].axes, "HW") ? 2 : 1;
}

cairn_dense cairn_dense_view(const cairn_task *task, const cairn_fields *sample, const cairn_fields *outputs) {
    assert(sample->count > 0);
    return (cairn_dense){.height = (int)sample->at[0].shape.dim[0],
                         .width = (int)sample->at[0].shape.dim[1],
                         .channels = channels_of(task),
                         .first = cairn_fields_data(sample, task->inputs[0].name),
                         .second = cairn_fields_data(sample, task->inputs[1].name),
                         .truth = cairn_fields_data(sample, task->truth[0].name),
                         .valid = cairn_fields_data(sample, task->truth[1].name),
                         .predicted = cairn_fields_data(outputs, task->truth[0].name)};
}

static double length_of(double x, double y) {
    return sqrt(x * x + y * y);
}

double cairn_dense_length(const cairn_dense *pair, const float *map, int64_t i) {
    return pair->channels == 1 ? fabsf(map[i]) : length_of(map[2 * i], map[2 * i + 1]);
}

double cairn_dense_error(const cairn_dense *pair, int64_t i) {
    const float *predicted = pair->predicted + i * pair->channels, *truth = pair->truth + i * pair->channels;
    double x = (double)predicted[0] - truth[0];
    return pair->channels == 1 ? fabs(x) : length_of(x, (double)predicted[1] - truth[1]);
}

cairn_fields cairn_dense_shapes(const cairn_task *task, int height, int width) {
    cairn_shape image = CAIRN_SHAPE(height, width, 3), plane = CAIRN_SHAPE(height, width);
    cairn_shape map = channels_of(task) == 1 ? plane : CAIRN_SHAPE(height, width, 2);
    return (cairn_fields){4,
                          {{task->inputs[0].name, CAIRN_U8, image, NULL},
                           {task->inputs[1].name, CAIRN_U8, image, NULL},
                           {task->truth[0].name, CAIRN_F32, map, NULL},
                           {task->truth[1].name, CAIRN_U8, plane, NULL}}};
}

bool cairn_dense_read_images(const cairn_task *task, const char *first, const char *second, cairn_arena *arena,
                             cairn_fields *sample, cairn_error *error) {
    cairn_array a, b;
    if (!cairn_image_read(first, arena, &a, error) || !cairn_image_read(second, arena, &b, error))
        return false;
    if (!cairn_shape_equal(a.shape, b.shape))
        return cairn_fail(error,
                          "%s is %d wide and %d high, but %s is %d wide and %d high\n"
                          "  the two images of a %s pair must have one size",
                          first, (int)a.shape.dim[1], (int)a.shape.dim[0], second, (int)b.shape.dim[1],
                          (int)b.shape.dim[0], task->name);
    a.name = task->inputs[0].name;
    b.name = task->inputs[1].name;
    *sample = (cairn_fields){2, {a, b}};
    return true;
}

bool cairn_dense_complete(const cairn_task *task, double limit, cairn_fields *sample, cairn_arena *arena,
                          cairn_error *error) {
    cairn_dense pair = cairn_dense_view(task, sample, NULL);
    if (!pair.truth)
        return true;
    bool masked = pair.valid;
    if (!masked)
        pair.valid =
            cairn_fields_add(sample, arena, task->truth[1].name, CAIRN_U8, CAIRN_SHAPE(pair.height, pair.width), error);
    if (!pair.valid)
        return false;
    for (int64_t i = 0; i < cairn_dense_pixels(&pair); i++) {
        pair.valid[i] = (!masked || pair.valid[i]) && cairn_dense_length(&pair, pair.truth, i) < limit;
        if (!pair.valid[i])
            memset(pair.truth + i * pair.channels, 0, (size_t)pair.channels * sizeof *pair.truth);
    }
    return true;
}
