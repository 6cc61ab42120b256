#include "tests/support/rig.h"

TEST(coordinates_are_x_then_y) {
    test_rig *rig = rig_start(test);
    nn_tensor *grid = nn_coordinates(nn_fill(rig->graph, CAIRN_SHAPE(2, 2, 3, 5), 0));
    expect_values(rig, nn_chunk(grid, NN_BATCH, 1, 2), 0, 0, 1, 0, 2, 0, 0, 1, 1, 1, 2, 1);
    rig_end(rig);
}

TEST(a_window_runs_down_its_columns_and_reads_zero_outside) {
    test_rig *rig = rig_start(test);
    /* Four pixels, each with the same correlation: 1 2 above 3 4. */
    nn_tensor *cells = rig_input(rig, CAIRN_SHAPE(1, 1, 1, 4), (float[]){1, 2, 3, 4});
    nn_tensor *row = nn_cat(NN_COLUMNS, cells, cells);
    nn_tensor *flow = rig_input(rig, CAIRN_SHAPE(1, 2, 2, 2), (float[]){0, 0, -0.5F, 0, 1, -0.75F, 0, -1e30F});
    expect_values(rig, nn_flow_lookup(nn_cat(NN_ROWS, row, row), flow, 1), /* at */
                  0, 0, 0, 0, 1, 3, 0, 2, 4,                               /* 0, 0 */
                  0, 0.5F, 1.5F, 0, 1.5F, 3.5F, 0, 1, 2,                   /* 0.5, 0 */
                  0.25F, 1.5F, 2.25F, 0.5F, 2.5F, 3, 0, 0, 0,              /* 1, 0.25 */
                  0, 0, 0, 0, 0, 0, 0, 0, 0);                              /* far away */
    rig_end(rig);
}

TEST(a_flow_that_is_not_finite_gives_no_number) {
    test_rig *rig = rig_start(test);
    nn_tensor *flow = rig_input(rig, CAIRN_SHAPE(1, 1, 2, 2), (float[]){NAN, 0, 0, -INFINITY});
    expect_values(rig, nn_sum(nn_below(nn_flow_lookup(rig_weight(rig, 1, 1, 2, 2), flow, 2), INFINITY)), 0);
    rig_end(rig);
}

static const struct {
    int64_t batch, height, width, channels;
    int radius;
} cases[] = {{1, 1, 1, 1, 0}, {2, 3, 7, 5, 1}, {1, 5, 2, 19, 4}, {3, 11, 13, 33, 4}};

/* Some reach beyond the frame. None lies near a whole number, where the slope jumps. */
static nn_tensor *learned_flow(test_rig *rig, int64_t batch, int64_t height, int64_t width) {
    cairn_shape shape = CAIRN_SHAPE(batch, height, width, 2);
    float *halves = CAIRN_NEW(&rig->test->arena, float, cairn_shape_count(shape));
    for (int64_t i = 0; i < cairn_shape_count(shape); i++)
        halves[i] = (float)(i * i % (2 * width + 1) - width) + 0.5F;
    return nn_add(rig_input(rig, shape, halves), nn_scale(rig_weight_of(rig, shape), 0.4F));
}

TEST(both_flow_lookups_agree) {
    for (int i = 0; i < CAIRN_COUNT(cases); i++) {
        int64_t batch = cases[i].batch, height = cases[i].height, width = cases[i].width;
        test_rig *rig = rig_start(test);
        cairn_shape map = CAIRN_SHAPE(batch, height, width, cases[i].channels);
        cairn_shape list = CAIRN_SHAPE(batch, height * width, cases[i].channels);
        nn_tensor *first = rig_weight_of(rig, map), *second = rig_weight_of(rig, map);
        nn_tensor *flow = learned_flow(rig, batch, height, width);
        nn_tensor *volume = nn_matmul(nn_reshape(first, list), nn_reshape(second, list), (nn_matmul_opts){false, true});
        nn_tensor *stored = nn_flow_lookup(nn_reshape(volume, CAIRN_SHAPE(batch, height, width, height * width)), flow,
                                           cases[i].radius);
        nn_tensor *direct = nn_flow_lookup_products(first, second, flow, cases[i].radius);
        expect_array(rig, direct, rig_values(rig, stored), nn_count(stored));
        rig_end(rig);
    }
}

TEST(the_gradients_of_volume_and_flow_match_differences) {
    for (int i = 0; i < CAIRN_COUNT(cases); i++) {
        int64_t batch = cases[i].batch, height = cases[i].height, width = cases[i].width;
        test_rig *rig = rig_start(test);
        nn_tensor *volume = rig_weight(rig, batch, height, width, height * width);
        nn_tensor *y = nn_flow_lookup(volume, learned_flow(rig, batch, height, width), cases[i].radius);
        expect_gradients_match_differences(rig, y);
        rig_end(rig);
    }
}

TEST(iterations_add_their_gradients_into_one_flow_volume) {
    test_rig *rig = rig_start(test);
    nn_tensor *volume = rig_weight(rig, 1, 3, 5, 15), *reads[CAIRN_MAX_INPUTS] = {0};
    for (int i = 0; i < 3; i++)
        reads[i] = nn_flow_lookup(volume, rig_noise(rig, CAIRN_SHAPE(1, 3, 5, 2), 3), 1);
    nn_tensor *y = nn_cat_all(NN_CHANNELS, reads);
    cairn_program program = rig_program(rig, y, rig_noise(rig, y->shape, 1));
    assert_int_equal(count_ops(&program, "add"), 0);
    expect_gradients_match_differences(rig, y);
    rig_end(rig);
}

TEST(a_volume_of_another_frame_is_an_error) {
    test_rig *rig = rig_start(test);
    nn_tensor *volume = rig_weight(rig, 1, 3, 5, 16);
    nn_flow_lookup(volume, rig_weight(rig, 1, 3, 5, 2), 1);
    expect_contains(rig->graph->error.message, "an operand does not fit the flow: f32[1x3x5x2], f32[1x3x5x16]");
    rig_end(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(coordinates_are_x_then_y),
        TEST_CASE(a_window_runs_down_its_columns_and_reads_zero_outside),
        TEST_CASE(a_flow_that_is_not_finite_gives_no_number),
        TEST_CASE(both_flow_lookups_agree),
        TEST_CASE(the_gradients_of_volume_and_flow_match_differences),
        TEST_CASE(iterations_add_their_gradients_into_one_flow_volume),
        TEST_CASE(a_volume_of_another_frame_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
