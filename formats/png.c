#include "formats/decode.h"

#include <assert.h>
#include <png.h>
#include <string.h>

static void on_error(png_structp png, png_const_charp message) {
    cairn_fail((cairn_error *)png_get_error_ptr(png), "damaged PNG: %s", message);
    png_longjmp(png, 1);
}

/* Warnings are about chunks that hold no pixels, such as a colour profile. */
static void on_warning(png_structp png, png_const_charp message) {
    (void)png, (void)message;
}

static void take_bytes(png_structp png, png_bytep into, size_t count) {
    cairn_bytes *rest = png_get_io_ptr(png);
    if (count > rest->size)
        png_error(png, "the file ends early");
    memcpy(into, rest->data, count);
    rest->data += count;
    rest->size -= count;
}

static void read_rows(png_structp png, png_infop info, png_bytep pixels, size_t stride) {
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    assert(png_get_rowbytes(png, info) <= stride);
    for (int pass = 0; pass < passes; pass++)
        for (size_t y = 0; y < png_get_image_height(png, info); y++)
            png_read_row(png, pixels + y * stride, NULL);
    png_read_end(png, NULL);
}

static bool read_rgb(png_structp png, png_infop info, cairn_arena *arena, cairn_array *image, cairn_error *error) {
    int64_t height = png_get_image_height(png, info), width = png_get_image_width(png, info);
    if (!cairn_allocate_pixels(CAIRN_U8, CAIRN_SHAPE(height, width, 3), arena, image, error))
        return false;
    png_set_expand(png);
    png_set_scale_16(png);
    png_set_strip_alpha(png);
    png_set_gray_to_rgb(png);
    read_rows(png, info, image->data, 3 * (size_t)width);
    return true;
}

static bool read_grey16(png_structp png, png_infop info, cairn_arena *arena, cairn_array *values, cairn_error *error) {
    int64_t height = png_get_image_height(png, info), width = png_get_image_width(png, info);
    if (png_get_bit_depth(png, info) != 16 || png_get_color_type(png, info) != PNG_COLOR_TYPE_GRAY)
        return cairn_fail(error, "it is not a 16-bit grey PNG");
    if (!cairn_allocate_pixels(CAIRN_F32, CAIRN_SHAPE(height, width), arena, values, error))
        return false;
    png_bytep stored = values->data;
    read_rows(png, info, stored, 2 * (size_t)width);
    for (int64_t i = height * width - 1; i >= 0; i--) /* widened in place, so from the end */
        ((float *)values->data)[i] = png_get_uint_16(stored + 2 * i);
    return true;
}

typedef bool pixel_reader(png_structp png, png_infop info, cairn_arena *arena, cairn_array *array, cairn_error *error);

/* libpng's errors jump back to here. */
static bool read_guarded(png_structp png, png_infop info, pixel_reader *read_pixels, cairn_arena *arena,
                         cairn_array *array, cairn_error *error) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* ours are lower, and their message gives the size */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); /* leaves text and profiles compressed */
    png_read_info(png, info);
    return read_pixels(png, info, arena, array, error);
}

static bool decode(cairn_bytes bytes, pixel_reader *read_pixels, cairn_arena *arena, cairn_array *array,
                   cairn_error *error) {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, &bytes, take_bytes);
    bool ok = info ? read_guarded(png, info, read_pixels, arena, array, error) : cairn_fail(error, "out of memory");
    png_destroy_read_struct(&png, &info, NULL);
    return ok;
}

bool cairn_decode_png(cairn_bytes bytes, cairn_arena *arena, cairn_array *array, cairn_error *error) {
    return decode(bytes, read_rgb, arena, array, error);
}

static bool decode_grey16(cairn_bytes bytes, cairn_arena *arena, cairn_array *values, cairn_error *error) {
    return decode(bytes, read_grey16, arena, values, error);
}

bool cairn_png_read_grey16(const char *path, cairn_arena *arena, cairn_array *values, cairn_error *error) {
    return cairn_decode_file(path, decode_grey16, arena, values, error);
}

bool cairn_png_write(const char *path, const cairn_array *image, cairn_error *error) {
    assert(image->dtype == CAIRN_U8 && image->shape.rank == 3 && image->shape.dim[2] == 3);
    png_image png = {.version = PNG_IMAGE_VERSION,
                     .height = (png_uint_32)image->shape.dim[0],
                     .width = (png_uint_32)image->shape.dim[1],
                     .format = PNG_FORMAT_RGB};
    cairn_arena scratch = {0};
    png_alloc_size_t size = 2 * cairn_array_bytes(image) + 1024; /* room for pixels that do not compress */
    void *bytes = cairn_arena_buffer(&scratch, size, error);
    bool ok = bytes && (png_image_write_to_memory(&png, bytes, &size, false, image->data, 0, NULL) ||
                        cairn_fail(error, "cannot write %s: %s", path, png.message));
    ok = ok && cairn_write_file(path, bytes, size, error);
    cairn_arena_free(&scratch);
    return ok;
}
