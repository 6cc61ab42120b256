#include "tests/support/rig.h"

static const cairn_dtype narrow_dtypes[] = {CAIRN_BF16, CAIRN_F16};

TEST(a_cast_rounds_and_overflows) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = rig_vector(rig, 257, 259, 2049, 1e5F);
    expect_values(rig, nn_cast(x, CAIRN_BF16), 256, 260, 2048, 99840);
    expect_values(rig, nn_cast(nn_slice(x, 0, 0, 3), CAIRN_F16), 257, 259, 2048);
    expect_values(rig, nn_below(nn_cast(x, CAIRN_F16), INFINITY), 1, 1, 1, 0);
    rig_end(rig);
}

TEST(sums_and_statistics_stay_float32) {
    test_rig *rig = rig_start(test);
    nn_tensor *ones = nn_cast(nn_fill(rig->graph, CAIRN_SHAPE(70001), 1), CAIRN_F16);
    expect_values(rig, nn_sum(ones), 70001);
    /* Their mean, 257, is not a bf16, and their squares would overflow fp16. */
    nn_tensor *x = rig_input(rig, CAIRN_SHAPE(1, 1, 2, 1), (float[]){256, 258});
    for (int i = 0; i < CAIRN_COUNT(narrow_dtypes); i++)
        expect_values(rig, nn_standardise(nn_cast(x, narrow_dtypes[i]), 1, 0), -1, 1);
    rig_end(rig);
}

/* Whole rows are fetched several at a time, and what is left over singly. */
TEST(a_16_bit_sum_counts_every_row_once) {
    enum { ROWS = 77, WIDTH = 48 };
    static float values[ROWS * WIDTH], columns[WIDTH];
    float total = 0;
    for (int i = 0; i < ROWS * WIDTH; i++) {
        values[i] = (float)(i % 251);
        columns[i % WIDTH] += values[i];
        total += values[i];
    }
    test_rig *rig = rig_start(test);
    nn_tensor *x = rig_input(rig, CAIRN_SHAPE(ROWS, WIDTH), values);
    for (int i = 0; i < CAIRN_COUNT(narrow_dtypes); i++) {
        expect_array(rig, nn_axis_dot(nn_cast(x, narrow_dtypes[i]), NULL, 1), columns, WIDTH);
        expect_values(rig, nn_sum(nn_cast(x, narrow_dtypes[i])), total);
    }
    rig_end(rig);
}

TEST(mixed_operands_give_float32) {
    test_rig *rig = rig_start(test);
    nn_tensor *large = nn_cast(rig_vector(rig, 256), CAIRN_BF16), *one = rig_vector(rig, 1);
    expect_values(rig, nn_add(large, one), 257);
    expect_values(rig, nn_add(large, nn_cast(one, CAIRN_BF16)), 256);
    rig_end(rig);
}

TEST(a_convolution_rounds_its_operands_and_result_but_not_its_sum) {
    test_rig *rig = rig_start(test);
    rig->graph->precision = CAIRN_BF16;
    nn_tensor *x = rig_input(rig, CAIRN_SHAPE(1, 1, 1, 4), (float[]){257, 1, 1, 1});
    nn_tensor *weight = rig_input(rig, CAIRN_SHAPE(3, 4, 1, 1), (float[]){1, 1, 1, 0, 1, 1, 0, 0, 0, 257, -256, 0});
    nn_tensor *y = nn_convolve(x, weight, NULL, 1, 0);
    expect_values(rig, y, 258, 256, 0);
    expect_values(rig, nn_add(y, rig_input(rig, y->shape, (float[]){1, 1, 1})), 259, 257, 1);
    rig_end(rig);
}

TEST(a_recurrent_weight_sums_its_gradient_in_float32) {
    test_rig *rig = rig_start(test);
    rig->graph->precision = CAIRN_BF16;
    nn_tensor *weight = rig_weight(rig, 1, 1, 1, 1), *y = NULL;
    static const float inputs[] = {0.25F, 256, 0.5F};
    for (int i = 0; i < CAIRN_COUNT(inputs); i++) {
        nn_tensor *term = nn_convolve(nn_fill(rig->graph, weight->shape, inputs[i]), weight, NULL, 1, 0);
        y = y ? nn_add(y, term) : term;
    }
    expect_near(*rig_gradients(rig, y, nn_fill(rig->graph, y->shape, 1), true), 256.75, 0);
    rig_end(rig);
}

