#include "formats/decode.h"

#include "formats/exif.h"
#include "formats/png_quick.h"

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

static bool read_quickly(png_structp png, png_infop info, const cairn_array *image) {
    enum { CHUNK_START = 8 }; /* libpng has taken the first IDAT's length and name */
    const cairn_bytes *rest = png_get_io_ptr(png);
    int channels = png_get_channels(png, info);
    return channels >= 3 && png_get_bit_depth(png, info) == 8 &&
           png_get_interlace_type(png, info) == PNG_INTERLACE_NONE &&
           cairn_png_read_quickly((cairn_bytes){rest->data - CHUNK_START, rest->size + CHUNK_START}, channels, image);
}

static bool read_rgb(png_structp png, png_infop info, cairn_arena *arena, cairn_array *image, cairn_error *error) {
    int64_t height = png_get_image_height(png, info), width = png_get_image_width(png, info);
    if (!cairn_allocate_array(CAIRN_U8, CAIRN_SHAPE(height, width, 3), arena, image, error))
        return false;
    if (!read_quickly(png, info, image)) {
        png_set_expand(png);
        png_set_scale_16(png);
        png_set_strip_alpha(png);
        png_set_gray_to_rgb(png);
        read_rows(png, info, image->data, 3 * (size_t)width);
    }
    png_bytep exif;
    png_uint_32 size;
    return !png_get_eXIf_1(png, info, &size, &exif) || cairn_exif_orient(exif, size, image, error);
}

static bool read_samples(png_structp png, png_infop info, cairn_arena *arena, cairn_array *values, cairn_error *error) {
    int64_t height = png_get_image_height(png, info), width = png_get_image_width(png, info);
    int64_t channels = png_get_channels(png, info), sample_bytes = png_get_bit_depth(png, info) == 16 ? 2 : 1;
    cairn_shape shape = channels == 1 ? CAIRN_SHAPE(height, width) : CAIRN_SHAPE(height, width, channels);
    if (!cairn_allocate_array(CAIRN_F32, shape, arena, values, error))
        return false;
    png_bytep stored = values->data;
    png_set_packing(png);
    read_rows(png, info, stored, (size_t)(width * channels * sample_bytes));
    for (int64_t i = cairn_shape_count(shape) - 1; i >= 0; i--) /* widened in place, so from the end */
        ((float *)values->data)[i] = (float)(sample_bytes == 2 ? png_get_uint_16(stored + 2 * i) : stored[i]);
    return true;
}

static bool read_samples16(png_structp png, png_infop info, cairn_arena *arena, cairn_array *values,
                           cairn_error *error) {
    return png_get_bit_depth(png, info) == 16
               ? read_samples(png, info, arena, values, error)
               : cairn_fail(error, "it is not a 16-bit PNG: its samples have %d bits", png_get_bit_depth(png, info));
}

typedef bool pixel_reader(png_structp png, png_infop info, cairn_arena *arena, cairn_array *array, cairn_error *error);

/* libpng's errors jump back to here. */
static bool read_guarded(png_structp png, png_infop info, pixel_reader *read_pixels, cairn_arena *arena,
                         cairn_array *array, cairn_error *error) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* ours are lower, and their message gives the size */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); /* leaves text and profiles compressed */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "eXIf", 1);
    png_read_info(png, info);
    return cairn_check_pixels(CAIRN_SHAPE(png_get_image_height(png, info), png_get_image_width(png, info)), error) &&
           read_pixels(png, info, arena, array, error);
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

static bool decode_samples(cairn_bytes bytes, cairn_arena *arena, cairn_array *values, cairn_error *error) {
    return decode(bytes, read_samples, arena, values, error);
}

bool cairn_png_read_samples(const char *path, cairn_arena *arena, cairn_array *values, cairn_error *error) {
    return cairn_decode_file(path, decode_samples, arena, values, error);
}

static bool decode_samples16(cairn_bytes bytes, cairn_arena *arena, cairn_array *values, cairn_error *error) {
    return decode(bytes, read_samples16, arena, values, error);
}

bool cairn_png_read_grey16(const char *path, cairn_arena *arena, cairn_array *values, cairn_error *error) {
    return cairn_decode_file(path, decode_samples16, arena, values, error) &&
           (values->shape.rank == 2 || cairn_fail(error, "cannot read %s: it is not a 16-bit grey PNG", path));
}

bool cairn_png_read_rgb16(const char *path, cairn_arena *arena, cairn_array *values, cairn_error *error) {
    return cairn_decode_file(path, decode_samples16, arena, values, error) &&
           (values->shape.dim[2] == 3 || cairn_fail(error, "cannot read %s: it is not a 16-bit RGB PNG", path));
}
