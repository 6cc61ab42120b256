#include "tests/support/rig.h"

static nn_tensor *small_image(test_rig *rig) {
    return rig_input(rig, CAIRN_SHAPE(1, 2, 3, 1), (float[]){9, 18, 27, 36, 45, 54});
}

static const nn_window same = {1, 1, 0}, pairs = {2, 2, 0}, padded = {3, 2, 1};

TEST(resampling_gives_known_values) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = small_image(rig);
    expect_values(rig, nn_avg_pool(x, same, pairs), 13.5F, 40.5F);
    expect_values(rig, nn_avg_pool(x, padded, padded), 12, 16);
    expect_values(rig, nn_resize_bilinear(x, 3, 4), 9, 15, 21, 27, 22.5F, 28.5F, 34.5F, 40.5F, 36, 42, 48, 54);
    expect_values(rig, nn_resize_bilinear(x, 1, 2), 9, 27);
    expect_values(rig, nn_resize_half_pixel(x, 1, 6), 22.5F, 24.75F, 29.25F, 33.75F, 38.25F, 40.5F);
    expect_values(rig, nn_resize_half_pixel(x, 4, 1), 18, 24.75F, 38.25F, 45);
    expect_values(rig, nn_resize_nearest(x, 3, 4), 9, 9, 18, 27, 9, 9, 18, 27, 36, 36, 45, 54);
    expect_values(rig, nn_pad_edge(x, (nn_margins){.top = 1, .right = 1}), 9, 18, 27, 27, 9, 18, 27, 27, 36, 45, 54,
                  54);
    rig_end(rig);
}

TEST(max_pooling_takes_the_largest_and_gives_it_the_gradient) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = nn_scale(small_image(rig), -1);
    expect_values(rig, nn_max_pool(x, pairs), -9);
    expect_values(rig, nn_max_pool(x, padded), -9, -18);
    rig_end(rig);
    for (int overlapping = 0; overlapping < 2; overlapping++) {
        rig = rig_start(test);
        cairn_shape shape = CAIRN_SHAPE(2, 5, 7, 19);
        float spread[2 * 5 * 7 * 19]; /* so that no probe changes a window's winner */
        for (int i = 0; i < CAIRN_COUNT(spread); i++)
            spread[i] = (float)(i * 29 % 37) / 8;
        x = nn_add(rig_input(rig, shape, spread), nn_scale(rig_weight_of(rig, shape), 0.05F));
        expect_gradients_match_differences(rig, nn_max_pool(x, overlapping ? padded : pairs));
        rig_end(rig);
    }
}

TEST(among_equals_the_first_gets_a_max_pools_gradient) {
    test_rig *rig = rig_start(test);
    nn_tensor *w = rig_weight(rig, 1, 2, 2, 1), *y = nn_max_pool(nn_sub(w, nn_detach(w)), pairs);
    const float *gradient = rig_gradients(rig, y, rig_input(rig, y->shape, (float[]){3}), true);
    assert_memory_equal(gradient, ((float[]){3, 0, 0, 0}), 4 * sizeof(float));
    rig_end(rig);
}

static const cairn_shape shapes[] = {{4, {1, 1, 2, 1}}, {4, {2, 5, 7, 3}}, {4, {3, 19, 15, 21}}};

static void check_on_every_shape(cairn_test *test, nn_tensor *(*op)(test_rig *rig, nn_tensor *x, int variant),
                                 int variants) {
    for (int k = 0; k < CAIRN_COUNT(shapes); k++)
        for (int variant = 0; variant < variants; variant++) {
            test_rig *rig = rig_start(test);
            expect_gradients_match_differences(rig, op(rig, rig_weight_of(rig, shapes[k]), variant));
            rig_end(rig);
        }
}

static nn_tensor *resample(test_rig *rig, nn_tensor *x, int variant) {
    (void)rig;
    nn_tensor *results[] = {nn_avg_pool(x, same, pairs),     nn_avg_pool(x, padded, padded),
                            nn_resize_bilinear(x, 9, 13),    nn_pad_edge(x, (nn_margins){2, 3, 0, 1}),
                            nn_resize_half_pixel(x, 23, 13), nn_resize_nearest(x, 10, 17)};
    return results[variant];
}

TEST(resampling_gradients_match_differences) {
    check_on_every_shape(test, resample, 6);
}

/* The gradient finds its taps by other formulas than the forward map. For a transpose, dy . f(x) = x . f'(dy). */
TEST(the_gradient_of_resampling_is_its_transpose_at_every_size) {
    for (int size = 1; size <= 7; size++)
        for (int k = 0; k < 5 * 12; k++) {
            test_rig *rig = rig_start(test);
            nn_tensor *x = rig_weight(rig, 1, 2, size, 1);
            int n = k / 5;
            nn_window window = {1 + n % 3, 1 + n / 3, size < 3 || n % 2};
            nn_tensor *y = (nn_tensor *[]){nn_avg_pool(x, same, window), nn_resize_bilinear(x, 2, n + 1),
                                           nn_pad_edge(x, (nn_margins){.left = n % 3, .right = n / 3}),
                                           nn_resize_half_pixel(x, 3, n + 1), nn_resize_nearest(x, 3, n + 1)}[k % 5];
            nn_tensor *dy = rig_noise(rig, y->shape, 1);
            const float *gradient = rig_gradients(rig, y, dy, true);
            double product = 0;
            for (int i = 0; i < 2 * size; i++)
                product += (double)gradient[i] * rig->params.values[i];
            expect_near(*rig_run(rig, nn_dot(y, dy), true), product, 1e-5);
            rig_end(rig);
        }
}

