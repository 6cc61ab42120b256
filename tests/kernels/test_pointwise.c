#include "tests/support/rig.h"

#include "kernels/math/pointwise.h"

TEST(arithmetic_gives_known_values) {
    test_rig *rig = rig_start(test);
    nn_tensor *a = rig_vector(rig, 2, -2, 4), *b = rig_vector(rig, 6, 6, -1);
    expect_values(rig, nn_add(a, b), 8, 4, 3);
    expect_values(rig, nn_sub(a, b), -4, -8, 5);
    expect_values(rig, nn_mul(a, b), 12, -12, -4);
    expect_values(rig, nn_divide(b, a), 3, -3, -0.25F);
    expect_values(rig, nn_lerp(a, b, rig_vector(rig, 0, 0.25F, 1)), 2, 0, -1);
    expect_values(rig, nn_scale_shift(a, 0.5F, 1), 2, 0, 3);
    expect_values(rig, nn_rsqrt(nn_abs(a)), 0.70710678F, 0.70710678F, 0.5F);
    expect_values(rig, nn_relu(nn_add(a, nn_scale(b, -0.25F))), 0.5F, 0, 4.25F);
    expect_values(rig, nn_leaky_relu(a), 2, -0.2F, 4);
    expect_values(rig, nn_clamp(a, -1, 3), 2, -1, 3);
    expect_values(rig, nn_gelu(a), 1.9544997F, -0.04550026F, 3.9998733F);
    expect_values(rig, nn_below(a, 2), 0, 1, 0);
    expect_values(rig, nn_fill(rig->graph, CAIRN_SHAPE(2), 7), 7, 7);
    rig_end(rig);
}

TEST(bytes_become_floats) {
    test_rig *rig = rig_start(test);
    rig->batch = (cairn_fields){1, {{"bytes", CAIRN_U8, CAIRN_SHAPE(3), (uint8_t[]){0, 128, 255}}}};
    expect_values(rig, nn_float(cairn_graph_input(rig->graph, 0, CAIRN_U8, CAIRN_SHAPE(3))), 0, 128, 255);
    rig_end(rig);
}

TEST(int32_enters_and_leaves_a_graph_by_casts) {
    test_rig *rig = rig_start(test);
    rig->batch = (cairn_fields){1, {{"indices", CAIRN_I32, CAIRN_SHAPE(3), (int32_t[]){-2, 0, 70001}}}};
    nn_tensor *x = nn_float(cairn_graph_input(rig->graph, 0, CAIRN_I32, CAIRN_SHAPE(3)));
    expect_values(rig, x, -2, 0, 70001);
    expect_values(rig, nn_float(nn_cast(nn_scale(x, 0.75F), CAIRN_I32)), -1, 0, 52500);
    rig_end(rig);
}

TEST(exp_sigmoid_and_tanh_follow_the_c_library) {
    for (int i = -8000; i <= 8000; i++) {
        float x = (float)i / 100, small = (float)i / 8000;
        expect_near(cairn_exp(x) / exp((double)x), 1, 2.4e-7);
        expect_near(cairn_sigmoid(x) * (1 + exp(-(double)x)), 1, 4e-7);
        expect_near(cairn_tanh(x), tanh((double)x), 3e-7);
        expect_near(cairn_tanh(small), tanh((double)small), 1.5e-6 * fabs((double)small));
    }
}

TEST(the_normal_distribution_follows_the_c_library) {
    for (int i = -8000; i <= 8000; i++) {
        float x = (float)i / 500;
        expect_near(cairn_normal_below(x), erfc(-x / sqrt(2)) / 2, 3e-7);
    }
}

TEST(clamp_keeps_nan_and_passes_the_gradient_at_its_bounds) {
    test_rig *rig = rig_start(test);
    nn_tensor *w = rig_weight(rig, 4);
    nn_tensor *y = nn_clamp(nn_add(nn_sub(w, nn_detach(w)), rig_vector(rig, -5, -4, 4, 5)), -4, 4);
    expect_values(rig, nn_below(nn_clamp(rig_vector(rig, NAN, INFINITY), -4, 4), 5), 0, 1);
    const float *gradient = rig_gradients(rig, y, rig_vector(rig, 1, 2, 3, 4), true);
    assert_memory_equal(gradient, ((float[]){0, 2, 3, 0}), 4 * sizeof(float));
    rig_end(rig);
}

