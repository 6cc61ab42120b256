#include "tests/support/rig.h"

TEST(cross_entropy_is_the_surprise_at_the_label) {
    test_rig *rig = rig_start(test);
    nn_tensor *logits = rig_input(rig, CAIRN_SHAPE(4, 3), (float[]){0, 0, 0, 1, 2, 3, 1000, 0, -1000, 5, 6, 7});
    expect_values(rig, nn_cross_entropy(logits, rig_vector(rig, 1, 2, 1, -1)), 1.0986123F, 0.40760596F, 1000, 0);
    rig_end(rig);
}

TEST(a_label_past_the_classes_costs_nan) {
    test_rig *rig = rig_start(test);
    nn_tensor *logits = rig_input(rig, CAIRN_SHAPE(2, 2), (float[]){1, 2, 3, 4});
    const float *costs = rig_run(rig, nn_cross_entropy(logits, rig_vector(rig, 2, 1e30F)), true);
    expect(isnan(costs[0]) && isnan(costs[1]));
    rig_end(rig);
}

TEST(cross_entropy_has_its_gradient_for_any_number_of_classes) {
    for (int classes = 2; classes < 40; classes += 17) {
        test_rig *rig = rig_start(test);
        nn_tensor *labels = rig_input(rig, CAIRN_SHAPE(1, 3), (float[]){0, -1, (float)classes - 1});
        expect_gradients_match_differences(rig, nn_cross_entropy(rig_weight(rig, 1, 3, classes), labels));
        rig_end(rig);
    }
}

TEST(labels_of_another_shape_are_refused) {
    test_rig *rig = rig_start(test);
    nn_cross_entropy(rig_weight(rig, 2, 3), rig_vector(rig, 0, 1, 2));
    expect_contains(rig->graph->error.message, "the labels must have the logits' shape without its last axis");
    rig_end(rig);
}

TEST(argmax_takes_the_first_of_the_largest) {
    test_rig *rig = rig_start(test);
    float rows[3][19] = {{[18] = 1}, {[3] = 2, [17] = 2}, {0}};
    nn_tensor *best = nn_argmax(rig_input(rig, CAIRN_SHAPE(3, 19), &rows[0][0]));
    nn_tensor *hits = nn_equal(best, rig_vector(rig, 18, 17, 0));
    expect_values(rig, best, 18, 3, 0);
    expect_values(rig, hits, 1, 0, 1);
    rig_end(rig);
}

TEST(roots_and_logarithms_have_their_values_and_gradients) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = rig_vector(rig, 0, 0.25F, 9), *positive = nn_scale_shift(rig_weight(rig, 3, 7), 1, 2);
    expect_values(rig, nn_sqrt(x), 0, 0.5F, 3);
    expect_values(rig, nn_log(x), -87.336545F, -1.3862944F, 2.1972246F);
    expect_gradients_match_differences(rig, nn_add(nn_sqrt(positive), nn_log(positive)));
    rig_end(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(cross_entropy_is_the_surprise_at_the_label),
        TEST_CASE(a_label_past_the_classes_costs_nan),
        TEST_CASE(cross_entropy_has_its_gradient_for_any_number_of_classes),
        TEST_CASE(labels_of_another_shape_are_refused),
        TEST_CASE(argmax_takes_the_first_of_the_largest),
        TEST_CASE(roots_and_logarithms_have_their_values_and_gradients),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