/* Every kind of op, with no kink for rounding to push a value across. */
static nn_tensor *small_network(test_rig *rig, int64_t channels) {
    nn_tensor *x = rig_weight(rig, 2, 6, 10, 3), *weight = nn_scale(rig_weight(rig, channels, 3, 3, 3), 0.3F);
    nn_tensor *h = nn_standardise(nn_convolve(x, weight, rig_weight(rig, channels), 2, 1), (int)channels, 1e-2F);
    nn_tensor *gain = rig_weight(rig, channels), *gate = nn_scale(rig_weight(rig, channels, 2 * channels, 3, 3), 0.1F);
    h = nn_axis_affine(h, NN_CHANNELS, gain, rig_weight(rig, channels));
    for (int i = 0; i < 2; i++) {
        nn_tensor *coarse = nn_avg_pool(h, (nn_window){3, 2, 1}, (nn_window){3, 2, 1});
        nn_tensor *z = nn_convolve(nn_cat(NN_CHANNELS, h, nn_resize_bilinear(coarse, 3, 5)), gate, NULL, 1, 1);
        h = nn_lerp(h, nn_tanh(h), nn_sigmoid(nn_add(z, h)));
    }
    nn_tensor *volume = nn_matmul(h, h, (nn_matmul_opts){.transpose_b = true});
    nn_tensor *taps = nn_lookup(volume, rig_noise(rig, CAIRN_SHAPE(2, 3, 5, 1), 2), (nn_lookup_opts){1, 1});
    nn_tensor *logits = nn_convolve(h, nn_scale(rig_weight(rig, 36, channels, 1, 1), 0.3F), NULL, 1, 0);
    return nn_convex_upsample(nn_slice(taps, NN_CHANNELS, 1, 2), logits, 2);
}

typedef struct {
    const float *values, *gradients;
    int64_t value_count, gradient_count;
} outcome;

static outcome outcome_in(cairn_test *test, cairn_dtype precision, int64_t channels, bool optimised) {
    test_rig *rig = rig_start(test);
    rig->graph->precision = precision;
    nn_tensor *y = small_network(rig, channels), *dy = rig_noise(rig, y->shape, 1);
    outcome result = {rig_run(rig, y, optimised), rig_gradients(rig, y, dy, optimised), nn_count(y), rig->params.size};
    rig_end(rig);
    return result;
}

TEST(a_network_in_16_bits_is_off_by_about_its_rounding) {
    static const double roundings[] = {0x1p-8, 0x1p-11};
    for (int64_t channels = 5; channels <= 16; channels += 11) {
        outcome exact = outcome_in(test, CAIRN_F32, channels, true);
        for (int i = 0; i < 2 * CAIRN_COUNT(narrow_dtypes); i++) {
            outcome got = outcome_in(test, narrow_dtypes[i / 2], channels, i % 2);
            double errors[] = {test_distance(got.values, exact.values, exact.value_count),
                               test_distance(got.gradients, exact.gradients, exact.gradient_count)};
            for (int k = 0; k < CAIRN_COUNT(errors); k++)
                expect_that(errors[k] > roundings[i / 2] / 8 && errors[k] < roundings[i / 2] * 8, "off by %g",
                            errors[k]);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_cast_rounds_and_overflows),
        TEST_CASE(sums_and_statistics_stay_float32),
        TEST_CASE(a_16_bit_sum_counts_every_row_once),
        TEST_CASE(mixed_operands_give_float32),
        TEST_CASE(a_convolution_rounds_its_operands_and_result_but_not_its_sum),
        TEST_CASE(a_recurrent_weight_sums_its_gradient_in_float32),
        TEST_CASE(a_network_in_16_bits_is_off_by_about_its_rounding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
