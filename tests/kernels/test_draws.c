#include "tests/support/rig.h"

/* As in a training step of this key, for the samples from `first` on. */
static void start_step(test_rig *rig, float key, float first) {
    rig->graph->training = true;
    rig->graph->draws = nn_cast(rig_vector(rig, key, 0, first, 0), CAIRN_I32);
}

static const float *drawn(test_rig *rig, const char *purpose, int64_t samples, int64_t width) {
    return rig_values(rig, nn_uniform(rig->graph, purpose, CAIRN_SHAPE(samples, width)));
}

static double correlation(const float *a, const float *b, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += 12 * (a[i] - 0.5) * (b[i] - 0.5) / count;
    return sum;
}

TEST(draws_are_uniform_and_unrelated) {
    enum { COUNT = 20001, BINS = 10 };
    test_rig *rig = rig_start(test);
    start_step(rig, 1, 0);
    const float *first = drawn(rig, "a", 2, COUNT), *again = drawn(rig, "a", 2, COUNT), *b = drawn(rig, "b", 2, COUNT);
    start_step(rig, 2, 0);
    const float *others[] = {first + 1, first + COUNT, again, b, drawn(rig, "a", 2, COUNT)};
    for (int i = 0; i < CAIRN_COUNT(others); i++)
        expect_near(correlation(first, others[i], COUNT), 0, 0.03);
    int bins[BINS] = {0};
    for (int i = 0; i < COUNT; i++) {
        expect(first[i] > 0 && first[i] < 1);
        bins[(int)((double)first[i] * BINS)]++;
    }
    for (int i = 0; i < BINS; i++)
        expect_near(bins[i], (double)COUNT / BINS, 170);
    rig_end(rig);
}

TEST(a_sample_draws_the_same_in_any_part_of_the_batch) {
    enum { WIDTH = 21 };
    test_rig *rig = rig_start(test);
    start_step(rig, 5, 0);
    const float *whole = drawn(rig, "a", 4, WIDTH);
    start_step(rig, 5, 3);
    assert_memory_equal(drawn(rig, "a", 1, WIDTH), whole + (ptrdiff_t)3 * WIDTH, WIDTH * sizeof(float));
    rig_end(rig);
}

TEST(outside_training_nothing_is_dropped_and_samples_draw_alike) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = rig_weight(rig, 2, 3);
    expect(nn_dropout(x, "a", 0.5F) == x && nn_drop_samples(x, "a", 0.5F) == x);
    const float *both = drawn(rig, "a", 2, 5);
    assert_memory_equal(both, both + 5, 5 * sizeof(float));
    rig_end(rig);
}

TEST(dropout_zeroes_its_share_and_keeps_the_mean) {
    enum { SAMPLES = 3000, WIDTH = 3 };
    test_rig *rig = rig_start(test);
    start_step(rig, 1, 0);
    nn_tensor *ones = nn_fill(rig->graph, CAIRN_SHAPE(SAMPLES, WIDTH), 1);
    const float *values = rig_values(rig, nn_dropout(ones, "a", 0.2F));
    const float *samples = rig_values(rig, nn_drop_samples(ones, "a", 0.75F));
    double means[2] = {0};
    for (int i = 0; i < SAMPLES * WIDTH; i++) {
        expect(values[i] == 0 || values[i] == 1.25F);
        expect((samples[i] == 0 || samples[i] == 4) && samples[i] == samples[i - i % WIDTH]);
        means[0] += values[i] / (SAMPLES * WIDTH);
        means[1] += samples[i] / (SAMPLES * WIDTH);
    }
    expect_near(means[0], 1, 0.02);
    expect_near(means[1], 1, 0.12);
    expect_values(rig, nn_sum(nn_dropout(ones, "a", 1)), 0);
    rig_end(rig);
}

TEST(the_gradient_drops_what_the_forward_pass_did) {
    test_rig *rig = rig_start(test);
    start_step(rig, 1, 0);
    expect_gradients_match_differences(rig,
                                       nn_drop_samples(nn_dropout(rig_weight(rig, 5, 3, 7), "a", 0.3F), "b", 0.3F));
    rig_end(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(draws_are_uniform_and_unrelated),
        TEST_CASE(a_sample_draws_the_same_in_any_part_of_the_batch),
        TEST_CASE(outside_training_nothing_is_dropped_and_samples_draw_alike),
        TEST_CASE(dropout_zeroes_its_share_and_keeps_the_mean),
        TEST_CASE(the_gradient_drops_what_the_forward_pass_did),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
