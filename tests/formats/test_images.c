#include "core/files.h"
#include "core/random.h"
#include "formats/exif.h"
#include "formats/image.h"
#include "formats/pfm.h"
#include "formats/png_quick.h"
#include "tests/support/fixtures.h"

#include <libdeflate.h>
#include <png.h>
#include <stdlib.h>

#include <jpeglib.h>

static const uint8_t *read_rgb(cairn_test *test, const char *path, int height, int width) {
    cairn_array image;
    expect_ok(test, cairn_image_read(path, &test->arena, &image, &test->error));
    expect(image.dtype == CAIRN_U8 && cairn_shape_equal(image.shape, CAIRN_SHAPE(height, width, 3)));
    return image.data;
}

TEST(every_kind_of_png_becomes_rgb) {
    static const struct {
        int bit_depth, colour_type;
        uint8_t stored[16], rgb[6];
    } kinds[] = {
        {1, PNG_COLOR_TYPE_GRAY, {0x00, 0x80}, {0, 0, 0, 255, 255, 255}},
        {8, PNG_COLOR_TYPE_GRAY, {7, 200}, {7, 7, 7, 200, 200, 200}},
        {16, PNG_COLOR_TYPE_GRAY, {7, 7, 255, 255}, {7, 7, 7, 255, 255, 255}},
        {8, PNG_COLOR_TYPE_GRAY_ALPHA, {7, 0, 200, 128}, {7, 7, 7, 200, 200, 200}},
        {4, PNG_COLOR_TYPE_PALETTE, {0x00, 0x50}, {0, 0, 0, 5, 10, 15}},
        {8, PNG_COLOR_TYPE_RGB, {1, 2, 3, 4, 5, 6}, {1, 2, 3, 4, 5, 6}},
        {8, PNG_COLOR_TYPE_RGBA, {1, 2, 3, 0, 4, 5, 6, 9}, {1, 2, 3, 4, 5, 6}},
        {16, PNG_COLOR_TYPE_RGBA, {1, 1, 2, 2, 3, 3, 0, 0, 4, 4, 5, 5, 6, 6, 9, 9}, {1, 2, 3, 4, 5, 6}},
    };
    for (int i = 0; i < 2 * CAIRN_COUNT(kinds); i++) {
        test_png_format format = {2, 1, kinds[i / 2].bit_depth, kinds[i / 2].colour_type, i % 2};
        const char *path = test_write_png(test, "a.PNG", format, kinds[i / 2].stored);
        assert_memory_equal(read_rgb(test, path, 2, 1), kinds[i / 2].rgb, 6);
    }
}

TEST(sixteen_bit_values_are_read_as_stored) {
    const uint8_t stored[] = {0, 0, 0, 1, 1, 0, 255, 255};
    const char *path = test_write_png(test, "a.png", (test_png_format){2, 2, 16, PNG_COLOR_TYPE_GRAY, true}, stored);
    cairn_array values;
    expect_ok(test, cairn_png_read_grey16(path, &test->arena, &values, &test->error));
    assert_memory_equal(values.data, ((float[]){0, 1, 256, 65535}), 4 * sizeof(float));
    expect_error(test,
                 cairn_png_read_grey16(test_write_ramp(test, "b.png", 2, 2, 0), &test->arena, &values, &test->error),
                 "b.png: it is not a 16-bit PNG: its samples have 8 bits");
}

