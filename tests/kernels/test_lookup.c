#include "tests/support/rig.h"

#include "kernels/math/lookup.h"

TEST(lookup_interpolates_each_level_and_reads_zero_outside) {
    test_rig *rig = rig_start(test);
    /* Four pixels, each with the same row: level 0 is 1 2 3 4, level 1 is 10 20. */
    nn_tensor *row = rig_input(rig, CAIRN_SHAPE(1, 1, 1, 6), (float[]){1, 2, 3, 4, 10, 20});
    nn_tensor *shift = rig_input(rig, CAIRN_SHAPE(1, 1, 4, 1), (float[]){-0.5F, 0, 1.5F, -1e30F});
    nn_tensor *y = nn_lookup(nn_cat(NN_COLUMNS, row, row, row, row), shift, (nn_lookup_opts){.levels = 2, .radius = 1});
    expect_values(rig, y,                        /* at column */
                  0, 0.5F, 1.5F, 0, 7.5F, 17.5F, /* -0.5 */
                  1, 2, 3, 5, 15, 10,            /* 1 */
                  3.5F, 2, 0, 17.5F, 5, 0,       /* 3.5 */
                  0, 0, 0, 0, 0, 0);             /* far away */
    rig_end(rig);
}

TEST(a_position_that_is_not_finite_reads_no_cell) {
    const float positions[] = {NAN, INFINITY, -INFINITY, 3e38F};
    for (int i = 0; i < CAIRN_COUNT(positions); i++) {
        cairn_lookup_run run = cairn_lookup_run_at(positions[i], 16, 1, 4);
        expect(run.begin >= run.end);
    }
}

static const struct {
    int64_t batch, height, width, channels;
    nn_lookup_opts opts;
} cases[] = {{1, 1, 1, 1, {1, 0}}, {2, 3, 7, 5, {4, 2}}, {1, 2, 3, 19, {3, 4}}, {2, 9, 37, 33, {4, 4}}};

TEST(both_lookups_agree_and_match_differences) {
    for (int i = 0; i < 2 * CAIRN_COUNT(cases); i++) {
        int64_t batch = cases[i / 2].batch, height = cases[i / 2].height, width = cases[i / 2].width;
        nn_lookup_opts opts = cases[i / 2].opts;
        test_rig *rig = rig_start(test);
        nn_tensor *left = rig_weight(rig, batch, height, width, cases[i / 2].channels);
        nn_tensor *right =
            rig_weight(rig, batch, height, cairn_pyramid_width(width, opts.levels), cases[i / 2].channels);
        nn_tensor *shift = rig_noise(rig, CAIRN_SHAPE(batch, height, width, 1), (double)width);
        nn_tensor *stored = nn_lookup(nn_matmul(left, right, (nn_matmul_opts){.transpose_b = true}), shift, opts);
        nn_tensor *direct = nn_lookup_products(left, right, shift, opts);
        expect_array(rig, direct, rig_values(rig, stored), nn_count(stored));
        expect_gradients_match_differences(rig, i % 2 ? stored : direct);
        rig_end(rig);
    }
}

/* Every position stays clear of a cell's edge, where the slope jumps. */
TEST(the_shift_gets_its_gradient) {
    for (int i = 0; i < 2 * CAIRN_COUNT(cases); i++) {
        int64_t batch = cases[i / 2].batch, height = cases[i / 2].height, width = cases[i / 2].width;
        nn_lookup_opts opts = cases[i / 2].opts;
        test_rig *rig = rig_start(test);
        nn_tensor *left = rig_noise(rig, CAIRN_SHAPE(batch, height, width, cases[i / 2].channels), 1);
        nn_tensor *right = rig_noise(
            rig, CAIRN_SHAPE(batch, height, cairn_pyramid_width(width, opts.levels), cases[i / 2].channels), 1);
        nn_tensor *shift = nn_scale_shift(rig_weight(rig, batch, height, width, 1), 0.4F, i < 2 ? -0.5F : -1.5F);
        nn_tensor *volume = nn_matmul(left, right, (nn_matmul_opts){.transpose_b = true});
        expect_gradients_match_differences(rig, i % 2 ? nn_lookup(volume, shift, opts)
                                                      : nn_lookup_products(left, right, shift, opts));
        rig_end(rig);
    }
}

TEST(iterations_add_their_gradients_into_one_volume) {
    test_rig *rig = rig_start(test);
    nn_tensor *volume = rig_weight(rig, 1, 2, 5, 7), *reads[CAIRN_MAX_INPUTS] = {0};
    for (int i = 0; i < 3; i++)
        reads[i] = nn_lookup(volume, rig_noise(rig, CAIRN_SHAPE(1, 2, 5, 1), 3), (nn_lookup_opts){2, 1});
    nn_tensor *y = nn_cat_all(NN_CHANNELS, reads);
    cairn_program program = rig_program(rig, y, rig_noise(rig, y->shape, 1));
    assert_int_equal(count_ops(&program, "add"), 0);
    expect_gradients_match_differences(rig, y);
    expect_gradients_match_differences(rig, nn_cat(NN_CHANNELS, nn_tanh(volume), y)); /* a last term of another kind */
    rig_end(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(lookup_interpolates_each_level_and_reads_zero_outside),
        TEST_CASE(a_position_that_is_not_finite_reads_no_cell),
        TEST_CASE(both_lookups_agree_and_match_differences),
        TEST_CASE(the_shift_gets_its_gradient),
        TEST_CASE(iterations_add_their_gradients_into_one_volume),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
