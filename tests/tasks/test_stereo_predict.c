#include "tests/tasks/dense.h"

#include "formats/npy.h"
#include "formats/pfm.h"
#include "tasks/stereo/alignment.h"
#include "tasks/stereo/parts.h"

static const cairn_task *const task = &cairn_task_stereo;

static cairn_stereo_predict defaults(void) {
    cairn_stereo_predict options = {0};
    cairn_options_preset(task->predict.options, &options);
    return options;
}

static cairn_fields as_outputs(int width, const float *disparity) {
    return (cairn_fields){1, {{"disparity", CAIRN_F32, CAIRN_SHAPE(1, width), (void *)disparity}}};
}

/* A model that predicts the red of its left image. */
static bool run_model(cairn_prediction *prediction, const cairn_fields *sample, cairn_fields *outputs,
                      cairn_error *error) {
    (void)error;
    cairn_stereo pair = cairn_stereo_view(sample);
    float *red = CAIRN_NEW(prediction->arena, float, pair.width);
    for (int64_t x = 0; x < pair.width; x++)
        red[x] = pair.left[3 * x];
    *outputs = as_outputs(pair.width, red);
    return true;
}

/* Of one row. The left image is (7, 8, 9), and the right one's red is its column. */
static bool predict(cairn_test *test, cairn_stereo_predict options, int width, const float *disparity,
                    cairn_names *warnings) {
    cairn_prediction prediction = {.folder = test->folder,
                                   .name = "a",
                                   .outputs = as_outputs(width, disparity),
                                   .arena = &test->arena,
                                   .run_model = run_model};
    expect_ok(test, cairn_stereo_allocate(1, width, &test->arena, &prediction.sample, &test->error));
    cairn_stereo pair = cairn_stereo_view(&prediction.sample);
    for (int64_t x = 0; x < width; x++) {
        memcpy(pair.left + 3 * x, (uint8_t[]){7, 8, 9}, 3);
        pair.right[3 * x] = (uint8_t)x;
    }
    const void *prepared = task->predict.check(&options, &test->error)
                               ? task->prepare_prediction(&options, &test->arena, &test->error)
                               : NULL;
    bool ok = prepared && task->write_prediction(prepared, &prediction, &test->error);
    if (warnings)
        *warnings = prediction.warnings;
    return ok;
}

#define expect_file(test, read, name, ...)                                                                             \
    assert_memory_equal(read_floats(test, read, name), ((float[]){__VA_ARGS__}), sizeof((float[]){__VA_ARGS__}))

TEST(every_format_holds_the_disparity_as_it_is) {
    cairn_names warnings;
    expect_ok(test, predict(test, defaults(), 4, (float[]){8, -1, 300, NAN}, &warnings));
    expect_file(test, cairn_pfm_read, "a.pfm", 8, -1, 300, NAN);
    expect_file(test, cairn_npy_read, "a.npy", 8, -1, 300, NAN);
    expect_file(test, cairn_png_read_grey16, "kitti/a.png", 8 * 256, 1, 0, 0);
    expect(cairn_shape_equal(read_image(test, "a.png").shape, CAIRN_SHAPE(1, 4, 3)));
    expect(warnings.count == 1 && !cairn_is_folder(test_path(test, "depth")));
    expect_contains(warnings.at[0], "2 pixels are unknown");
}

static void expect_one_point(cairn_test *test, const float position[3]) {
    cairn_bytes file;
    expect_ok(test, cairn_read_file(&test->arena, test_path(test, "a.ply"), 1000, &file, &test->error));
    expect_contains(file.data, "element vertex 1\n");
    const char *point = strstr(file.data, "end_header\n") + strlen("end_header\n");
    expect(file.data + file.size == point + 15);
    assert_memory_equal(point, position, 12);
    assert_memory_equal(point + 12, "\7\10\11", 3);
}

