#include "core/files.h"
#include "core/random.h"
#include "formats/image.h"
#include "formats/pfm.h"
#include "tests/support/fixtures.h"

#include <png.h>
#include <stdlib.h>

#include <jpeglib.h>

static const uint8_t *read_rgb(cairn_test *test, const char *path, int height, int width) {
    cairn_array image;
    expect_ok(test, cairn_image_read(path, &test->arena, &image, &test->error));
    expect(image.dtype == CAIRN_U8 && cairn_shape_equal(image.shape, CAIRN_SHAPE(height, width, 3)));
    return image.data;
}

static cairn_bytes contents(cairn_test *test, const char *path) {
    cairn_bytes bytes;
    expect_ok(test, cairn_read_file(&test->arena, path, 1 << 20, &bytes, &test->error));
    return bytes;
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

/* 9 rows of 17 pixels, each (200, 100, 50). */
static const char *write_jpeg(cairn_test *test, J_COLOR_SPACE stored, bool progressive) {
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    unsigned char *bytes = NULL, row[17 * 3];
    unsigned long size = 0;
    for (int i = 0; i < CAIRN_COUNT(row); i++)
        row[i] = 200 >> i % 3;
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &bytes, &size);
    jpeg.image_height = 9;
    jpeg.image_width = 17;
    jpeg.input_components = 3;
    jpeg.in_color_space = JCS_RGB;
    jpeg_set_defaults(&jpeg);
    jpeg_set_colorspace(&jpeg, stored);
    if (progressive)
        jpeg_simple_progression(&jpeg);
    jpeg_start_compress(&jpeg, TRUE);
    while (jpeg.next_scanline < jpeg.image_height)
        jpeg_write_scanlines(&jpeg, (JSAMPROW[]){row}, 1);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    const char *path = test_write_bytes(test, "photo.JPG", bytes, size);
    free(bytes);
    return path;
}

TEST(colour_grey_and_progressive_jpegs_become_rgb) {
    for (int progressive = 0; progressive < 2; progressive++) {
        const uint8_t *colour = read_rgb(test, write_jpeg(test, JCS_YCbCr, progressive), 9, 17);
        const uint8_t *grey = read_rgb(test, write_jpeg(test, JCS_GRAYSCALE, progressive), 9, 17);
        for (int i = 0; i < 9 * 17 * 3; i++) {
            expect_near(colour[i], 200 >> i % 3, 3);
            expect_near(grey[i], 0.299 * 200 + 0.587 * 100 + 0.114 * 50, 2);
        }
    }
}

TEST(a_file_cut_anywhere_is_named) {
    const char *paths[] = {test_write_ramp(test, "a.png", 9, 17, 0), write_jpeg(test, JCS_YCbCr, true)};
    cairn_array image;
    for (int i = 0; i < CAIRN_COUNT(paths); i++) {
        cairn_bytes whole = contents(test, paths[i]);
        for (size_t size = 0; size < whole.size; size += 7) {
            const char *cut = test_write_bytes(test, "cut", whole.data, size);
            expect_error(test, cairn_image_read(cut, &test->arena, &image, &test->error), cut);
        }
    }
}

TEST(sizes_past_the_limits_are_refused) {
    cairn_array array;
    cairn_bytes jpeg = contents(test, write_jpeg(test, JCS_YCbCr, false));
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
        TEST_CASE(colour_grey_and_progressive_jpegs_become_rgb),
        TEST_CASE(a_file_cut_anywhere_is_named),
        TEST_CASE(sizes_past_the_limits_are_refused),
        TEST_CASE(pfm_is_read_bottom_up_in_either_byte_order_with_any_spacing),
        TEST_CASE(a_bad_pfm_is_named),
        TEST_CASE(pfm_keeps_every_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
