#include "tests/support/rig.h"

typedef struct {
    int64_t batch, height, width, in, out, kernel;
    int stride, pad;
} conv_case;

static const conv_case cases[] = {
    {1, 1, 1, 1, 1, 1, 1, 0},   {2, 5, 7, 3, 5, 3, 1, 1},   {1, 9, 6, 2, 17, 7, 1, 3},  {3, 7, 9, 19, 2, 3, 2, 1},
    {2, 8, 5, 17, 33, 1, 2, 0}, {1, 6, 7, 4, 3, 3, 1, 0},   {2, 1, 2, 16, 16, 3, 1, 1}, {1, 11, 10, 3, 8, 7, 2, 3},
    {2, 3, 4, 36, 7, 1, 1, 0},  {1, 1, 1, 32, 32, 3, 2, 1}, {1, 2, 1, 2, 64, 7, 1, 3},  {1, 5, 5, 5, 4, 2, 1, 1},
};

static double plain_sum(conv_case c, const float *image, const float *filter, int64_t row, int64_t column) {
    double sum = 0;
    for (int64_t i = 0; i < c.in * c.kernel * c.kernel; i++) {
        int64_t y = row * c.stride - c.pad + i / c.kernel % c.kernel, x = column * c.stride - c.pad + i % c.kernel;
        if (y >= 0 && y < c.height && x >= 0 && x < c.width)
            sum += (double)filter[i] * image[(y * c.width + x) * c.in + i / (c.kernel * c.kernel)];
    }
    return sum;
}

TEST(conv_matches_a_plain_loop_and_differences) {
    for (int k = 0; k < CAIRN_COUNT(cases); k++) {
        conv_case c = cases[k];
        test_rig *rig = rig_start(test);
        nn_tensor *x = rig_weight(rig, c.batch, c.height, c.width, c.in);
        nn_tensor *weight = rig_weight(rig, c.out, c.in, c.kernel, c.kernel), *bias = rig_weight(rig, c.out);
        nn_tensor *y = nn_convolve(x, weight, bias, c.stride, c.pad);

        const float *images = rig_values(rig, x), *filters = rig_values(rig, weight), *biases = rig_values(rig, bias);
        float *want = CAIRN_NEW(&test->arena, float, nn_count(y));
        int64_t rows = nn_dim(y, NN_ROWS), columns = nn_dim(y, NN_COLUMNS);
        for (int64_t i = 0; i < nn_count(y); i++) {
            int64_t out = i % c.out, pixel = i / c.out;
            const float *image = images + pixel / (rows * columns) * c.height * c.width * c.in;
            const float *filter = filters + out * c.in * c.kernel * c.kernel;
            want[i] = (float)(biases[out] + plain_sum(c, image, filter, pixel / columns % rows, pixel % columns));
        }
        expect_array(rig, y, want, nn_count(y));
        expect_gradients_match_differences(rig, y);
        rig_end(rig);
    }
}

TEST(conv_absorbs_a_norm_a_sum_and_an_activation) {
    static const struct {
        nn_tensor *(*apply)(nn_tensor *);
        const char *name;
    } activations[] = {{nn_relu, "relu"}, {nn_leaky_relu, "leaky_relu"}, {nn_sigmoid, "sigmoid"}, {nn_tanh, "tanh"}};
    for (int i = 0; i < CAIRN_COUNT(activations); i++) {
        test_rig *rig = rig_start(test);
        nn_tensor *x = rig_weight(rig, 1, 3, 2, 3), *weight = rig_weight(rig, 3, 3, 3, 3);
        nn_tensor *bias = i ? rig_weight(rig, 3) : NULL, *gain = rig_weight(rig, 3), *shift = rig_weight(rig, 3);
        nn_tensor *normed = nn_axis_affine(nn_convolve(x, weight, bias, 1, 1), NN_CHANNELS, gain, shift);
        nn_tensor *y = activations[i].apply(nn_add(x, normed));

        cairn_program program = rig_program(rig, y, NULL);
        assert_string_equal(program.goals.at[0].tensor->op->name, "conv");
        assert_int_equal(count_ops(&program, "add") + count_ops(&program, activations[i].name), 0);
        expect_gradients_match_differences(rig, y);
        rig_end(rig);
    }
}

