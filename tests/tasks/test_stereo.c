#include "formats/image.h"
#include "tasks/stereo/stereo.h"
#include "tests/support/fixtures.h"
#include "tests/tasks/dense.h"

static const cairn_task *const task = &cairn_task_stereo;

/* Images of one row. A truth of 0 is unknown. */
static scored rows(cairn_test *test, int images, int width, const float *truth, float *predicted) {
    scored made = {.batch = cairn_batch_shapes(cairn_stereo_shapes(1, width), images),
                   .outputs = {1, {{"disparity", CAIRN_F32, CAIRN_SHAPE(images, 1, width), NULL}}}};
    made.outputs.at[0].data = predicted;
    expect_ok(test, cairn_fields_allocate(&made.batch, &test->arena, &test->error));
    cairn_stereo all = cairn_stereo_view(&made.batch);
    for (int i = 0; i < images * width; i++) {
        all.disparity[i] = truth[i];
        all.valid[i] = truth[i] > 0;
    }
    return made;
}

TEST(scores_average_as_the_benchmark_does) {
    scored made = rows(test, 3, 3, (float[]){100, 0, 0, 10, 10, 10, 0, 0, 0}, (float[]){104, 9, 9, 11, 8, 14, 9, 9, 9});
    cairn_scores pixels = tally(test, task, CAIRN_OVER_PIXELS, &made),
                 images = tally(test, task, CAIRN_OVER_IMAGES, &made);
    for (int i = 0; i < pixels.count; i++)
        assert_string_equal(pixels.at[i].name, task->scores[i].name);
    expect(!task->scores[pixels.count].name);
    double epe = (4 + 7 / 3.0) / 2;
    expect_near(score(pixels, "epe"), epe, 1e-12);
    expect_near(score(images, "epe"), epe, 1e-12);
    expect_near(training_epe(test, task, &made), epe, 1e-6);
    expect_near(score(pixels, "bad1"), 75, 1e-12);
    expect_near(score(pixels, "bad2"), 50, 1e-12);
    expect_near(score(pixels, "bad3"), 50, 1e-12);
    expect_near(score(pixels, "d1"), 25, 1e-12); /* 4 px is within 5% of 100 */
    expect_near(score(images, "bad3"), (100 + 100 / 3.0) / 2, 1e-12);
}

TEST(a_sample_has_its_own_scores_over_the_pixels_under_the_limit) {
    scored made = rows(test, 1, 3, (float[]){10, 191, 192}, (float[]){10, 195, 0});
    cairn_fields sample = cairn_fields_sample(&made.batch, 0), outputs = cairn_fields_sample(&made.outputs, 0);
    cairn_tally *totals = task->tally_start((cairn_protocol){.limit = 192}, &test->arena);
    cairn_scores own = task->tally_add(totals, &sample, &outputs);
    assert_string_equal(own.at[0].name, "epe");
    expect(score(own, "epe") == 2 && score(own, "bad3") == 50 && score(own, "d1") == 0);
    expect(score(task->tally_scores(totals), "epe_constant") == 90.5);
}

TEST(no_ground_truth_gives_no_scores) {
    scored made = rows(test, 1, 2, (float[]){0, 0}, (float[]){1, 2});
    expect(tally(test, task, CAIRN_OVER_PIXELS, &made).count == 0);
    made.batch.count = 2;
    expect(tally(test, task, CAIRN_OVER_PIXELS, &made).count == 0);
}

TEST(a_prediction_that_is_not_finite_never_scores_well) {
    scored made = rows(test, 1, 2, (float[]){5, 0}, (float[]){NAN, 1});
    cairn_scores scores = tally(test, task, CAIRN_OVER_PIXELS, &made);
    expect(!isfinite(score(scores, "epe")) && score(scores, "d1") == 100);
    made = rows(test, 1, 2, (float[]){5, 0}, (float[]){5, INFINITY});
    expect(!isfinite(score(tally(test, task, CAIRN_OVER_PIXELS, &made), "epe")));
}

