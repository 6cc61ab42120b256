#include "tests/support/rig.h"

#include "core/random.h"

TEST(recording_keeps_the_first_error) {
    test_rig *rig = rig_start(test);
    nn_tensor *two = rig_vector(rig, 1, 2), *three = rig_vector(rig, 1, 2, 3);
    nn_tensor *y = nn_sum(nn_slice(nn_add(nn_lerp(two, three, two), three), 4, 9, 9));
    expect_error(test, cairn_plan_create(rig_program(rig, y, y), CAIRN_REUSE_MEMORY, &test->error),
                 "lerp: operands differ in shape: f32[2], f32[3], f32[2]");
    rig_end(rig);
}

TEST(an_absurd_tensor_is_refused) {
    test_rig *rig = rig_start(test);
    nn_fill(rig->graph, CAIRN_SHAPE(INT32_MAX, INT32_MAX, INT32_MAX), 0);
    expect_contains(rig->graph->error.message, "more than 2^40 elements");
    rig_end(rig);
}

TEST(a_name_is_one_parameter_with_one_shape) {
    test_rig *rig = rig_start(test);
    cairn_param entry = {.name = "conv.weight", .shape = CAIRN_SHAPE(2, 3)};
    assert_ptr_equal(cairn_graph_param(rig->graph, entry), cairn_graph_param(rig->graph, entry));
    entry.shape = CAIRN_SHAPE(3, 2);
    cairn_graph_param(rig->graph, entry);
    expect_contains(rig->graph->error.message, "conv.weight has shape 2x3, but is used here as 3x2");
    rig_end(rig);
}

TEST(only_weights_that_reach_the_result_get_a_gradient) {
    test_rig *rig = rig_start(test);
    cairn_param entry = {.name = "frozen", .shape = CAIRN_SHAPE(3), .frozen = true};
    nn_tensor *used = rig_weight(rig, 3), *detached = rig_weight(rig, 3),
              *frozen = cairn_graph_param(rig->graph, entry);
    nn_tanh(rig_weight(rig, 3));
    nn_tensor *y = nn_mul(nn_mul(used, nn_sigmoid(frozen)), nn_detach(detached));
    cairn_program program = rig_program(rig, y, rig_noise(rig, y->shape, 1));
    assert_int_equal(program.goals.count, 2);
    assert_ptr_equal(program.goals.at[1].gradient_of, cairn_param_of(used));
    assert_int_equal(count_ops(&program, "tanh") + count_ops(&program, "sigmoid_grad"), 0);
    rig_end(rig);
}

TEST(two_weights_can_share_one_gradient) {
    test_rig *rig = rig_start(test);
    nn_tensor *a = rig_weight(rig, 5), *b = rig_weight(rig, 5);
    expect_gradients_match_differences(rig, nn_tanh(nn_add(nn_add(a, b), nn_mul(a, a))));
    rig_end(rig);
}

static const char *schedule_text(cairn_test *test, bool tanh_first) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = rig_weight(rig, 4);
    if (tanh_first)
        nn_tanh(x);
    nn_tensor *sigmoid = nn_sigmoid(x), *y = nn_mul(sigmoid, nn_tanh(x));
    cairn_program program = rig_program(rig, y, rig_noise(rig, y->shape, 1));
    const char *text = "";
    for (int i = 0; i < program.order.count; i++)
        text = cairn_arena_printf(&test->arena, "%s %s", text, program.order.at[i]->op->name);
    rig_end(rig);
    return text;
}

TEST(the_schedule_ignores_the_order_of_recording) {
    assert_string_equal(schedule_text(test, true), schedule_text(test, false));
}

TEST(fusion_computes_nothing_twice) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = rig_weight(rig, 3), *sum = nn_add(x, rig_weight(rig, 3));
    cairn_program read_twice = rig_program(rig, nn_mul(nn_relu(sum), sum), NULL);
    assert_int_equal(count_ops(&read_twice, "add_relu"), 0);

    cairn_program kept = {.graph = rig->graph};
    cairn_program_keep(&kept, sum);
    cairn_program_keep(&kept, nn_relu(sum));
    cairn_fuse(&kept);
    assert_int_equal(count_ops(&kept, "add_relu"), 0);
    rig_end(rig);
}

TEST(a_long_chain_runs_in_one_buffer) {
    test_rig *rig = rig_start(test);
    nn_tensor *x = nn_fill(rig->graph, CAIRN_SHAPE(64), 0);
    for (int i = 0; i < 20000; i++)
        x = nn_scale_shift(x, 1, 1);
    cairn_plan *plan = cairn_plan_create(rig_program(rig, x, NULL), CAIRN_REUSE_MEMORY, &test->error);
    expect_ok(test, plan);
    assert_int_equal(plan->workspace_bytes, 64 * sizeof(float));
    cairn_plan_release(plan);
    rig_end(rig);
}

TEST(a_view_keeps_its_base_from_being_overwritten) {
    test_rig *rig = rig_start(test);
    nn_tensor *base = nn_scale(rig_vector(rig, 1, 2, 3, 4, 5, 6), 2), *view = nn_slice(base, 0, 4, 2);
    expect_values(rig, nn_cat(0, nn_scale(base, 10), view), 20, 40, 60, 80, 100, 120, 10, 12);
    rig_end(rig);
}

