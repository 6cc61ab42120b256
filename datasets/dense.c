#include "datasets/dense.h"

#include "formats/image.h"
#include "tasks/dense/dense.h"

#include <math.h>

const char *const cairn_dense_mask_names[] = {"all", "nonocc", NULL};

const char *cairn_dense_mask_text(cairn_dense_mask mask) {
    return mask == CAIRN_MASK_NONOCC ? "non-occluded pixels" : "all pixels with ground truth";
}

static bool fits_images(const char *const *files, int file, cairn_shape shape, cairn_shape wanted, cairn_error *error) {
    return cairn_shape_equal(shape, wanted) ||
           cairn_fail(error, "%s holds %s values, but %s has %dx%d pixels (height x width)", files[file],
                      cairn_shape_text(shape).text, files[0], (int)wanted.dim[0], (int)wanted.dim[1]);
}

static bool apply_mask(const char *const *files, uint8_t visible, const cairn_dense *pair, cairn_arena *arena,
                       cairn_error *error) {
    cairn_array mask;
    if (!cairn_image_read(files[CAIRN_MASK_FILE], arena, &mask, error) ||
        !fits_images(files, CAIRN_MASK_FILE, CAIRN_SHAPE(mask.shape.dim[0], mask.shape.dim[1]),
                     CAIRN_SHAPE(pair->height, pair->width), error))
        return false;
    const uint8_t *colours = mask.data;
    for (int64_t i = 0; i < cairn_dense_pixels(pair); i++)
        if (colours[3 * i] != visible)
            pair->truth[i * pair->channels] = NAN;
    return true;
}

bool cairn_dense_assemble(const cairn_task *task, const char *const *files, const cairn_array *truth, uint8_t visible,
                          cairn_arena *arena, cairn_fields *sample, cairn_error *error) {
    if (!cairn_dense_read_images(task, files[0], files[1], arena, sample, error))
        return false;
    if (!truth)
        return true;
    cairn_dense pair = cairn_dense_view(task, sample, NULL);
    cairn_array field = cairn_dense_shapes(task, pair.height, pair.width).at[CAIRN_TRUTH_FILE];
    if (!fits_images(files, CAIRN_TRUTH_FILE, truth->shape, field.shape, error))
        return false;
    pair.truth = field.data = truth->data;
    sample->at[sample->count++] = field;
    if (files[CAIRN_MASK_FILE] && !apply_mask(files, visible, &pair, arena, error))
        return false;
    if (task->complete(sample, arena, error))
        return true;
    cairn_error_prefix(error, "%s: ", files[CAIRN_TRUTH_FILE]);
    return false;
}

void cairn_dense_drop_large(const cairn_task *task, float limit, const cairn_fields *sample) {
    cairn_dense pair = cairn_dense_view(task, sample, NULL);
    float *x = pair.truth, *y = x + pair.channels - 1; /* a disparity is both */
    for (int64_t i = 0; i < cairn_dense_pixels(&pair); i++, x += pair.channels, y += pair.channels)
        if (fabsf(*x) >= limit || fabsf(*y) >= limit) {
            *x = *y = 0;
            pair.valid[i] = 0;
        }
}