TEST(samples_of_any_png_are_read_as_stored) {
    static const struct {
        int bit_depth, colour_type, channels;
        uint8_t stored[8];
        float values[4];
    } kinds[] = {
        {1, PNG_COLOR_TYPE_GRAY, 1, {0x80}, {1}},
        {4, PNG_COLOR_TYPE_PALETTE, 1, {0x50}, {5}},
        {8, PNG_COLOR_TYPE_GRAY_ALPHA, 2, {7, 9}, {7, 9}},
        {8, PNG_COLOR_TYPE_RGBA, 4, {1, 2, 3, 0}, {1, 2, 3, 0}},
        {16, PNG_COLOR_TYPE_RGB, 3, {128, 0, 1, 2, 0, 1}, {32768, 258, 1}},
    };
    for (int i = 0; i < CAIRN_COUNT(kinds); i++) {
        test_png_format format = {1, 1, kinds[i].bit_depth, kinds[i].colour_type, false};
        const char *path = test_write_png(test, "a.png", format, kinds[i].stored);
        cairn_array got;
        expect_ok(test, cairn_png_read_samples(path, &test->arena, &got, &test->error));
        int channels = kinds[i].channels;
        expect(cairn_shape_equal(got.shape, channels == 1 ? CAIRN_SHAPE(1, 1) : CAIRN_SHAPE(1, 1, channels)));
        assert_memory_equal(got.data, kinds[i].values, cairn_array_bytes(&got));
    }
}

TEST(sixteen_bit_values_are_written_rounded_and_clamped) {
    float values[] = {-1, 0.6F, 258, 65535, 1e9F, NAN}, want[] = {0, 1, 258, 65535, 65535, 0};
    const char *grey = test_path(test, "grey.png"), *rgb = test_path(test, "rgb.png");
    expect_ok(test, cairn_png_write16(grey, &(cairn_array){"", CAIRN_F32, CAIRN_SHAPE(2, 3), values}, &test->error));
    expect_ok(test, cairn_png_write16(rgb, &(cairn_array){"", CAIRN_F32, CAIRN_SHAPE(2, 1, 3), values}, &test->error));
    cairn_array got;
    expect_ok(test, cairn_png_read_grey16(grey, &test->arena, &got, &test->error));
    assert_memory_equal(got.data, want, sizeof want);
    expect_ok(test, cairn_png_read_rgb16(rgb, &test->arena, &got, &test->error));
    assert_memory_equal(got.data, want, sizeof want);
    expect_error(test, cairn_png_read_grey16(rgb, &test->arena, &got, &test->error), "not a 16-bit grey PNG");
    expect_error(test, cairn_png_read_rgb16(grey, &test->arena, &got, &test->error), "not a 16-bit RGB PNG");
}

TEST(ppm_and_pgm_become_rgb) {
    const char *cases[][2] = {{"P6\n2 1\n255\n\nbcdef", "\nbcdef"},
                              {"P6 # a comment\r\n2\t1\r\n255\r\nabcdef", "abcdef"},
                              {"P6 2 1 255\r\nbcdef", "\nbcdef"},
                              {"P5\n#\n2 1\n255\nab\n", "aaabbb"},
                              {"P5\n2 1\n3\n\1\3", "\x55\x55\x55\xFF\xFF\xFF"},
                              {"P6\n2 1\n65535\naabbccddeeff", "abcdef"}};
    for (int i = 0; i < CAIRN_COUNT(cases); i++)
        assert_memory_equal(read_rgb(test, test_write(test, "a.PPM", cases[i][0]), 1, 2), cases[i][1], 6);
}

TEST(a_bad_ppm_is_named) {
    const char *cases[][2] = {{"P3\n1 1\n255\n1 2 3\n", "a.ppm: it is not a PNG, a JPEG, or a binary PPM"},
                              {"P6\n1 1\n", "lacks a width, a height or a largest value"},
                              {"P6\n99999999999999999999 1\n255\n", "the limits are"},
                              {"P6\n2 1\n255\nabc", "calls for 6 bytes of values, but 3 follow"}};
    cairn_array image;
    for (int i = 0; i < CAIRN_COUNT(cases); i++)
        expect_error(test, cairn_image_read(test_write(test, "a.ppm", cases[i][0]), &test->arena, &image, &test->error),
                     cases[i][1]);
}