TEST(depth_and_points_use_the_offset_of_the_principal_points) {
    cairn_stereo_predict options = defaults();
    options.focal = 100;
    options.baseline = 0.5;
    options.doffs = 5;
    options.max_depth = 20;
    expect_ok(test, predict(test, options, 3, (float[]){-5, -3, -1}, NULL));
    expect_file(test, cairn_pfm_read, "depth/a.pfm", INFINITY, 25, 12.5f);
    expect_file(test, cairn_png_read_grey16, "depth/kitti/a.png", 0, 25 * 256, 12.5f * 256);
    expect_one_point(test, (float[]){0.125f, 0, 12.5f});
    options.centre = (cairn_floats){2, {4, -2}};
    expect_ok(test, predict(test, options, 3, (float[]){-5, -3, -1}, NULL));
    expect_one_point(test, (float[]){-0.25f, 0.25f, 12.5f});
}

TEST(a_calibration_for_another_size_is_scaled_or_refused) {
    cairn_stereo_predict options = defaults();
    options.calib =
        test_write(test, "c.txt", "cam0=[200 0 2; 0 200 1; 0 0 1]\ndoffs=10\nbaseline=500\nwidth=4\nheight=2");
    expect_error(test, predict(test, options, 3, (float[]){5, 5, 5}, NULL), "c.txt is for images 4 wide and 2 high");
    expect(!cairn_is_file(test_path(test, "a.pfm")));
    cairn_names warnings;
    expect_ok(test, predict(test, options, 2, (float[]){5, 20}, &warnings));
    expect_file(test, cairn_npy_read, "depth/a.npy", 5, 2);
    expect_contains(warnings.at[0], "it is scaled");
    options.focal = 1;
    expect_error(test, predict(test, options, 1, (float[]){5}, NULL), "the file or the numbers");
    options.calib = NULL;
    expect_error(test, predict(test, options, 1, (float[]){5}, NULL), "needs both");
}

TEST(the_right_view_is_the_mirrored_pairs_and_masks_the_points) {
    cairn_stereo_predict options = defaults();
    options.right = true;
    options.focal = options.baseline = 2;
    expect_ok(test, predict(test, options, 4, (float[]){1, 3, 2, 1}, NULL));
    expect_file(test, cairn_pfm_read, "right/a.pfm", 0, 1, 2, 3);
    expect_file(test, cairn_png_read_samples, "consistent/a.png", 0, 0, 0, 255);
    expect_one_point(test, (float[]){3, 0, 4});
}

/* Two views of noise, in which right (x - disparity, y - rise) shows left (x, y) more darkly. */
static const char *doubt_about(cairn_test *test, int side, int disparity, int rise) {
    cairn_fields sample;
    expect_ok(test, cairn_stereo_allocate(side, side, &test->arena, &sample, &test->error));
    cairn_stereo pair = cairn_stereo_view(&sample);
    cairn_random random = cairn_random_named(1, "noise");
    for (int i = 0; i < 3 * side * side; i++)
        pair.left[i] = (uint8_t)cairn_random_bits(&random);
    for (int i = 0; i < 3 * side * side; i++)
        pair.right[i] = pair.left[(i + 3 * (disparity + (rise + side) * side)) % (3 * side * side)] * 3 / 4;
    const char *doubt;
    expect_ok(test, cairn_stereo_check_alignment(pair, &test->arena, &doubt, &test->error));
    return doubt ? doubt : "";
}

TEST(a_swapped_or_shifted_pair_raises_a_doubt) {
    assert_string_equal(doubt_about(test, 96, 8, 0), "");
    assert_string_equal(doubt_about(test, 96, 0, 1), "");
    assert_string_equal(doubt_about(test, 10, -2, 5), "");
    expect_contains(doubt_about(test, 96, -8, 0), "swapped");
    expect_contains(doubt_about(test, 96, 8, -5), "vertically by about 5 px");
    expect_contains(doubt_about(test, 96, 8, 40), "hardly any");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(every_format_holds_the_disparity_as_it_is),
        TEST_CASE(depth_and_points_use_the_offset_of_the_principal_points),
        TEST_CASE(a_calibration_for_another_size_is_scaled_or_refused),
        TEST_CASE(the_right_view_is_the_mirrored_pairs_and_masks_the_points),
        TEST_CASE(a_swapped_or_shifted_pair_raises_a_doubt),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
