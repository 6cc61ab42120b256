/* The ops and small layers of the vision transformers. */
#include "tests/support/rig.h"

#include "kernels/vision.h"
#include "models/backbones/vit.h"
#include "models/blocks/layers.h"
#include "models/blocks/maps.h"

TEST(bicubic_resizing_gives_what_pytorch_does) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = rig_input(rig, CAIRN_SHAPE(1, 2, 3, 1), (float[]){1, -2, 4, 0, 8, 3});
    expect_values(rig, nn_resize_bicubic(x, 3, 4, 0), 1.370675F, -2.206999F, -0.7963545F, 4.586007F, 0.3205566F,
                  2.044189F, 3.454834F, 3.535889F, -0.7295617F, 6.295378F, 7.706022F, 2.48577F);
    expect_values(rig, nn_resize_bicubic(x, 1, 2, 0.1), 0.8203947F, 3.134411F);
    expect_values(rig, nn_resize_bicubic(x, 2, 3, 0), 1, -2, 4, 0, 8, 3);
    rig_end(rig);
}

TEST(bicubic_resizing_keeps_samples_and_channels_apart) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = rig_noise(rig, CAIRN_SHAPE(2, 5, 7, 19), 1);
    nn_tensor *part = nn_slice(nn_slice(x, NN_BATCH, 1, 1), NN_CHANNELS, 17, 1);
    nn_tensor *of_whole = nn_slice(nn_slice(nn_resize_bicubic(x, 3, 11, 0), NN_BATCH, 1, 1), NN_CHANNELS, 17, 1);
    expect_array(rig, of_whole, rig_values(rig, nn_resize_bicubic(part, 3, 11, 0)), 33);
    rig_end(rig);
}

TEST(rotary_positions_turn_half_a_head_by_the_row_and_half_by_the_column) {
    enum { ROWS = 3, COLUMNS = 37, HEADS = 3, PAIRS = 17, WIDTH = 4 * HEADS * PAIRS };
    test_rig *rig = rig_start(test);
    nn_tensor *x = rig_weight(rig, 2, ROWS, COLUMNS, WIDTH), *y = nn_rotate_by_position(x, HEADS, 100);
    const float *values = rig_values(rig, x);
    float *want = CAIRN_NEW(&test->arena, float, nn_count(y));
    for (int64_t i = 0; i < nn_count(y); i++) {
        int64_t token = i / WIDTH, quarter = i / PAIRS % 4;
        int64_t position = quarter < 2 ? token / COLUMNS % ROWS : token % COLUMNS;
        double angle = (double)position * pow(100, -(double)(i % PAIRS) / PAIRS);
        want[i] = (float)(values[i] * cos(angle) + (quarter % 2 ? values[i - PAIRS] : -values[i + PAIRS]) * sin(angle));
    }
    expect_array(rig, y, want, nn_count(y));
    expect_gradients_match_differences(rig, y);
    nn_rotate_by_position(x, 2, 100);
    expect_contains(rig->graph->error.message, "a multiple of 4 channels for each head");
    rig_end(rig);
}

TEST(expm1_keeps_its_digits_near_zero) {
    static const float points[] = {-100, -3, -0.26F, -0.24F, -1e-4F, 1e-20F, 1e-3F, 0.24F, 0.26F, 20};
    test_rig *rig = rig_start(test);
    nn_tensor *x = rig_weight(rig, 37);
    const float *got = rig_values(rig, nn_expm1(rig_input(rig, CAIRN_SHAPE(CAIRN_COUNT(points)), points)));
    for (int i = 0; i < CAIRN_COUNT(points); i++)
        expect_near(got[i] / expm1((double)points[i]), 1, 1e-6);
    expect_gradients_match_differences(rig, nn_expm1(x));
    rig_end(rig);
}

TEST(a_transposed_convolution_paints_a_patch_for_each_pixel) {
    enum { ROWS = 2, COLUMNS = 5, IN = 7, OUT = 3 };
    for (int64_t k = 1; k <= 4; k++) {
        test_rig *rig = rig_start(test);
        nn_tensor *x = rig_weight(rig, 2, ROWS, COLUMNS, IN);
        nn_conv_opts opts = {OUT, (int)k, .no_bias = k == 3};
        nn_tensor *y = nn_conv_transposed2d((nn_scope){rig->graph, .path = ""}, "up", x, opts);
        const float *pixels = rig_values(rig, x);
        const cairn_param *bias = cairn_params_find(&rig->params, "up.bias");
        const float *weight = rig->params.values + cairn_params_find(&rig->params, "up.weight")->offset;
        float *want = CAIRN_NEW(&test->arena, float, nn_count(y));
        for (int64_t i = 0; i < nn_count(y); i++) {
            int64_t out = i % OUT, column = i / OUT % (COLUMNS * k), row = i / OUT / (COLUMNS * k);
            want[i] = opts.no_bias ? 0 : rig->params.values[bias->offset + out];
            for (int64_t in = 0; in < IN; in++)
                want[i] += pixels[(row / k * COLUMNS + column / k) * IN + in] *
                           weight[((in * OUT + out) * k + row % k) * k + column % k];
        }
        expect_array(rig, y, want, nn_count(y));
        expect_gradients_match_differences(rig, y);
        rig_end(rig);
    }
}

TEST(a_pixel_shuffle_takes_each_fine_channel_from_a_run) {
    test_rig *rig = rig_start(test);
    nn_tensor *x =
        rig_input(rig, CAIRN_SHAPE(1, 1, 2, 8), (float[]){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15});
    expect_values(rig, nn_pixel_shuffle(x, 2), 0, 4, 1, 5, 8, 12, 9, 13, 2, 6, 3, 7, 10, 14, 11, 15);
    rig_end(rig);
}

TEST(a_vector_of_zeros_stays_so_at_unit_length) {
    test_rig *rig = rig_start(test);
    expect_values(rig, nn_unit_length(rig_input(rig, CAIRN_SHAPE(1, 1, 2, 2), (float[]){3, -4, 0, 0})), 0.6F, -0.8F, 0,
                  0);
    rig_end(rig);
}

TEST(an_image_is_fitted_to_whole_patches) {
    static const struct {
        int64_t height, width;
        const char *fitted;
    } cases[] = {
        {320, 736, "1x238x518x3"}, {736, 320, "1x518x238x3"}, {50, 50, "1x518x518x3"}, {1, 4000, "1x14x518x3"}};
    test_rig *rig = rig_start(test);
    for (int i = 0; i < CAIRN_COUNT(cases); i++) {
        nn_tensor *image = nn_fill(rig->graph, CAIRN_SHAPE(1, cases[i].height, cases[i].width, 3), 0);
        assert_string_equal(cairn_shape_text(vit_fit_patches(image, 518, 14)->shape).text, cases[i].fitted);
    }
    rig_end(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(bicubic_resizing_gives_what_pytorch_does),
        TEST_CASE(bicubic_resizing_keeps_samples_and_channels_apart),
        TEST_CASE(rotary_positions_turn_half_a_head_by_the_row_and_half_by_the_column),
        TEST_CASE(expm1_keeps_its_digits_near_zero),
        TEST_CASE(a_transposed_convolution_paints_a_patch_for_each_pixel),
        TEST_CASE(a_pixel_shuffle_takes_each_fine_channel_from_a_run),
        TEST_CASE(a_vector_of_zeros_stays_so_at_unit_length),
        TEST_CASE(an_image_is_fitted_to_whole_patches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
