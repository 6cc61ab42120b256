#include "tests/support/rig.h"

#include "core/random.h"
#include "kernels/boxes.h"

#include <stdlib.h>
#include <sys/param.h>

#define MEMBERS(rig, width, ...)                                                                                       \
    rig_input(rig, CAIRN_SHAPE(1, sizeof((float[]){__VA_ARGS__}) / sizeof(float) / (width), width),                    \
              (float[]){__VA_ARGS__})
#define BOXES(rig, ...) MEMBERS(rig, 4, __VA_ARGS__)
#define ROW(rig, ...)                                                                                                  \
    rig_input(rig, CAIRN_SHAPE(1, sizeof((float[]){__VA_ARGS__}) / sizeof(float)), (float[]){__VA_ARGS__})

static float *whole_numbers(cairn_test *test, cairn_random *random, int64_t count, int limit) {
    float *values = CAIRN_NEW(&test->arena, float, count);
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)cairn_random_below(random, limit);
    return values;
}

/* Takes the first of the highest out of those that are left. */
static float take_best(const float *scores, float *left, int64_t length) {
    int64_t best = -1;
    for (int64_t i = 0; i < length; i++)
        if (left[i] != 0 && (best < 0 || scores[i] > scores[best]))
            best = i;
    if (best >= 0)
        left[best] = 0;
    return (float)best;
}

TEST(the_top_k_are_those_of_a_stable_sort_of_the_eligible) {
    static const int64_t sizes[][2] = {{1, 1}, {16, 16}, {17, 40}, {49, 1}, {333, 17}, {333, 333}, {1100, 70}};
    cairn_random random = cairn_random_named(0, "ranking");
    for (int i = 0; i < CAIRN_COUNT(sizes); i++) {
        int64_t length = sizes[i][0], k = MIN(sizes[i][1], length);
        float *scores = whole_numbers(test, &random, 3 * length, 40),
              *left = whole_numbers(test, &random, 3 * length, 4);
        test_rig *rig = rig_start(test);
        cairn_shape shape = CAIRN_SHAPE(3, length);
        nn_tensor *eligible =
            rig_input(rig, shape, cairn_arena_copy(&test->arena, left, (size_t)(3 * length) * sizeof *left));
        const float *got =
            rig_values(rig, nn_top_k(nn_scale_shift(rig_input(rig, shape, scores), 1, -20), eligible, sizes[i][1]));
        for (int64_t at = 0; at < 3 * k; at++)
            expect_near(got[at], take_best(scores + at / k * length, left + at / k * length, length), 0);
        rig_end(rig);
    }
}

TEST(gathering_gives_zeros_for_no_member_and_adds_up_a_repeated_ones_gradients) {
    test_rig *rig = rig_start(test);
    nn_tensor *known = nn_gather(MEMBERS(rig, 2, 1, 2, 3, 4, 5, 6), ROW(rig, 2, -1, 0, 3, NAN));
    nn_tensor *y =
        nn_gather(rig_weight(rig, 2, 3, 19), rig_input(rig, CAIRN_SHAPE(2, 4), (float[]){2, 2, -1, 0, 1, 7, 1, 1}));
    expect_values(rig, known, 5, 6, 0, 0, 1, 2, 0, 0, 0, 0);
    expect_gradients_match_differences(rig, y);
    rig_end(rig);
}

TEST(a_sample_has_its_quota_of_positives_first_and_is_filled_with_negatives) {
    test_rig *rig = rig_start(test);
    nn_tensor *positive = ROW(rig, 1, 0, 1, 0, 1, 0, 0), *negative = ROW(rig, 0, 1, 0, 0, 0, 1, 1);
    nn_tensor *kinds = nn_sub(positive, negative),
              *all = nn_sample_balanced(positive, negative, (nn_quota){99, 50}, "all");
    expect_values(rig, nn_gather(kinds, nn_sample_balanced(positive, negative, (nn_quota){4, 2}, "few")), 1, 1, -1, -1);
    expect_values(rig, nn_gather(kinds, all), 1, 1, 1, -1, -1, -1, 0);
    expect_values(rig, nn_sum(all), 0 + 2 + 4 + 1 + 5 + 6 - 1);
    rig_end(rig);
}

