#include "formats/polygon.h"
#include "tests/detection/outputs.h"

static const cairn_task *const task = &cairn_task_detection;

enum { SIDE = 120, ROWS = 4 };

typedef struct {
    int label;
    float box[4]; /* x, y, width and height */
    cairn_standing standing;
} instance;

static cairn_fields sample_of(cairn_test *test, const instance *list) {
    cairn_fields sample = cairn_detection_shapes(SIDE, SIDE, ROWS, true, false);
    expect_ok(test, cairn_fields_allocate(&sample, &test->arena, &test->error));
    cairn_detection_sample view = cairn_detection_view(&sample);
    for (int i = 0; list[i].label; i++) {
        const float *b = list[i].box;
        view.scored[i] = (cairn_scored){
            (float)list[i].label, {b[0], b[1], b[0] + b[2], b[1] + b[3]}, b[2] * b[3], (float)list[i].standing};
        cairn_paint_box(view.scored[i].box, SIDE, SIDE, cairn_mask_of(&view, i));
    }
    return sample;
}

static cairn_scores add(cairn_test *test, cairn_tally *tally, const instance *truth, const found *detections) {
    cairn_fields sample = sample_of(test, truth), outputs = outputs_of(test, detections);
    return task->tally_add(tally, &sample, &outputs);
}

static cairn_tally *start(cairn_test *test) {
    return task->tally_start((cairn_protocol){0}, &test->arena);
}

/* With a repeated detection, two in a crowd, a class that has no instance, and equal scores in several images. */
TEST(all_twelve_measures_are_those_of_pycocotools) {
    static const double expected[] = {51.662541, 91.707921, 27.722772, 62.5, 90, 50, 20, 60, 60, 70, 90, 50};
    cairn_tally *tally = start(test);
    add(test, tally,
        (instance[]){{1, .box = {0, 0, 20, 20}},
                     {1, .box = {30, 0, 40, 40}},
                     {2, {0, 50, 60, 50}, CAIRN_CROWD},
                     {2, .box = {70, 50, 20, 20}},
                     {0}},
        (found[]){{1, {0, 0, 20, 16}, 0.9F},
                  {1, {0, 0, 20, 20}, 0.8F},
                  {2, {5, 55, 10, 10}, 0.7F},
                  {2, {25, 55, 10, 10}, 0.7F},
                  {2, {70, 50, 20, 13}, 0.6F},
                  {1, {30, 0, 40, 37}, 0.5F},
                  {3, {0, 0, 9, 9}, 0.5F},
                  {0}});
    add(test, tally, (instance[]){{1, .box = {0, 0, 100, 100}}, {0}}, (found[]){{1, {0, 0, 100, 72}, 0.5F}, {0}});
    expect(!add(test, tally, (instance[]){{0}}, (found[]){{1, {0, 0, 50, 50}, 0.5F}, {0}}).count);
    cairn_scores scores = task->tally_scores(tally);
    assert_int_equal(scores.count, 2 * CAIRN_COUNT(expected));
    for (int i = 0; i < CAIRN_COUNT(expected); i++)
        expect_near(scores.at[i].value, expected[i], 1e-6);
}

TEST(an_ignored_instance_excuses_one_detection_and_a_crowd_any_number) {
    const found detections[] = {{1, {0, 0, 40, 40}, 0.9F}, {1, {0, 0, 40, 40}, 0.8F}, {1, {60, 60, 40, 40}, 0.7F}, {0}};
    instance truth[] = {{1, {0, 0, 40, 40}, CAIRN_IGNORED}, {1, .box = {60, 60, 40, 40}}, {0}};
    cairn_scores scores = add(test, start(test), truth, detections);
    expect(score_named(scores, "box_ap") == 50 && score_named(scores, "mask_ap50") == 50);
    truth[0].standing = CAIRN_CROWD;
    scores = add(test, start(test), truth, detections);
    expect(score_named(scores, "box_ap") == 100 && score_named(scores, "mask_ap50") == 100);
}

TEST(masks_are_scored_by_their_pixels_unless_the_set_has_only_boxes) {
    cairn_fields sample = sample_of(test, (instance[]){{1, .box = {10, 10, 56, 56}}, {0}});
    cairn_fields outputs = outputs_of(test, (found[]){{1, {10, 10, 56, 56}, 0.9F}, {0}});
    memset(cairn_fields_data(&outputs, "mask_probs"), 0, sizeof(float[10][MASK_SIDE]));
    cairn_scores scores = task->tally_add(start(test), &sample, &outputs);
    expect(score_named(scores, "box_ap") == 100);
    expect_near(score_named(scores, "mask_ap"), 30, 1e-9); /* an IoU between 0.6 and 0.65 */
    cairn_tally *tally = task->tally_start(
        (cairn_protocol){.benchmark = &(cairn_detection_benchmark){.boxes_only = true}}, &test->arena);
    task->tally_add(tally, &sample, &outputs);
    scores = task->tally_scores(tally);
    expect(score_named(scores, "box_ap_medium") == 100 && isnan(score_named(scores, "mask_ap")));
    expect(isnan(score_named(scores, "box_ap_small")));
}

TEST(only_the_best_hundred_of_a_class_count_and_none_that_is_not_finite) {
    const instance truth[] = {{1, .box = {0, 0, 40, 40}}, {0}};
    found detections[102] = {[100] = {1, {0, 0, 40, 40}, 0.1F}};
    for (int i = 0; i < 100; i++)
        detections[i] = (found){1, {60, 60, 9, 9}, 0.9F};
    expect(score_named(add(test, start(test), truth, detections), "box_ap") == 0);
    detections[0].label = 2;
    expect_near(score_named(add(test, start(test), truth, detections), "box_ap"), 1, 1e-9);
    detections[1].box[0] = detections[2].score = NAN;
    expect_near(score_named(add(test, start(test), truth, detections), "box_ap"), 100.0 / 98, 1e-9);
}

TEST(a_users_arrays_are_checked_and_their_padding_is_cleared) {
    cairn_fields sample = cairn_detection_shapes(2, 2, 2, false, false);
    expect_ok(test, cairn_fields_allocate(&sample, &test->arena, &test->error));
    cairn_detection_sample view = cairn_detection_view(&sample);
    *view.count = 3;
    expect_error(test, task->complete(&sample, &test->arena, &test->error), "count is 3, but there are 2 rows");
    *view.count = 1;
    expect_error(test, task->complete(&sample, &test->arena, &test->error), "labels run from 1");
    view.labels[0] = view.labels[1] = 1;
    view.boxes[0][2] = 2;
    expect_error(test, task->complete(&sample, &test->arena, &test->error), "instance 0 is [0, 0, 2, 0]");
    view.boxes[0][3] = 1;
    view.boxes[1][0] = NAN;
    view.masks[0] = view.masks[4] = 255;
    expect_ok(test, task->complete(&sample, &test->arena, &test->error));
    expect(view.masks[0] == 1 && !view.masks[4] && !view.labels[1] && view.boxes[1][0] == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(all_twelve_measures_are_those_of_pycocotools),
        TEST_CASE(an_ignored_instance_excuses_one_detection_and_a_crowd_any_number),
        TEST_CASE(masks_are_scored_by_their_pixels_unless_the_set_has_only_boxes),
        TEST_CASE(only_the_best_hundred_of_a_class_count_and_none_that_is_not_finite),
        TEST_CASE(a_users_arrays_are_checked_and_their_padding_is_cleared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
