#include "tests/support/rig.h"

TEST(a_depthwise_convolution_keeps_channels_apart_and_pads_unevenly) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = rig_input(rig, CAIRN_SHAPE(1, 2, 4, 2), (float[]){1, 1, 2, 1, 3, 1, 4, 1, 5, 1, 6, 1, 7, 1, 8, 1});
    nn_tensor *w =
        rig_input(rig, CAIRN_SHAPE(2, 1, 3, 3), (float[]){1, 0, 10, 0, 100, 0, 9, 9, 9, 1, 1, 1, 1, 1, 1, 1, 1, 1});
    expect_values(rig, nn_convolve_depthwise(x, w, 2, (nn_padding){0, 1}), 631, 6, 803, 4);
    rig_end(rig);
}

static const struct {
    int64_t batch, height, width, channels;
    int kernel, stride;
    nn_padding pad;
} cases[] = {{1, 1, 1, 1, 3, 1, {1, 1}},  {2, 5, 19, 17, 3, 1, {1, 1}}, {2, 7, 21, 35, 3, 2, {0, 1}},
             {1, 6, 9, 16, 5, 2, {1, 2}}, {3, 20, 18, 3, 5, 1, {2, 2}}, {1, 8, 29, 5, 7, 3, {3, 0}}};

TEST(depthwise_gradients_match_differences) {
    for (int i = 0; i < CAIRN_COUNT(cases); i++) {
        test_rig *rig = rig_start(test);
        nn_tensor *x = rig_weight(rig, cases[i].batch, cases[i].height, cases[i].width, cases[i].channels);
        nn_tensor *w = rig_weight(rig, cases[i].channels, 1, cases[i].kernel, cases[i].kernel);
        expect_gradients_match_differences(rig, nn_convolve_depthwise(x, w, cases[i].stride, cases[i].pad));
        rig_end(rig);
    }
}

/* Channel c of its result depends on channel c of its input alone. */
static nn_tensor *as_dense_weight(test_rig *rig, const float *taps, int64_t channels, int64_t kernel) {
    float *dense = CAIRN_NEW(&rig->test->arena, float, channels *channels *kernel *kernel);
    for (int64_t c = 0; c < channels; c++)
        memcpy(dense + (c * channels + c) * kernel * kernel, taps + c * kernel * kernel,
               (size_t)(kernel * kernel) * sizeof(float));
    return rig_input(rig, CAIRN_SHAPE(channels, channels, kernel, kernel), dense);
}

TEST(a_depthwise_convolution_is_a_dense_one_with_a_diagonal_weight) {
    for (int stride = 1; stride <= 2; stride++) {
        test_rig *rig = rig_start(test);
        nn_tensor *x = rig_noise(rig, CAIRN_SHAPE(2, 7, 19, 21), 1), *w = rig_noise(rig, CAIRN_SHAPE(21, 1, 5, 5), 0.2);
        nn_tensor *dense = nn_convolve(x, as_dense_weight(rig, rig->batch.at[1].data, 21, 5), NULL, stride, 2);
        nn_tensor *y = nn_convolve_depthwise(x, w, stride, (nn_padding){2, 2});
        expect_array(rig, y, rig_values(rig, dense), nn_count(dense));
        rig_end(rig);
    }
}

TEST(a_gate_scales_each_samples_channels) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = rig_input(rig, CAIRN_SHAPE(2, 1, 2, 2), (float[]){1, 2, 3, 4, 0, -1, 1, -3});
    expect_values(rig, nn_gate(x, nn_spatial_mean(x)), 2, 6, 6, 12, 0, 2, 0.5F, 6);
    expect_values(rig, nn_silu(rig_vector(rig, -100, -1, 0, 2)), 0, -0.26894142F, 0, 1.7615942F);
    rig_end(rig);
}

TEST(batch_norm_takes_in_its_gain_and_silu_and_a_gate_needs_no_sum) {
    test_rig *rig = rig_start(test);
    nn_tensor *normed = nn_standardise_batch(rig_weight(rig, 3, 5, 9, 19), NULL, 1e-3F).result;
    nn_tensor *x = nn_silu(nn_axis_affine(normed, NN_CHANNELS, rig_weight(rig, 19), rig_weight(rig, 19)));
    nn_tensor *y = nn_gate(x, nn_sigmoid(nn_spatial_mean(x)));
    expect_gradients_match_differences(rig, y);
    cairn_program program = rig_program(rig, y, rig_noise(rig, y->shape, 1));
    assert_int_equal(count_ops(&program, "silu") + count_ops(&program, "silu_grad"), 0);
    assert_int_equal(count_ops(&program, "axis_affine") + count_ops(&program, "axis_dot"), 0);
    assert_int_equal(count_ops(&program, "spread_pixels") + count_ops(&program, "add"), 0);
    rig_end(rig);
}

TEST(a_spatial_mean_alone_has_a_gradient) {
    test_rig *rig = rig_start(test);
    expect_gradients_match_differences(rig, nn_spatial_mean(rig_weight(rig, 2, 7, 11, 5)));
    rig_end(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_depthwise_convolution_keeps_channels_apart_and_pads_unevenly),
        TEST_CASE(depthwise_gradients_match_differences),
        TEST_CASE(a_depthwise_convolution_is_a_dense_one_with_a_diagonal_weight),
        TEST_CASE(a_gate_scales_each_samples_channels),
        TEST_CASE(batch_norm_takes_in_its_gain_and_silu_and_a_gate_needs_no_sum),
        TEST_CASE(a_spatial_mean_alone_has_a_gradient),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