TEST(activations_saturate_and_keep_nan) {
    expect(cairn_sigmoid(INFINITY) == 1 && cairn_sigmoid(-INFINITY) < 1e-37F);
    expect(cairn_tanh(1e30F) == 1 && cairn_tanh(-1e30F) == -1);
    expect(isnan(cairn_sigmoid(NAN)) && isnan(cairn_tanh(NAN)) && isnan(cairn_relu(NAN)));
}

static const cairn_shape shapes[] = {{0}, {1, {1}}, {1, {17}}, {4, {2, 3, 5, 7}}, {2, {131, 257}}};

static nn_tensor *shifted_rsqrt(nn_tensor *x) {
    return nn_rsqrt(nn_scale_shift(x, 0.5F, 1));
}

static nn_tensor *wide_gelu(nn_tensor *x) {
    return nn_gelu(nn_scale(x, 4));
}

static nn_tensor *narrow_clamp(nn_tensor *x) {
    return nn_clamp(x, -0.25F, 0.5F);
}

TEST(unary_gradients_match_differences) {
    nn_tensor *(*const ops[])(nn_tensor *) = {nn_abs,  nn_relu,       nn_leaky_relu, nn_sigmoid,
                                              nn_tanh, shifted_rsqrt, wide_gelu,     narrow_clamp};
    for (int i = 0; i < CAIRN_COUNT(ops); i++)
        for (int k = 0; k < CAIRN_COUNT(shapes); k++) {
            test_rig *rig = rig_start(test);
            expect_gradients_match_differences(rig, ops[i](rig_weight_of(rig, shapes[k])));
            rig_end(rig);
        }
}

static nn_tensor *add_relu(nn_tensor *a, nn_tensor *b) {
    return nn_relu(nn_add(a, b));
}

static nn_tensor *shifted_divide(nn_tensor *a, nn_tensor *b) {
    return nn_divide(a, nn_scale_shift(b, 1, 2));
}

TEST(binary_gradients_match_differences) {
    nn_tensor *(*const ops[])(nn_tensor *, nn_tensor *) = {nn_add, nn_sub, nn_mul, add_relu, shifted_divide};
    for (int i = 0; i < CAIRN_COUNT(ops); i++)
        for (int k = 0; k < CAIRN_COUNT(shapes); k++) {
            test_rig *rig = rig_start(test);
            nn_tensor *a = rig_weight_of(rig, shapes[k]), *b = rig_weight_of(rig, shapes[k]);
            expect_gradients_match_differences(rig, ops[i](a, b));
            rig_end(rig);
        }
}

TEST(lerp_gradients_match_differences) {
    for (int k = 0; k < CAIRN_COUNT(shapes); k++) {
        test_rig *rig = rig_start(test);
        nn_tensor *a = rig_weight_of(rig, shapes[k]), *b = rig_weight_of(rig, shapes[k]);
        expect_gradients_match_differences(rig, nn_lerp(a, b, rig_weight_of(rig, shapes[k])));
        rig_end(rig);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(arithmetic_gives_known_values),
        TEST_CASE(bytes_become_floats),
        TEST_CASE(int32_enters_and_leaves_a_graph_by_casts),
        TEST_CASE(exp_sigmoid_and_tanh_follow_the_c_library),
        TEST_CASE(the_normal_distribution_follows_the_c_library),
        TEST_CASE(clamp_keeps_nan_and_passes_the_gradient_at_its_bounds),
        TEST_CASE(activations_saturate_and_keep_nan),
        TEST_CASE(unary_gradients_match_differences),
        TEST_CASE(binary_gradients_match_differences),
        TEST_CASE(lerp_gradients_match_differences),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
