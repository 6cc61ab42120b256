#include "tests/support/rig.h"

static nn_tensor *two_by_three(test_rig *rig) {
    return rig_input(rig, CAIRN_SHAPE(2, 3), (float[]){1, 2, 3, 4, 5, 6});
}

TEST(slices_and_joins_move_the_right_values) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = two_by_three(rig);
    expect_values(rig, nn_slice(x, 0, 1, 1), 4, 5, 6);
    expect_values(rig, nn_slice(x, -1, 1, 2), 2, 3, 5, 6);
    expect_values(rig, nn_cat(1, nn_chunk(x, 1, 2, 3), NULL, x), 3, 1, 2, 3, 6, 4, 5, 6);
    expect_values(rig, nn_cat(0, nn_chunk(x, 0, 1, 2), x), 4, 5, 6, 1, 2, 3, 4, 5, 6);
    expect_values(rig, nn_slice(nn_reshape(x, CAIRN_SHAPE(3, 2)), 1, 0, 1), 1, 3, 5);
    rig_end(rig);
}

TEST(scaling_and_summing_follow_their_axis) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = two_by_three(rig), *three = rig_vector(rig, 1, 10, 100);
    expect_values(rig, nn_axis_affine(x, 1, three, three), 2, 30, 400, 5, 60, 700);
    expect_values(rig, nn_axis_affine(x, 0, rig_vector(rig, 2, -1), NULL), 2, 4, 6, -4, -5, -6);
    expect_values(rig, nn_axis_dot(x, NULL, 1), 5, 7, 9);
    expect_values(rig, nn_axis_dot(x, x, 0), 14, 77);
    expect_values(rig, nn_sum(x), 21);
    expect_values(rig, nn_dot(x, x), 91);
    rig_end(rig);
}

TEST(long_sums_lose_nothing) {
    test_rig *rig = rig_start(test);
    nn_tensor *tenths = nn_fill(rig->graph, CAIRN_SHAPE(1000001, 3), 0.1F);
    expect_near(rig_values(rig, nn_sum(tenths))[0], 300000.3, 0.05);
    expect_near(rig_values(rig, nn_axis_dot(tenths, NULL, 1))[2], 100000.1, 0.02);
    rig_end(rig);
}

static const cairn_shape shapes[] = {{3, {3, 5, 7}}, {3, {3, 3, 3}}, {3, {301, 3, 19}}};

static void check_on_every_axis(cairn_test *test, nn_tensor *(*op)(test_rig *rig, nn_tensor *x, int axis)) {
    for (int k = 0; k < CAIRN_COUNT(shapes); k++)
        for (int axis = 0; axis < shapes[k].rank; axis++) {
            test_rig *rig = rig_start(test);
            expect_gradients_match_differences(rig, op(rig, rig_weight_of(rig, shapes[k]), axis));
            rig_end(rig);
        }
}

static nn_tensor *overlapping_slices(test_rig *rig, nn_tensor *x, int axis) {
    return nn_cat(axis, nn_slice(x, axis, 1, 2), rig_weight_of(rig, x->shape), nn_slice(x, axis, 0, 2));
}

TEST(slice_and_cat_gradients_match_differences) {
    check_on_every_axis(test, overlapping_slices);
}

static void expect_sum_absorbed(test_rig *rig, nn_tensor *term) {
    nn_tensor *y = nn_add(nn_tanh(rig_weight_of(rig, term->shape)), term); /* tanh's result may be overwritten */
    cairn_program program = rig_program(rig, y, NULL);
    assert_int_equal(count_ops(&program, "add"), 0);
    rig_values(rig, y);
    expect_gradients_match_differences(rig, y);
}

/* Along the first axis, the slice alone would be a view. */
TEST(slices_and_axis_sums_absorb_a_sum) {
    for (int axis = 0; axis < 3; axis++) {
        test_rig *rig = rig_start(test);
        expect_sum_absorbed(rig, nn_slice(rig_weight(rig, 3, 4, 19), axis, 1, 2));
        rig_end(rig);
        rig = rig_start(test);
        expect_sum_absorbed(rig, nn_axis_dot(rig_weight(rig, 3, 4, 19), NULL, axis));
        rig_end(rig);
    }
}

static nn_tensor *affine(test_rig *rig, nn_tensor *x, int axis) {
    nn_tensor *gain = rig_weight(rig, nn_dim(x, axis));
    return nn_axis_affine(x, axis, gain, rig_weight(rig, nn_dim(x, axis)));
}

TEST(affine_gradients_match_differences) {
    check_on_every_axis(test, affine);
}

static nn_tensor *dot_and_sum(test_rig *rig, nn_tensor *x, int axis) {
    return nn_add(nn_axis_dot(x, rig_weight_of(rig, x->shape), axis), nn_axis_dot(x, NULL, axis));
}

TEST(axis_sum_gradients_match_differences) {
    check_on_every_axis(test, dot_and_sum);
}

TEST(scalar_sum_gradients_match_differences) {
    test_rig *rig = rig_start(test);
    nn_tensor *a = rig_weight(rig, 3, 1, 7), *b = rig_weight(rig, 21);
    expect_gradients_match_differences(rig, nn_mul(nn_sum(a), nn_dot(nn_reshape(a, b->shape), b)));
    rig_end(rig);
}

TEST(matmul_multiplies_each_pair_of_matrices) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = two_by_three(rig), *rows = nn_reshape(x, CAIRN_SHAPE(2, 1, 3));
    expect_values(rig, nn_matmul(x, x, (nn_matmul_opts){.transpose_b = true}), 14, 32, 32, 77);
    expect_values(rig, nn_matmul(x, x, (nn_matmul_opts){.transpose_a = true}), 17, 22, 27, 22, 29, 36, 27, 36, 45);
    expect_values(rig, nn_matmul(rows, nn_reshape(x, CAIRN_SHAPE(2, 3, 1)), (nn_matmul_opts){0}), 14, 77);
    rig_end(rig);
}

TEST(matmul_gradients_match_differences) {
    static const int64_t sizes[][3] = {{5, 7, 3}, {1, 1, 1}, {1, 19, 1}, {17, 1, 33}};
    for (int i = 0; i < 4 * CAIRN_COUNT(sizes); i++) {
        test_rig *rig = rig_start(test);
        nn_matmul_opts opts = {i % 2, i / 2 % 2};
        int64_t m = sizes[i / 4][0], k = sizes[i / 4][1], n = sizes[i / 4][2];
        nn_tensor *a = opts.transpose_a ? rig_weight(rig, 2, 3, k, m) : rig_weight(rig, 2, 3, m, k);
        nn_tensor *b = opts.transpose_b ? rig_weight(rig, 2, 3, n, k) : rig_weight(rig, 2, 3, k, n);
        expect_gradients_match_differences(rig, nn_matmul(a, b, opts));
        rig_end(rig);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(slices_and_joins_move_the_right_values),
        TEST_CASE(scaling_and_summing_follow_their_axis),
        TEST_CASE(long_sums_lose_nothing),
        TEST_CASE(slice_and_cat_gradients_match_differences),
        TEST_CASE(slices_and_axis_sums_absorb_a_sum),
        TEST_CASE(affine_gradients_match_differences),
        TEST_CASE(axis_sum_gradients_match_differences),
        TEST_CASE(scalar_sum_gradients_match_differences),
        TEST_CASE(matmul_multiplies_each_pair_of_matrices),
        TEST_CASE(matmul_gradients_match_differences),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