TEST(anchors_come_by_row_column_and_shape) {
    test_rig *rig = rig_start(test);
    nn_tensor *anchors =
        nn_anchors(rig_noise(rig, CAIRN_SHAPE(2, 2, 3, 5), 1), &(nn_anchor_grid){10, 7, 2, {{1, 2}, {4, 3}}});
    nn_tensor *second_image = nn_slice(anchors, NN_BATCH, 1, 1);
    expect_values(rig, nn_gather(second_image, ROW(rig, 0, 1, 2, 11)), -1, -2, 1, 2, -4, -3, 4, 3, 9, -2, 11, 2, 16, 4,
                  24, 10);
    rig_end(rig);
}

TEST(decoding_undoes_encoding_within_the_image_and_the_limit_of_growth) {
    test_rig *rig = rig_start(test);
    nn_delta_weights weights = {10, 5};
    nn_tensor *references = BOXES(rig, 0, 0, 4, 2, /**/ 1, 1, 2, 2, /**/ 0, 0, 0, 0);
    nn_tensor *deltas =
        nn_encode_boxes(BOXES(rig, 2, -1, 6, 3, /**/ -98.5F, 1, 101.5F, 9, /**/ 1, 1, 2, 2), references, weights);
    expect_values(rig, deltas, 5, 0, 0, 5 * logf(2), /**/ 0, 35, 5 * logf(200), 5 * logf(8), /**/ 0, 0, 0, 0);
    nn_tensor *boxes = nn_decode_boxes(deltas, references, weights, (nn_extent){100, 8});
    expect_values(rig, boxes, 2, 0, 6, 3, /**/ 0, 1, 1.5F + 31.25F, 8, /**/ 0, 0, 0, 0);
    expect_values(rig, nn_boxes_at_least(boxes, 3.5F), 0, 1, 0);
    rig_end(rig);
}

TEST(a_candidate_is_positive_negative_or_ignored_by_its_best_real_true_box) {
    test_rig *rig = rig_start(test);
    nn_tensor *truth = BOXES(rig, 0, 0, 10, 10, /**/ 0, 0, 10, 10, /**/ 20, 0, 30, 10, /**/ 50, 0, 60, 10);
    nn_tensor *candidates = BOXES(rig, 0, 0, 10, 5, /**/ 0, 0, 10, 4, /**/ 20, 0, 22, 10, /**/ 28, 0, 30, 10, /**/ 20,
                                  0, 21, 10, /**/ 50, 0, 60, 10);
    nn_tensor *three = rig_vector(rig, 3), *none = rig_vector(rig, 0);
    nn_box_matches plain = nn_match_boxes(candidates, truth, three, (nn_match_opts){0.5F, 0.3F, false});
    expect_values(rig, plain.positive, 1, 0, 0, 0, 0, 0);
    expect_values(rig, plain.negative, 0, 0, 1, 1, 1, 1);
    nn_match_opts best_too = {0.5F, 0.3F, true};
    expect_values(rig, nn_match_boxes(candidates, truth, three, best_too).instance, 0, -2, 2, 2, -1, -1);
    expect_values(rig, nn_match_boxes(candidates, truth, none, best_too).negative, 1, 1, 1, 1, 1, 1);
    rig_end(rig);
}

static bool overlap_exceeds_half(const float *a, const float *b) {
    float shared = fmaxf(fminf(a[2], b[2]) - fmaxf(a[0], b[0]), 0) * fmaxf(fminf(a[3], b[3]) - fmaxf(a[1], b[1]), 0);
    return 3 * shared > (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]);
}

/* With whole coordinates, many overlaps are just the threshold. */
TEST(only_survivors_of_its_own_group_suppress_a_box) {
    enum { LENGTH = 101, ALL = 3 * LENGTH };
    cairn_random random = cairn_random_named(0, "suppression");
    float(*boxes)[4] = (float(*)[4])whole_numbers(test, &random, (int64_t)4 * ALL, 6),
    *eligible = whole_numbers(test, &random, ALL, 5);
    for (int i = 0; i < 2 * ALL; i++)
        boxes[i / 2][2 + i % 2] += boxes[i / 2][i % 2] + 1;
    test_rig *rig = rig_start(test);
    const float *kept = rig_values(rig, nn_suppress(rig_input(rig, CAIRN_SHAPE(3, LENGTH, 4), *boxes),
                                                    rig_input(rig, CAIRN_SHAPE(3, LENGTH), eligible), 0.5F));
    for (int i = 0; i < ALL; i++) {
        bool survives = eligible[i] != 0;
        for (int earlier = i - i % LENGTH; earlier < i; earlier++)
            survives &= kept[earlier] == 0 || !overlap_exceeds_half(boxes[earlier], boxes[i]);
        expect_near(kept[i], survives, 0);
    }
    rig_end(rig);
}

