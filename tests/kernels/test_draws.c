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

typedef struct {
    const float *values, *slopes; /* the latter by a and by b, side by side */
} beta_sample;

static beta_sample draw_beta(cairn_test *test, float a, float b, int64_t count) {
    test_rig *rig = rig_start(test);
    start_step(rig, a + b, 0);
    nn_tensor *zeros = cairn_graph_param(rig->graph, (cairn_param){.name = "zeros", CAIRN_SHAPE(3, count / 3, 2)});
    nn_tensor *y = nn_beta(nn_axis_affine(zeros, NN_CHANNELS, rig_vector(rig, 1, 1), rig_vector(rig, a, b)), "beta");
    beta_sample sample = {.slopes = rig_gradients(rig, y, nn_fill(rig->graph, y->shape, 1), true)};
    sample.values = rig_values(rig, y);
    rig_end(rig);
    return sample;
}

/* Simpson's rule over a logistic variable, in which the density is smooth at both ends. */
static double beta_cdf(double x, double a, double b) {
    enum { STEPS = 4000 };
    double top = log(x / (1 - x)), step = (40 / a + 20 / sqrt(fmin(a, b))) / STEPS, sum = 0;
    for (int i = 0; i <= STEPS; i++) {
        double t = top - i * step, weight = i % STEPS ? 2 + 2 * (i % 2) : 1;
        sum += weight * exp(a * t - (a + b) * log1p(exp(t)) + lgamma(a + b) - lgamma(a) - lgamma(b));
    }
    return sum * step / 3;
}

static const float beta_shapes[][2] = {{1, 1}, {1.7F, 1.7F}, {1, 9}, {40, 1.2F}, {3.5F, 6}, {900, 700}};

TEST(beta_draws_have_the_distribution_and_their_slopes_the_means) {
    enum { COUNT = 30003, QUANTILES = 8 };
    for (int i = 0; i < CAIRN_COUNT(beta_shapes); i++) {
        double a = beta_shapes[i][0], b = beta_shapes[i][1], n = a + b, means[4] = {0};
        beta_sample s = draw_beta(test, (float)a, (float)b, COUNT);
        for (int64_t k = 0; k < COUNT; k++) {
            expect(s.values[k] > 0 && s.values[k] < 1);
            double terms[] = {s.values[k], pow(s.values[k] - a / n, 2), s.slopes[2 * k], s.slopes[2 * k + 1]};
            for (int m = 0; m < CAIRN_COUNT(means); m++)
                means[m] += terms[m] / COUNT;
        }
        double wanted[] = {a / n, a * b / (n * n * (n + 1)), b / (n * n), -a / (n * n)};
        for (int m = 0; m < CAIRN_COUNT(means); m++)
            expect_near(means[m] / wanted[m], 1, m == 1 ? 0.05 : 0.02);
        for (int q = 0; q < QUANTILES; q++) {
            int below = 0;
            for (int k = 0; k < COUNT; k++)
                below += s.values[k] < s.values[q];
            expect_near((double)below / COUNT, beta_cdf(s.values[q], a, b), 0.01);
        }
    }
}

TEST(a_beta_draw_moves_with_its_shapes_so_as_to_keep_its_quantile) {
    enum { COUNT = 21 };
    for (int i = 0; i < CAIRN_COUNT(beta_shapes); i++) {
        double a = beta_shapes[i][0], b = beta_shapes[i][1], h = 1e-3;
        beta_sample s = draw_beta(test, (float)a, (float)b, COUNT);
        for (int64_t k = 0; k < COUNT; k++) {
            double x = s.values[k];
            double density = exp((a - 1) * log(x) + (b - 1) * log1p(-x) + lgamma(a + b) - lgamma(a) - lgamma(b));
            double by_a = (beta_cdf(x, a - h, b) - beta_cdf(x, a + h, b)) / (2 * h * density);
            double by_b = (beta_cdf(x, a, b - h) - beta_cdf(x, a, b + h)) / (2 * h * density);
            expect_near(s.slopes[2 * k] / by_a, 1, 1e-4);
            expect_near(s.slopes[2 * k + 1] / by_b, 1, 1e-4);
        }
    }
}

TEST(a_sample_draws_the_same_beta_in_any_part_of_the_batch_and_a_new_one_each_time) {
    enum { WIDTH = 5 };
    test_rig *rig = rig_start(test);
    start_step(rig, 5, 0);
    nn_tensor *shapes = nn_fill(rig->graph, CAIRN_SHAPE(4, WIDTH, 2), 2);
    const float *whole = rig_values(rig, nn_beta(shapes, "a"));
    assert_memory_not_equal(rig_values(rig, nn_beta(shapes, "a")), whole, WIDTH * sizeof(float));
    start_step(rig, 5, 3);
    assert_memory_equal(rig_values(rig, nn_beta(nn_fill(rig->graph, CAIRN_SHAPE(1, WIDTH, 2), 2), "a")),
                        whole + (ptrdiff_t)3 * WIDTH, WIDTH * sizeof(float));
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
        TEST_CASE(beta_draws_have_the_distribution_and_their_slopes_the_means),
        TEST_CASE(a_beta_draw_moves_with_its_shapes_so_as_to_keep_its_quantile),
        TEST_CASE(a_sample_draws_the_same_beta_in_any_part_of_the_batch_and_a_new_one_each_time),
        TEST_CASE(outside_training_nothing_is_dropped_and_samples_draw_alike),
        TEST_CASE(dropout_zeroes_its_share_and_keeps_the_mean),
        TEST_CASE(the_gradient_drops_what_the_forward_pass_did),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