TEST(epe_constant_is_the_score_of_the_best_constant) {
    enum { IMAGES = 3, WIDTH = 40, PIXELS = IMAGES * WIDTH };
    for (uint64_t seed = 0; seed < 5; seed++) {
        cairn_random random = cairn_random_named(seed, "truth");
        float truth[PIXELS], constant[PIXELS];
        for (int i = 0; i < PIXELS; i++) { /* later images are nearer and sparser */
            int image = 1 + i / WIDTH;
            truth[i] = i % image ? 0 : (float)cairn_random_uniform(&random, 0, 90.0 * image);
        }
        scored made = rows(test, IMAGES, WIDTH, truth, constant);
        double best = INFINITY;
        for (int guess = 0; guess < PIXELS; guess++) {
            for (int i = 0; i < PIXELS; i++)
                constant[i] = truth[guess];
            best = fmin(best, score(tally(test, task, CAIRN_OVER_PIXELS, &made), "epe"));
        }
        expect_near(score(tally(test, task, CAIRN_OVER_PIXELS, &made), "epe_constant"), best, 1e-6);
    }
}

TEST(a_batch_is_checked_against_the_fields) {
    cairn_fields batch = task->example();
    expect_ok(test, cairn_task_check(task, &batch, true, &test->error));
    batch.at[1].shape.dim[2]++;
    expect_error(test, cairn_task_check(task, &batch, true, &test->error),
                 "right is 1x64x129x3, but left is 1x64x128x3");
    batch.at[0].shape = CAIRN_SHAPE(1, 3, 64, 128);
    expect_error(test, cairn_task_check(task, &batch, true, &test->error), "but must be u8 NxHxWx3");
    batch = task->example();
    batch.count = 2;
    expect_ok(test, cairn_task_check(task, &batch, false, &test->error));
    expect_error(test, cairn_task_check(task, &batch, true, &test->error), "needs: disparity, valid");
}

TEST(a_picture_is_enlarged_and_has_one_scale_for_prediction_and_truth) {
    scored made = rows(test, 1, 3, (float[]){2, 8, 0}, (float[]){8, 2, 50});
    cairn_fields sample = cairn_fields_sample(&made.batch, 0), outputs = cairn_fields_sample(&made.outputs, 0);
    expect_ok(test, task->write_picture(test_path(test, "a.png"), (cairn_subject){task, &sample, .outputs = &outputs},
                                        &test->error));
    cairn_array image = read_image(test, "a.png");
    int64_t zoom = 128, last = image.shape.dim[1] - 1, bottom = image.shape.dim[0] - 1;
    expect(cairn_shape_equal(image.shape, CAIRN_SHAPE(2 * zoom + 4, 6 * zoom + 4, 3)));
    assert_memory_equal(pixel(&image, last - 2 * zoom, 0), pixel(&image, last - zoom, bottom), 3);
    assert_memory_not_equal(pixel(&image, last - zoom, 0), pixel(&image, last - zoom, bottom), 3);
    assert_memory_equal(pixel(&image, last, bottom), "\0\0\0", 3);
}

TEST(a_samples_picture_has_the_right_view_warped_onto_the_left) {
    scored made = rows(test, 1, 3, (float[]){1, 0, 2}, NULL);
    cairn_fields sample = cairn_fields_sample(&made.batch, 0);
    memcpy(cairn_stereo_view(&sample).right, "abcdefghi", 9);
    expect_ok(test,
              task->write_picture(test_path(test, "a.png"), (cairn_subject){task, .sample = &sample}, &test->error));
    cairn_array image = read_image(test, "a.png");
    int64_t zoom = 128, bottom = image.shape.dim[0] - 1;
    assert_memory_equal(pixel(&image, 0, bottom), "\0\0\0", 3); /* it leaves the image */
    assert_memory_equal(pixel(&image, 2 * zoom, bottom), "abc", 3);
}