TEST(a_box_reads_the_level_that_suits_its_area) {
    test_rig *rig = rig_start(test);
    nn_tensor *maps[3];
    for (int i = 0; i < CAIRN_COUNT(maps); i++)
        maps[i] = nn_fill(rig->graph, CAIRN_SHAPE(1, 16 >> i, 16 >> i, 1), (float)i + 1);
    nn_tensor *boxes =
        BOXES(rig, 0, 0, 3, 5, /**/ 0, 0, 2, 8, /**/ 0, 0, 7, 9, /**/ 0, 0, 8, 8, /**/ 0, 0, 32, 32, /**/ 0, 0, 0, 0);
    expect_values(rig, nn_roi_align_pyramid(maps, 3, boxes, (nn_roi_opts){1, 1, 2, 0.5F}, 4), 1, 2, 2, 3, 3, 0);
    rig_end(rig);
}

TEST(the_gradient_of_pooling_reaches_every_level_from_boxes_that_overlap_or_leave_the_map) {
    test_rig *rig = rig_start(test);
    nn_tensor *maps[] = {rig_weight(rig, 2, 5, 7, 19), rig_weight(rig, 2, 3, 4, 19)};
    float corners[] = {1,      1, 5,  4,  /**/ -5, -3, 4,    6,    /**/ 2, 0.5F, 13, 9,
                       /**/ 9, 7, 17, 14, /**/ 3,  3,  3.5F, 3.5F, /**/ 0, 0,    0,  0};
    nn_tensor *boxes = rig_input(rig, CAIRN_SHAPE(2, 3, 4), corners);
    nn_roi_opts opts = {3, 2, .samples = 2, .scale = 0.5F};
    expect_gradients_match_differences(
        rig, nn_add(nn_roi_align_pyramid(maps, 2, boxes, opts, 8), nn_roi_align(maps[0], boxes, opts)));
    rig_end(rig);
}

TEST(a_masks_crop_is_that_of_the_resized_mask_with_a_sample_for_each_pixel) {
    test_rig *rig = rig_start(test);
    nn_tensor *masks = rig_noise(rig, CAIRN_SHAPE(1, 2, 5, 7), 1),
              *boxes = BOXES(rig, -2, 1, 6.5F, 7.5F, /**/ 0, 0, 4, 4);
    nn_tensor *resized = nn_resize_nearest(nn_reshape(nn_slice(masks, 1, 1, 1), CAIRN_SHAPE(1, 5, 7, 1)), 8, 9);
    nn_tensor *crops = nn_crop_masks(masks, ROW(rig, 1, -1), boxes, (nn_mask_crop){3, 8, 9});
    expect_array(rig, nn_slice(crops, 1, 0, 1),
                 rig_values(rig, nn_roi_align(resized, boxes, (nn_roi_opts){3, 3, 3, 1})), 9);
    expect_values(rig, nn_sum(nn_abs(nn_slice(crops, 1, 1, 1))), 0);
    rig_end(rig);
}

TEST(softplus_neither_overflows_nor_loses_its_slope) {
    test_rig *rig = rig_start(test);
    nn_tensor *known = nn_softplus(rig_vector(rig, -200, 0, 1, 200)),
              *y = nn_softplus(nn_scale(rig_weight(rig, 19), 4));
    expect_values(rig, known, 0, logf(2), logf(1 + expf(1)), 200);
    expect_gradients_match_differences(rig, y);
    rig_end(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(the_top_k_are_those_of_a_stable_sort_of_the_eligible),
        TEST_CASE(gathering_gives_zeros_for_no_member_and_adds_up_a_repeated_ones_gradients),
        TEST_CASE(a_sample_has_its_quota_of_positives_first_and_is_filled_with_negatives),
        TEST_CASE(anchors_come_by_row_column_and_shape),
        TEST_CASE(decoding_undoes_encoding_within_the_image_and_the_limit_of_growth),
        TEST_CASE(a_candidate_is_positive_negative_or_ignored_by_its_best_real_true_box),
        TEST_CASE(only_survivors_of_its_own_group_suppress_a_box),
        TEST_CASE(a_box_reads_the_level_that_suits_its_area),
        TEST_CASE(the_gradient_of_pooling_reaches_every_level_from_boxes_that_overlap_or_leave_the_map),
        TEST_CASE(a_masks_crop_is_that_of_the_resized_mask_with_a_sample_for_each_pixel),
        TEST_CASE(softplus_neither_overflows_nor_loses_its_slope),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