TEST(noise_survives_writing_a_png) {
    uint8_t noise[67 * 101 * 3];
    cairn_random random = cairn_random_named(1, "noise");
    for (int i = 0; i < CAIRN_COUNT(noise); i++)
        noise[i] = (uint8_t)cairn_random_bits(&random);
    const char *path = test_path(test, "a.png");
    expect_ok(test, cairn_png_write(path, &(cairn_array){"", CAIRN_U8, CAIRN_SHAPE(67, 101, 3), noise}, &test->error));
    assert_memory_equal(read_rgb(test, path, 67, 101), noise, sizeof noise);
}

static void add_chunk(FILE *file, const char *name, const void *contents, size_t size) {
    uint8_t length[4], checksum[4];
    png_save_uint_32(length, (png_uint_32)size);
    png_save_uint_32(checksum, libdeflate_crc32(libdeflate_crc32(0, name, 4), contents, size));
    expect(fwrite(length, 4, 1, file) && fwrite(name, 4, 1, file) && fwrite(contents, 1, size, file) == size &&
           fwrite(checksum, 4, 1, file));
}

enum { EXIF_BYTES = 26, ORIENTATION_AT = 19, NOISE_HEIGHT = 20, NOISE_WIDTH = 31 };

static const uint8_t *exif_with(cairn_test *test, int orientation) {
    uint8_t *exif = cairn_arena_copy(&test->arena, "MM\0*\0\0\0\10\0\1\1\22\0\3\0\0\0\1\0\0\0\0\0\0\0", EXIF_BYTES);
    exif[ORIENTATION_AT] = (uint8_t)orientation;
    return exif;
}

/* Noise, whose rows take the first `filters` of PNG's filters in turn. Its steps are small, so that Paeth's has ties.
 */
static const char *write_filtered(cairn_test *test, int channels, int filters, int orientation) {
    uint8_t rows[NOISE_HEIGHT * (1 + 4 * NOISE_WIDTH)], packed[2 * sizeof rows];
    size_t stride = 1 + (size_t)channels * NOISE_WIDTH;
    cairn_random random = cairn_random_named(1, "rows");
    for (size_t i = 0; i < NOISE_HEIGHT * stride; i++)
        rows[i] = (uint8_t)(i % stride ? cairn_random_below(&random, 7) - 3 : (int)(i / stride + 4) % filters);
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(1);
    size_t size = libdeflate_zlib_compress(deflater, rows, NOISE_HEIGHT * stride, packed, sizeof packed);
    libdeflate_free_compressor(deflater);

    const char *path = test_path(test, "filtered.png");
    FILE *file = fopen(path, "wb");
    expect(file && fputs("\x89PNG\r\n\x1A\n", file) >= 0);
    uint8_t colour_type = channels == 3 ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_RGBA;
    add_chunk(file, "IHDR", (uint8_t[13]){[3] = NOISE_WIDTH, [7] = NOISE_HEIGHT, 8, colour_type}, 13);
    if (orientation)
        add_chunk(file, "eXIf", exif_with(test, orientation), EXIF_BYTES);
    add_chunk(file, "IDAT", packed, 100);
    add_chunk(file, "IDAT", packed + 100, size - 100);
    add_chunk(file, "IEND", "", 0);
    fclose(file);
    return path;
}

TEST(the_quick_reader_undoes_every_filter_as_libpng_does) {
    for (int channels = 3; channels <= 4; channels++) {
        const char *path = write_filtered(test, channels, 5, 0);
        cairn_array samples;
        expect_ok(test, cairn_png_read_samples(path, &test->arena, &samples, &test->error));
        cairn_bytes file = test_read_bytes(test, path);
        uint8_t rgb[NOISE_HEIGHT * NOISE_WIDTH * 3];
        enum { FIRST_IDAT = 33 };
        expect(cairn_png_read_quickly((cairn_bytes){file.data + FIRST_IDAT, file.size - FIRST_IDAT}, channels,
                                      &(cairn_array){"", CAIRN_U8, CAIRN_SHAPE(NOISE_HEIGHT, NOISE_WIDTH, 3), rgb}));
        for (int i = 0; i < CAIRN_COUNT(rgb); i++)
            expect(rgb[i] == ((const float *)samples.data)[i / 3 * channels + i % 3]);
    }
}