static cairn_source *open_inputs(cairn_test *test, int count, const char **paths) {
    return task->open_inputs(NULL, (cairn_names){.at = paths, .count = count}, &test->arena, &test->error);
}

static cairn_source *open_two(cairn_test *test, const char *left, const char *right) {
    const char *paths[] = {test_path(test, left), test_path(test, right)};
    return open_inputs(test, 2, paths);
}

TEST(two_files_are_named_after_their_scene_and_must_be_of_one_size) {
    test_write_ramp(test, "Teddy/im0.png", 2, 3, 0);
    test_write_ramp(test, "Teddy/im1.png", 3, 2, 0);
    cairn_source *source = open_two(test, "Teddy/im0.png", "Teddy/im1.png");
    expect_ok(test, source);
    assert_string_equal(source->name(source, 0, &test->arena), "Teddy_im0");
    expect(!source->read(source, 0, (cairn_random){0}, &test->arena, &(cairn_fields){0}, &test->error));
    expect_contains(test->error.message, "im0.png is 3 wide and 2 high");
    expect_contains(test->error.message, "im1.png is 2 wide and 3 high");
}

TEST(scenes_of_one_name_get_different_outputs) {
    const char *paths[] = {test_write(test, "a/s/0.png", ""), test_write(test, "a/s/1.png", ""),
                           test_write(test, "b/s/0.png", ""), test_write(test, "b/s/1.png", "")};
    cairn_source *source = open_inputs(test, 4, paths);
    expect_ok(test, source);
    assert_string_not_equal(source->name(source, 0, &test->arena), source->name(source, 1, &test->arena));
    expect_error(test, open_inputs(test, 3, paths), "in pairs, but got 3");
}

TEST(two_folders_are_paired_by_name) {
    test_write_ramp(test, "s/l/1_left.png", 2, 3, 10);
    test_write_ramp(test, "s/r/1_right.PNG", 2, 3, 11);
    test_write_ramp(test, "s/l/0.png", 2, 3, 0);
    test_write_ramp(test, "s/r/0.png", 2, 3, 1);
    test_write(test, "s/l/notes.txt", "");
    cairn_source *source = open_two(test, "s/l/", "s/r");
    expect_ok(test, source);
    expect(source->count == 2);
    assert_string_equal(source->name(source, 1, &test->arena), "s_l_1_left");
    cairn_fields sample = {0};
    expect_ok(test, source->read(source, 1, (cairn_random){0}, &test->arena, &sample, &test->error));
    expect(cairn_stereo_view(&sample).left[2] == 10 && cairn_stereo_view(&sample).right[2] == 11);

    expect_error(test, open_two(test, "s/l", "s/r/0.png"), "two files or two folders");
    expect_error(test, open_two(test, "s/l", "s/x"), "there is no file or folder");
    expect_error(test, open_two(test, "s", "s/r"), "holds no .png");
    test_write(test, "s/r/2.jpg", "");
    expect_error(test, open_two(test, "s/l", "s/r"), "2.jpg has no partner");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(scores_average_as_the_benchmark_does),
        TEST_CASE(a_sample_has_its_own_scores_over_the_pixels_under_the_limit),
        TEST_CASE(no_ground_truth_gives_no_scores),
        TEST_CASE(a_prediction_that_is_not_finite_never_scores_well),
        TEST_CASE(epe_constant_is_the_score_of_the_best_constant),
        TEST_CASE(a_batch_is_checked_against_the_fields),
        TEST_CASE(a_picture_is_enlarged_and_has_one_scale_for_prediction_and_truth),
        TEST_CASE(a_samples_picture_has_the_right_view_warped_onto_the_left),
        TEST_CASE(two_files_are_named_after_their_scene_and_must_be_of_one_size),
        TEST_CASE(scenes_of_one_name_get_different_outputs),
        TEST_CASE(two_folders_are_paired_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