/* oneDNN's sigmoid keeps it only on processors with AVX2. */
TEST(an_absorbed_relu_or_tanh_keeps_nan) {
    nn_tensor *(*const activations[])(nn_tensor *) = {nn_relu, nn_leaky_relu, nn_tanh};
    for (int i = 0; i < 2 * CAIRN_COUNT(activations); i++) {
        test_rig *rig = rig_start(test);
        int kernel = i % 2 ? 3 : 1;
        nn_tensor *x = nn_fill(rig->graph, CAIRN_SHAPE(1, 3, 3, 17), NAN);
        nn_tensor *y = activations[i / 2](nn_convolve(x, rig_weight(rig, 19, 17, kernel, kernel), NULL, 1, 0));
        expect_values(rig, nn_sum(nn_below(y, INFINITY)), 0); /* counts the numbers */
        rig_end(rig);
    }
}

static nn_tensor *follower(test_rig *rig, nn_tensor *y, int kind) {
    if (kind < 2) {
        nn_tensor *gain = rig_weight(rig, 3);
        return nn_axis_affine(y, kind ? NN_ROWS : NN_CHANNELS, gain, rig_weight(rig, 3));
    }
    return kind == 2 ? nn_add(y, rig_weight_of(rig, y->shape)) : nn_tanh(y);
}

TEST(conv_keeps_its_value_whatever_two_ops_follow) {
    enum { KINDS = 4 };
    for (int i = 0; i < KINDS * KINDS; i++) {
        test_rig *rig = rig_start(test);
        nn_tensor *x = rig_weight(rig, 1, 3, 5, 3), *y = nn_convolve(x, rig_weight(rig, 3, 3, 1, 1), NULL, 1, 0);
        y = follower(rig, follower(rig, y, i / KINDS), i % KINDS);
        rig_values(rig, y);
        expect_gradients_match_differences(rig, y);
        rig_end(rig);
    }
}

TEST(an_absorbed_relu_gives_exact_zeros) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = rig_input(rig, CAIRN_SHAPE(1, 1, 4, 1), (float[]){-1e30F, -3, -1e-3F, 2});
    nn_tensor *y = nn_relu(nn_convolve(x, nn_fill(rig->graph, CAIRN_SHAPE(1, 1, 1, 1), 1), NULL, 1, 0));
    expect_values(rig, nn_below(y, 0), 0, 0, 0, 0);
    rig_end(rig);
}

TEST(a_sample_too_large_to_count_in_32_bits_is_refused) {
    for (int wide_input = 0; wide_input < 2; wide_input++) {
        test_rig *rig = rig_start(test);
        int64_t in = wide_input ? 32 : 1, out = wide_input ? 1 : 32;
        nn_tensor *weight = rig_weight(rig, out, in, 1, 1);
        nn_convolve(nn_fill(rig->graph, CAIRN_SHAPE(4, 8191, 8192, in), 0), weight, NULL, 1, 0);
        assert_int_equal(rig->graph->error.status, CAIRN_OK);
        nn_convolve(nn_fill(rig->graph, CAIRN_SHAPE(1, 8192, 8192, in), 0), weight, NULL, 1, 0);
        expect_contains(rig->graph->error.message, "fewer than 2^31 values");
        rig_end(rig);
    }
}

TEST(a_recurrent_weight_is_packed_and_unpacked_once) {
    test_rig *rig = rig_start(test);
    nn_tensor *h = rig_weight(rig, 2, 3, 5, 4), *weight = rig_weight(rig, 4, 4, 3, 3);
    for (int i = 0; i < 4; i++)
        h = nn_add(h, nn_tanh(nn_convolve(h, nn_scale(weight, 0.2F), NULL, 1, 1)));
    cairn_program program = rig_program(rig, h, rig_noise(rig, h->shape, 1));
    assert_int_equal(count_ops(&program, "conv_pack"), 2); /* for each direction */
    assert_int_equal(count_ops(&program, "conv_unpack"), 1);
    expect_gradients_match_differences(rig, h);
    rig_end(rig);
}