TEST(a_png_with_an_unknown_filter_is_named) {
    cairn_array image;
    const char *path = write_filtered(test, 3, 6, 0);
    expect_error(test, cairn_image_read(path, &test->arena, &image, &test->error), "filtered.png: damaged PNG");
}

/* Newer versions of libpng pass over damage to the chunk that ends the file. */
TEST(a_png_with_a_changed_byte_is_named_or_keeps_its_pixels) {
    enum { IEND_BYTES = 12 };
    const char *path = write_filtered(test, 3, 5, 0);
    const uint8_t *pixels = read_rgb(test, path, NOISE_HEIGHT, NOISE_WIDTH);
    cairn_bytes file = test_read_bytes(test, path);
    size_t end = file.size - IEND_BYTES;
    for (size_t at = 8; at < file.size; at += at + 11 < end ? 11 : 1) {
        file.data[at] ^= 4;
        path = test_write_bytes(test, "changed.png", file.data, file.size);
        file.data[at] ^= 4;
        cairn_array image;
        bool read = cairn_image_read(path, &test->arena, &image, &test->error);
        if (read && at >= end)
            assert_memory_equal(image.data, pixels, (size_t)NOISE_HEIGHT * NOISE_WIDTH * 3);
        else
            expect_error(test, read, path);
    }
}

TEST(every_exif_orientation_is_applied) {
    enum {
        TOP_RIGHT = NOISE_WIDTH - 1,
        BOTTOM_LEFT = (NOISE_HEIGHT - 1) * NOISE_WIDTH,
        BOTTOM_RIGHT = BOTTOM_LEFT + TOP_RIGHT
    };
    static const struct {
        ptrdiff_t first, across, down; /* among the stored pixels: the first one shown, and the steps from it */
    } shown[] = {{0, 1, NOISE_WIDTH},
                 {TOP_RIGHT, -1, NOISE_WIDTH},
                 {BOTTOM_RIGHT, -1, -NOISE_WIDTH},
                 {BOTTOM_LEFT, 1, -NOISE_WIDTH},
                 {0, NOISE_WIDTH, 1},
                 {BOTTOM_LEFT, -NOISE_WIDTH, 1},
                 {BOTTOM_RIGHT, -NOISE_WIDTH, -1},
                 {TOP_RIGHT, NOISE_WIDTH, -1},
                 {0, 1, NOISE_WIDTH}}; /* there is no ninth */
    const uint8_t *stored = read_rgb(test, write_filtered(test, 3, 5, 0), NOISE_HEIGHT, NOISE_WIDTH);
    for (int i = 0; i < CAIRN_COUNT(shown); i++) {
        int width = labs(shown[i].across) == 1 ? NOISE_WIDTH : NOISE_HEIGHT,
            height = NOISE_HEIGHT * NOISE_WIDTH / width;
        const uint8_t *got = read_rgb(test, write_filtered(test, 3, 5, i + 1), height, width);
        for (int y = 0; y < height; y++)
            for (int x = 0; x < width; x++, got += 3)
                assert_memory_equal(got, stored + 3 * (shown[i].first + x * shown[i].across + y * shown[i].down), 3);
    }
}

