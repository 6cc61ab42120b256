#include "core/files.h"
#include "formats/image.h"

#include <assert.h>
#include <math.h>
#include <png.h>

/* libpng stores the samples of a linear format as they are, in 16 bits. */
static bool write_samples(const char *path, cairn_shape shape, const void *samples, bool sixteen_bits,
                          cairn_error *error) {
    assert(shape.rank == 2 || (shape.rank == 3 && shape.dim[2] == 3));
    png_image png = {.version = PNG_IMAGE_VERSION,
                     .height = (png_uint_32)shape.dim[0],
                     .width = (png_uint_32)shape.dim[1],
                     .format =
                         (shape.rank == 3 ? PNG_FORMAT_FLAG_COLOR : 0) | (sixteen_bits ? PNG_FORMAT_FLAG_LINEAR : 0)};
    cairn_arena scratch = {0};
    png_alloc_size_t size = 4 * (size_t)cairn_shape_count(shape) + 1024; /* room for samples that do not compress */
    void *bytes = cairn_arena_buffer(&scratch, size, error);
    bool ok = bytes && (png_image_write_to_memory(&png, bytes, &size, false, samples, 0, NULL) ||
                        cairn_fail(error, "cannot write %s: %s", path, png.message));
    ok = ok && cairn_write_file(path, bytes, size, error);
    cairn_arena_free(&scratch);
    return ok;
}

bool cairn_png_write(const char *path, const cairn_array *image, cairn_error *error) {
    assert(image->dtype == CAIRN_U8);
    return write_samples(path, image->shape, image->data, false, error);
}

bool cairn_png_write16(const char *path, const cairn_array *values, cairn_error *error) {
    assert(values->dtype == CAIRN_F32);
    cairn_arena scratch = {0};
    size_t count = (size_t)cairn_shape_count(values->shape);
    uint16_t *samples = cairn_arena_buffer(&scratch, count * sizeof *samples, error);
    for (size_t i = 0; samples && i < count; i++)
        samples[i] = (uint16_t)lrintf(fminf(fmaxf(((const float *)values->data)[i], 0), UINT16_MAX));
    bool ok = samples && write_samples(path, values->shape, samples, true, error);
    cairn_arena_free(&scratch);
    return ok;
}