TEST(standardising_works_by_sample_and_group) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = rig_input(rig, CAIRN_SHAPE(2, 1, 2, 2), (float[]){1, 7, 3, 5, 10004, 0, 10000, 0});
    expect_values(rig, nn_standardise(x, 2, 1e-9F), -1, 1, 1, -1, 1, 0, -1, 0);
    expect_values(rig, nn_relu(nn_standardise(x, 2, 3)), 0, 0.5F, 0.5F, 0, 0.75592895F, 0, 0, 0);
    expect_values(rig, nn_standardise(nn_slice(x, 0, 0, 1), 1, 4), -1, 1, -1.0F / 3, 1.0F / 3);
    rig_end(rig);
}

static nn_tensor *standardise(test_rig *rig, nn_tensor *x, int variant) {
    (void)rig;
    int channels = (int)nn_dim(x, NN_CHANNELS), groups[] = {channels, channels % 3 ? 1 : channels / 3, 1};
    return nn_standardise(x, groups[variant], 1e-2F);
}

TEST(standardising_gradients_match_differences) {
    check_on_every_shape(test, standardise, 3);
}

TEST(layer_norm_works_by_pixel_whatever_the_mean) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = rig_input(rig, CAIRN_SHAPE(1, 3, 2), (float[]){1, 7, 100004, 100000, 5, 5});
    expect_values(rig, nn_standardise_channels(x, 1e-9F), -1, 1, 1, -1, 0, 0);
    expect_values(rig, nn_standardise_channels(x, 16), -0.6F, 0.6F, 0.4472136F, -0.4472136F, 0, 0);
    rig_end(rig);
}

static nn_tensor *layer_norm(test_rig *rig, nn_tensor *x, int variant) {
    return nn_standardise_channels(variant ? nn_cat(NN_CHANNELS, x, rig_weight_of(rig, x->shape)) : x, 0.1F);
}

TEST(layer_norm_gradients_match_differences) {
    check_on_every_shape(test, layer_norm, 2);
}

TEST(standardising_absorbs_relu) {
    test_rig *rig = rig_start(test);
    nn_tensor *y = nn_relu(nn_standardise(rig_weight(rig, 2, 3, 5, 3), 3, 1e-5F));
    cairn_program program = rig_program(rig, y, NULL);
    assert_int_equal(count_ops(&program, "relu"), 0);
    expect_gradients_match_differences(rig, y);
    rig_end(rig);
}

TEST(standardising_absorbs_no_other_activation) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = rig_input(rig, CAIRN_SHAPE(1, 1, 2, 1), (float[]){3, 5});
    expect_values(rig, nn_tanh(nn_standardise(x, 1, 0)), -0.76159416F, 0.76159416F);
    rig_end(rig);
}

TEST(convex_upsampling_takes_the_neighbours_that_the_logits_pick) {
    enum { PATCH = 4, PIXELS = 2 };
    static const int picks[PIXELS][PATCH] = {{4, 5, 3, 4}, {3, 4, 1, 4}}; /* 4 is the pixel itself */
    float logits[PIXELS][9][PATCH] = {0};
    for (int i = 0; i < PIXELS * PATCH; i++)
        logits[i / PATCH][picks[i / PATCH][i % PATCH]][i % PATCH] = 1000;
    logits[1][3][3] = 1000; /* a tie */
    test_rig *rig = rig_start(test);
    nn_tensor *x = rig_input(rig, CAIRN_SHAPE(1, 1, PIXELS, 1), (float[]){2, 6});
    nn_tensor *y = nn_convex_upsample(x, rig_input(rig, CAIRN_SHAPE(1, 1, PIXELS, 36), (const float *)logits), 2);
    expect_values(rig, y, 2, 6, 2, 6, 0, 2, 0, 4);
    rig_end(rig);
}

static nn_tensor *upsample(test_rig *rig, nn_tensor *x, int variant) {
    int64_t factor = (int64_t[]){1, 3, 8}[variant];
    nn_tensor *logits =
        rig_weight(rig, nn_dim(x, NN_BATCH), nn_dim(x, NN_ROWS), nn_dim(x, NN_COLUMNS), 9 * factor * factor);
    return nn_convex_upsample(nn_slice(x, NN_CHANNELS, 0, nn_dim(x, NN_CHANNELS) > 1 ? 2 : 1), logits, (int)factor);
}

TEST(convex_upsampling_gradients_match_differences) {
    check_on_every_shape(test, upsample, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(resampling_gives_known_values),
        TEST_CASE(max_pooling_takes_the_largest_and_gives_it_the_gradient),
        TEST_CASE(among_equals_the_first_gets_a_max_pools_gradient),
        TEST_CASE(resampling_gradients_match_differences),
        TEST_CASE(the_gradient_of_resampling_is_its_transpose_at_every_size),
        TEST_CASE(standardising_works_by_sample_and_group),
        TEST_CASE(standardising_gradients_match_differences),
        TEST_CASE(layer_norm_works_by_pixel_whatever_the_mean),
        TEST_CASE(layer_norm_gradients_match_differences),
        TEST_CASE(standardising_absorbs_relu),
        TEST_CASE(standardising_absorbs_no_other_activation),
        TEST_CASE(convex_upsampling_takes_the_neighbours_that_the_logits_pick),
        TEST_CASE(convex_upsampling_gradients_match_differences),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