/* 9 rows of 17 pixels, each (200, 100, 50), or those inks with a fourth of 128. */
static const char *write_jpeg(cairn_test *test, J_COLOR_SPACE stored, bool progressive, int orientation) {
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    int channels = stored == JCS_CMYK || stored == JCS_YCCK ? 4 : 3;
    unsigned char *bytes = NULL, row[17 * 4], segment[sizeof CAIRN_EXIF_TAG + EXIF_BYTES] = CAIRN_EXIF_TAG;
    unsigned long size = 0;
    for (int i = 0; i < CAIRN_COUNT(row); i++)
        row[i] = i % channels == 3 ? 128 : 200 >> i % channels;
    memcpy(segment + sizeof CAIRN_EXIF_TAG, exif_with(test, orientation), EXIF_BYTES);
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &bytes, &size);
    jpeg.image_height = 9;
    jpeg.image_width = 17;
    jpeg.input_components = channels;
    jpeg.in_color_space = channels == 4 ? JCS_CMYK : JCS_RGB;
    jpeg_set_defaults(&jpeg);
    jpeg_set_colorspace(&jpeg, stored);
    if (progressive)
        jpeg_simple_progression(&jpeg);
    jpeg_start_compress(&jpeg, TRUE);
    jpeg_write_marker(&jpeg, JPEG_APP0 + 1, (const JOCTET *)"other data", 10);
    jpeg_write_marker(&jpeg, JPEG_APP0 + 1, segment, sizeof segment);
    while (jpeg.next_scanline < jpeg.image_height)
        jpeg_write_scanlines(&jpeg, (JSAMPROW[]){row}, 1);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    const char *path = test_write_bytes(test, "photo.JPG", bytes, size);
    free(bytes);
    return path;
}

TEST(every_kind_of_jpeg_becomes_rgb) {
    static const struct {
        J_COLOR_SPACE stored;
        int rgb[3];
    } kinds[] = {{JCS_YCbCr, {200, 100, 50}},
                 {JCS_GRAYSCALE, {124, 124, 124}},
                 {JCS_CMYK, {100, 50, 25}},
                 {JCS_YCCK, {100, 50, 25}}};
    for (int i = 0; i < 2 * CAIRN_COUNT(kinds); i++) {
        const uint8_t *got = read_rgb(test, write_jpeg(test, kinds[i / 2].stored, i % 2, 1), 9, 17);
        const int *want = kinds[i / 2].rgb;
        for (int at = 0; at < 9 * 17 * 3; at++)
            expect_near(got[at], want[at % 3], 3);
    }
}

TEST(a_jpeg_taken_on_its_side_is_turned) {
    read_rgb(test, write_jpeg(test, JCS_YCbCr, false, 6), 17, 9);
}

TEST(a_file_cut_anywhere_is_named) {
    const char *paths[] = {test_write_ramp(test, "a.png", 9, 17, 0), write_jpeg(test, JCS_YCbCr, true, 1)};
    cairn_array image;
    for (int i = 0; i < CAIRN_COUNT(paths); i++) {
        cairn_bytes whole = test_read_bytes(test, paths[i]);
        for (size_t size = 0; size < whole.size; size += 7) {
            const char *cut = test_write_bytes(test, "cut", whole.data, size);
            expect_error(test, cairn_image_read(cut, &test->arena, &image, &test->error), cut);
        }
    }
}

TEST(sizes_past_the_limits_are_refused) {
    cairn_array array;
    cairn_bytes jpeg = test_read_bytes(test, write_jpeg(test, JCS_YCbCr, false, 1));
    char *frame = memmem(jpeg.data, jpeg.size, "\xFF\xC0", 2);
    expect(frame);
    memset(frame + 5, 0x70, 4); /* the height and the width */
    const char *path = test_write_bytes(test, "huge.jpg", jpeg.data, jpeg.size);
    expect_error(test, cairn_image_read(path, &test->arena, &array, &test->error), "a width of 28784");
    path = test_write_ramp(test, "wide.png", 1, CAIRN_MAX_IMAGE_SIDE + 1, 0);
    expect_error(test, cairn_image_read(path, &test->arena, &array, &test->error), "the limits are 1 to 32768");
    path = test_write(test, "huge.pfm", "Pf\n99999999999999999999 4000000000\n-1\n");
    expect_error(test, cairn_pfm_read(path, &test->arena, &array, &test->error), "the limits are");
}

