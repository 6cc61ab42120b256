#include "tests/support/fixtures.h"
#include "tests/tasks/dense.h"

#include "formats/flo.h"
#include "tasks/colours.h"
#include "tasks/flow/parts.h"

static const cairn_task *const task = &cairn_task_flow;

/* Frames of one row. A truth of NaN is unknown. */
static scored rows(cairn_test *test, int images, int width, const float *truth, float *predicted) {
    scored made = {.batch = cairn_batch_shapes(cairn_flow_shapes(1, width), images),
                   .outputs = {1, {{"flow", CAIRN_F32, CAIRN_SHAPE(images, 1, width, 2), NULL}}}};
    made.outputs.at[0].data = predicted;
    expect_ok(test, cairn_fields_allocate(&made.batch, &test->arena, &test->error));
    memcpy(made.batch.at[2].data, truth, cairn_array_bytes(&made.batch.at[2]));
    memset(made.batch.at[3].data, 1, cairn_array_bytes(&made.batch.at[3]));
    for (int i = 0; i < images; i++) {
        cairn_fields sample = cairn_fields_sample(&made.batch, i);
        expect_ok(test, task->complete(&sample, &test->arena, &test->error));
    }
    return made;
}

TEST(scores_average_as_the_benchmark_does) {
    /* The errors are 4 px, which is within 5% of that vector, and then 5 and 0 px. */
    scored made = rows(test, 2, 2, (float[]){60, 80, NAN, 0, 3, 4, 0, 1}, (float[]){60, 84, 9, 9, 0, 0, 0, 1});
    cairn_scores kitti = tally(test, task, CAIRN_OVER_PIXELS, &made),
                 things = tally(test, task, CAIRN_ALL_OVER_PIXELS, &made);
    for (int i = 0; i < kitti.count; i++)
        assert_string_equal(kitti.at[i].name, task->scores[i].name);
    expect_near(score(kitti, "epe"), (4 + 2.5) / 2, 1e-12);
    expect_near(score(kitti, "epe_zero"), (100 + 3) / 2.0, 1e-12);
    expect_near(score(kitti, "bad3"), 200 / 3.0, 1e-12);
    expect_near(score(kitti, "f1"), 100 / 3.0, 1e-12);
    expect_near(score(things, "epe"), 3, 1e-12);
    expect_near(score(things, "epe_zero"), 106 / 3.0, 1e-12);
    expect_near(training_epe(test, task, &made), 3, 1e-5);
    made.outputs.at[made.outputs.count++] =
        (cairn_array){"valid", CAIRN_U8, CAIRN_SHAPE(2, 1, 2), (uint8_t[]){0, 0, 1, 1}};
    expect_near(training_epe(test, task, &made), 2.5, 1e-5);
}

TEST(a_vector_that_is_huge_or_not_finite_is_unknown) {
    scored made = rows(test, 1, 3, (float[]){1e10f, 1, 1, INFINITY, -2, 3}, NULL);
    assert_memory_equal(made.batch.at[2].data, ((float[]){0, 0, 0, 0, -2, 3}), 6 * sizeof(float));
    assert_memory_equal(made.batch.at[3].data, "\0\0\1", 3);
}

TEST(the_wheel_gives_direction_as_hue_and_length_as_saturation) {
    static const struct {
        float x, y;
        cairn_colour colour;
    } cases[] = {{2, 0, {{255, 0, 0}}},    {0, 2, {{255, 234, 0}}},   {-2, 0, {{0, 197, 255}}},
                 {0, -2, {{103, 0, 255}}}, {0, 0, {{255, 255, 255}}}, {1, 0, {{255, 128, 128}}},
                 {3, 0, {{191, 0, 0}}},    {NAN, 0, {{0, 0, 0}}}};
    for (int i = 0; i < CAIRN_COUNT(cases); i++) {
        cairn_colour colour = cairn_flow_colour(cases[i].x, cases[i].y, 2);
        assert_memory_equal(colour.rgb, cases[i].colour.rgb, 3);
    }
}

TEST(a_prediction_is_a_flo_a_kitti_png_and_a_picture) {
    float flow[] = {1.5f, -2, 600, 0};
    scored made = rows(test, 1, 2, flow, flow);
    cairn_prediction prediction = {.folder = test->folder,
                                   .name = "a",
                                   .arena = &test->arena,
                                   .sample = cairn_fields_sample(&made.batch, 0),
                                   .outputs = cairn_fields_sample(&made.outputs, 0)};
    expect_ok(test, task->write_prediction(&(cairn_flow_predict){true, true, true}, &prediction, &test->error));
    assert_memory_equal(read_floats(test, cairn_flo_read, "a.flo"), flow, sizeof flow);
    float kitti[] = {32768 + 96, 32768 - 128, 1, 32768, 32768, 0};
    assert_memory_equal(read_floats(test, cairn_png_read_rgb16, "kitti/a.png"), kitti, sizeof kitti);
    expect(prediction.warnings.count == 1);
    expect(cairn_shape_equal(read_image(test, "a.png").shape, CAIRN_SHAPE(1, 2, 3)));
}

static cairn_source *open_inputs(cairn_test *test, const char *first, const char *second) {
    const char *paths[] = {test_path(test, first), second ? test_path(test, second) : NULL};
    return task->open_inputs(NULL, (cairn_names){.at = paths, .count = second ? 2 : 1}, &test->arena, &test->error);
}

TEST(each_frame_of_a_folder_is_paired_with_the_next_by_number) {
    test_write_ramp(test, "clip/f10.png", 2, 3, 10);
    test_write_ramp(test, "clip/f9.PNG", 2, 3, 9);
    test_write_ramp(test, "clip/f8.png", 2, 3, 8);
    test_write(test, "clip/notes.txt", "");
    cairn_source *source = open_inputs(test, "clip", NULL);
    expect_ok(test, source);
    expect(source->count == 2);
    assert_string_equal(source->name(source, 1, &test->arena), "clip_f9");
    cairn_fields sample = {0};
    expect_ok(test, source->read(source, 1, (cairn_random){0}, &test->arena, &sample, &test->error));
    expect(cairn_flow_view(&sample).image1[2] == 9 && cairn_flow_view(&sample).image2[2] == 10);

    expect(open_inputs(test, "clip", "clip")->count == 4);
    expect(open_inputs(test, "clip/f10.png", "clip/f8.png")->count == 1);
    expect_error(test, open_inputs(test, "clip/f8.png", NULL), "needs a frame that follows");
    expect_error(test, open_inputs(test, "clip/f8.png", "clip"), "both be frames or both be folders");
    test_write_ramp(test, "clip/f8.jpg", 2, 3, 8);
    expect_error(test, open_inputs(test, "clip", NULL), "f8.png take one place in the order");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(scores_average_as_the_benchmark_does),
        TEST_CASE(a_vector_that_is_huge_or_not_finite_is_unknown),
        TEST_CASE(the_wheel_gives_direction_as_hue_and_length_as_saturation),
        TEST_CASE(a_prediction_is_a_flo_a_kitti_png_and_a_picture),
        TEST_CASE(each_frame_of_a_folder_is_paired_with_the_next_by_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