static nn_tensor *random_op(cairn_random *stream, nn_tensor *a, nn_tensor *b, nn_tensor *weight) {
    nn_tensor *choices[] = {
        nn_scale(nn_add(a, b), 0.5F),
        nn_mul(a, nn_sigmoid(b)),
        nn_tanh(nn_add(nn_convolve(a, weight, NULL, 1, 0), b)),
        nn_cat(NN_BATCH, nn_chunk(a, NN_BATCH, 1, 2), nn_tanh(nn_chunk(b, NN_BATCH, 0, 2))),
        nn_reshape(nn_tanh(nn_reshape(a, CAIRN_SHAPE(nn_count(a)))), a->shape),
        nn_lerp(a, b, nn_sigmoid(a)),
    };
    return choices[cairn_random_below(stream, CAIRN_COUNT(choices))];
}

/* The rig compares each with and without fusion and reuse, over a workspace full of NaN. */
TEST(random_graphs_survive_fusion_and_memory_reuse) {
    for (uint64_t seed = 0; seed < 40; seed++) {
        cairn_random stream = cairn_random_named(seed, "graph");
        test_rig *rig = rig_start(test);
        nn_tensor *weight = rig_weight(rig, 3, 3, 1, 1), *pool[16] = {rig_weight(rig, 2, 2, 2, 3)};
        for (int count = 1; count < CAIRN_COUNT(pool); count++) {
            nn_tensor *other = pool[cairn_random_below(&stream, count)];
            pool[count] = random_op(&stream, pool[count - 1], other, weight);
        }
        rig_values(rig, pool[CAIRN_COUNT(pool) - 1]);
        expect_gradients_match_differences(rig, pool[CAIRN_COUNT(pool) - 1]);
        rig_end(rig);
    }
}

TEST(buffers_in_use_together_never_overlap) {
    cairn_random stream = cairn_random_named(0, "buffers");
    cairn_buffer buffers[300];
    size_t total = 0;
    for (int i = 0; i < CAIRN_COUNT(buffers); i++) {
        total += buffers[i].bytes = 1 + (size_t)cairn_random_below(&stream, 5000);
        buffers[i].first = (int)cairn_random_below(&stream, 100);
        buffers[i].last = buffers[i].first + (int)cairn_random_below(&stream, 10);
    }
    size_t size = cairn_place(buffers, CAIRN_COUNT(buffers));
    expect(size < total / 5);
    for (const cairn_buffer *a = buffers; a < buffers + CAIRN_COUNT(buffers); a++) {
        expect(a->offset % CAIRN_BUFFER_ALIGNMENT == 0 && a->offset + a->bytes <= size);
        for (const cairn_buffer *b = buffers; b < a; b++)
            expect(a->last < b->first || b->last < a->first || a->offset + a->bytes <= b->offset ||
                   b->offset + b->bytes <= a->offset);
    }
}

TEST(a_buffer_takes_the_lowest_gap_that_stays_free) {
    enum { UNIT = CAIRN_BUFFER_ALIGNMENT };
    static const struct {
        size_t units;
        int first, last;
        size_t place;
    } cases[] = {{4, 0, 3, 0}, {3, 3, 9, 4}, {2, 4, 6, 0}, {2, 6, 6, 2}, {1, 4, 5, 2}, {1, 0, 9, 7}, {1, 0, 2, 4}};
    cairn_buffer buffers[CAIRN_COUNT(cases)];
    for (int i = 0; i < CAIRN_COUNT(cases); i++)
        buffers[i] = (cairn_buffer){cases[i].units * UNIT, cases[i].first, cases[i].last, 0};
    assert_int_equal(cairn_place(buffers, CAIRN_COUNT(buffers)), 8 * UNIT);
    for (int i = 0; i < CAIRN_COUNT(cases); i++)
        assert_int_equal(buffers[i].offset, cases[i].place * UNIT);
}

TEST(a_workspace_beyond_the_machine_is_an_error) {
    cairn_region workspace = {0};
    expect_error(test, cairn_region_reserve(test_backend(), &workspace, (size_t)1 << 50, &test->error),
                 "needs 1 PiB of memory");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(recording_keeps_the_first_error),
        TEST_CASE(an_absurd_tensor_is_refused),
        TEST_CASE(a_name_is_one_parameter_with_one_shape),
        TEST_CASE(only_weights_that_reach_the_result_get_a_gradient),
        TEST_CASE(two_weights_can_share_one_gradient),
        TEST_CASE(the_schedule_ignores_the_order_of_recording),
        TEST_CASE(fusion_computes_nothing_twice),
        TEST_CASE(a_long_chain_runs_in_one_buffer),
        TEST_CASE(a_view_keeps_its_base_from_being_overwritten),
        TEST_CASE(random_graphs_survive_fusion_and_memory_reuse),
        TEST_CASE(buffers_in_use_together_never_overlap),
        TEST_CASE(a_buffer_takes_the_lowest_gap_that_stays_free),
        TEST_CASE(a_workspace_beyond_the_machine_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