TEST(a_bias_has_no_gradient_before_instance_norm_but_has_before_group_norm) {
    for (int groups = 2; groups <= 4; groups += 2) {
        test_rig *rig = rig_start(test);
        nn_tensor *x = rig_weight(rig, 2, 3, 5, 4), *weight = rig_weight(rig, 4, 4, 1, 1), *bias = rig_weight(rig, 4);
        nn_tensor *normed = nn_standardise(nn_convolve(x, weight, bias, 1, 0), groups, 1e-5F);
        nn_tensor *y = nn_relu(nn_add(normed, nn_scale_shift(x, 1, 4)));
        nn_tensor *dy = rig_noise(rig, y->shape, 1);
        cairn_program program = rig_program(rig, y, dy);
        assert_int_equal(count_ops(&program, "add_relu"), 0);
        assert_int_equal(rig_gradients(rig, y, dy, true)[cairn_param_of(bias)->offset] == 0, groups == 4);
        rig_values(rig, y);
        expect_gradients_match_differences(rig, y);
        rig_end(rig);
    }
}

TEST(nor_has_it_with_padding_or_whatever_a_batch_norm_takes_in) {
    for (int variant = 0; variant < 3; variant++) {
        test_rig *rig = rig_start(test);
        nn_tensor *bias = rig_weight(rig, 4), *counts = variant == 2 ? NULL : rig_vector(rig, 4, 0, 7);
        nn_tensor *x = nn_convolve(rig_weight(rig, 3, 1, 7, 2), rig_weight(rig, 4, 2, 1, 1), bias, 1, 0);
        x = variant ? nn_standardise_batch(x, counts, 1e-2F).result : nn_standardise_padded(x, counts, 4, 1e-2F);
        if (!counts)
            x = nn_axis_affine(x, NN_CHANNELS, rig_weight(rig, 4), rig_weight(rig, 4));
        nn_tensor *y = nn_relu(x), *dy = rig_noise(rig, y->shape, 1);
        const float *lowered = rig_gradients(rig, y, dy, true), *plain = rig_gradients(rig, y, dy, false);
        expect(lowered[cairn_param_of(bias)->offset] == 0);
        expect_near(plain[cairn_param_of(bias)->offset], 0, 1e-5);
        rig_end(rig);
    }
}

TEST(a_weight_can_serve_two_sizes) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = rig_weight(rig, 1, 7, 5, 3), *weight = rig_weight(rig, 3, 3, 3, 3);
    nn_tensor *y = nn_convolve(nn_convolve(x, weight, NULL, 2, 1), weight, NULL, 1, 1);
    cairn_program program = rig_program(rig, y, rig_noise(rig, y->shape, 1));
    assert_int_equal(count_ops(&program, "conv_unpack"), 2); /* each size may have a layout of its own */
    expect_gradients_match_differences(rig, y);
    rig_end(rig);
}

TEST(a_weight_of_another_width_is_an_error) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = rig_weight(rig, 1, 4, 4, 3);
    nn_convolve(x, rig_weight(rig, 8, 4, 3, 3), NULL, 1, 1);
    expect_contains(rig->graph->error.message, "conv: the weight must be [out, in, k, k]");
    expect_contains(rig->graph->error.message, "f32[1x4x4x3], f32[8x4x3x3]");
    rig_end(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(conv_matches_a_plain_loop_and_differences),
        TEST_CASE(conv_absorbs_a_norm_a_sum_and_an_activation),
        TEST_CASE(an_absorbed_relu_or_tanh_keeps_nan),
        TEST_CASE(conv_keeps_its_value_whatever_two_ops_follow),
        TEST_CASE(an_absorbed_relu_gives_exact_zeros),
        TEST_CASE(a_sample_too_large_to_count_in_32_bits_is_refused),
        TEST_CASE(a_recurrent_weight_is_packed_and_unpacked_once),
        TEST_CASE(a_bias_has_no_gradient_before_instance_norm_but_has_before_group_norm),
        TEST_CASE(nor_has_it_with_padding_or_whatever_a_batch_norm_takes_in),
        TEST_CASE(a_weight_can_serve_two_sizes),
        TEST_CASE(a_weight_of_another_width_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