static const char *write_pfm(cairn_test *test, const char *header, const char values[8]) {
    char bytes[64];
    memcpy(stpcpy(bytes, header), values, 8);
    return test_write_bytes(test, "a.pfm", bytes, strlen(header) + 8);
}

TEST(pfm_is_read_bottom_up_in_either_byte_order_with_any_spacing) {
    const char *little = "\n\0\x80\x3F\0\0\0\x40",
               *big = "\x3F\x80\0\n\x40\0\0\0"; /* one value starts like a line end */
    const char *headers[] = {"Pf\n1 2\n-1.0\n", "Pf \n1  2 \n-0.003922 \n", "Pf\r\n1 2\r\n-1\r\n", "Pf 1\n2\t1e0\n"};
    for (int i = 0; i < CAIRN_COUNT(headers); i++) {
        cairn_array values;
        const char *path = write_pfm(test, headers[i], strchr(headers[i], '-') ? little : big);
        expect_ok(test, cairn_pfm_read(path, &test->arena, &values, &test->error));
        expect(cairn_shape_equal(values.shape, CAIRN_SHAPE(2, 1)));
        assert_memory_equal(values.data, ((float[]){2, 1 + 10 * 0x1p-23f}), 2 * sizeof(float));
    }
}

TEST(a_bad_pfm_is_named) {
    const char *cases[][2] = {{"P5\n1 2\n255\n", "a.pfm: it is not a PFM"},
                              {"Pf\n1 2\n", "lacks a width, a height or a scale"},
                              {"Pf\n-1 -2\n-1\n", "a width of -1"},
                              {"Pf\n2 2\n-1\n", "calls for 16 bytes of values, but 8 follow"}};
    cairn_array values;
    for (int i = 0; i < CAIRN_COUNT(cases); i++)
        expect_error(test,
                     cairn_pfm_read(write_pfm(test, cases[i][0], "abcdefgh"), &test->arena, &values, &test->error),
                     cases[i][1]);
}

TEST(pfm_keeps_every_bit) {
    float values[] = {1, -2.5f, INFINITY, NAN, 1e-40f, 0};
    const cairn_shape shapes[] = {CAIRN_SHAPE(2, 3), CAIRN_SHAPE(2, 1, 3)};
    for (int i = 0; i < CAIRN_COUNT(shapes); i++) {
        const char *path = test_path(test, "a.pfm");
        cairn_array got;
        expect_ok(test, cairn_pfm_write(path, &(cairn_array){"", CAIRN_F32, shapes[i], values}, &test->error));
        expect_ok(test, cairn_pfm_read(path, &test->arena, &got, &test->error));
        expect(cairn_shape_equal(got.shape, shapes[i]));
        assert_memory_equal(got.data, values, sizeof values);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(every_kind_of_png_becomes_rgb),
        TEST_CASE(sixteen_bit_values_are_read_as_stored),
        TEST_CASE(samples_of_any_png_are_read_as_stored),
        TEST_CASE(sixteen_bit_values_are_written_rounded_and_clamped),
        TEST_CASE(ppm_and_pgm_become_rgb),
        TEST_CASE(a_bad_ppm_is_named),
        TEST_CASE(noise_survives_writing_a_png),
        TEST_CASE(the_quick_reader_undoes_every_filter_as_libpng_does),
        TEST_CASE(a_png_with_an_unknown_filter_is_named),
        TEST_CASE(a_png_with_a_changed_byte_is_named_or_keeps_its_pixels),
        TEST_CASE(every_exif_orientation_is_applied),
        TEST_CASE(every_kind_of_jpeg_becomes_rgb),
        TEST_CASE(a_jpeg_taken_on_its_side_is_turned),
        TEST_CASE(a_file_cut_anywhere_is_named),
        TEST_CASE(sizes_past_the_limits_are_refused),
        TEST_CASE(pfm_is_read_bottom_up_in_either_byte_order_with_any_spacing),
        TEST_CASE(a_bad_pfm_is_named),
        TEST_CASE(pfm_keeps_every_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
