#include "tests/support/rig.h"

#include "core/graph/recompute.h"

enum { LAYERS = 36, WIDTH = 1024 };

typedef struct {
    test_rig *rig;
    nn_tensor *y, *dy;
} chain;

/* Each layer saves its result for the backward pass, and reads it through a view. */
static chain record_chain(cairn_test *test, bool across_ranks) {
    test_rig *rig = rig_start(test);
    rig->graph->presence = across_ranks ? rig_input(rig, (cairn_shape){0}, &(float){1}) : NULL;
    nn_tensor *x = nn_mul(rig_noise(rig, CAIRN_SHAPE(WIDTH), 1), rig_weight(rig, WIDTH));
    for (int i = 0; i < LAYERS; i++) {
        x = nn_reshape(x, CAIRN_SHAPE(1, WIDTH >> i % 2, 1, 1 << i % 2));
        if (across_ranks && i % 9 == 4)
            x = i % 2 ? nn_sum_over_ranks(x) : nn_standardise_batch(x, NULL, 1).result;
        x = nn_tanh(x);
    }
    return (chain){rig, x, rig_noise(rig, x->shape, 1)};
}

typedef struct {
    size_t bytes;
    int layers, sums;
} outcome;

static outcome plan_within(cairn_test *test, chain c, size_t budget) {
    cairn_plan *plan = cairn_plan_within(rig_program(c.rig, c.y, c.dy), c.dy, budget, &test->error);
    expect_ok(test, plan);
    outcome result = {plan->workspace_bytes, count_ops(&plan->program, "tanh"),
                      count_ops(&plan->program, "sum_over_ranks") + count_ops(&plan->program, "moments")};
    cairn_plan_release(plan);
    return result;
}

TEST(a_chain_needs_memory_for_about_the_root_of_its_length) {
    chain c = record_chain(test, false);
    outcome plain = plan_within(test, c, SIZE_MAX), least = plan_within(test, c, 0);
    expect(plain.layers == LAYERS && plain.bytes >= sizeof(float[LAYERS][WIDTH]));
    expect(least.layers <= 2 * LAYERS && least.bytes <= sizeof(float[12][WIDTH]));
    rig_end(c.rig);
}

TEST(every_budget_is_met_and_a_larger_one_costs_less) {
    chain c = record_chain(test, false);
    outcome least = plan_within(test, c, 0), last = least;
    for (size_t budget = least.bytes; last.layers > LAYERS; budget += sizeof(float[4][WIDTH])) {
        outcome next = plan_within(test, c, budget);
        expect(next.bytes <= budget && (budget == least.bytes || next.layers < last.layers));
        last = next;
    }
    rig_end(c.rig);
}

TEST(a_sum_over_ranks_is_never_repeated) {
    chain c = record_chain(test, true);
    outcome plain = plan_within(test, c, SIZE_MAX), least = plan_within(test, c, 0);
    expect(least.layers > plain.layers && least.sums == plain.sums && plain.sums == 6);
    rig_end(c.rig);
}

TEST(a_norms_result_is_dropped_unasked_if_it_is_large) {
    for (int large = 0; large < 2; large++) {
        test_rig *rig = rig_start(test);
        nn_tensor *x = rig_noise(rig, CAIRN_SHAPE(1, large ? 128 : 16, 64, 8), 1);
        for (int i = 0; i < 4; i++)
            x = nn_relu(nn_standardise(nn_convolve(x, rig_weight(rig, 8, 8, 1, 1), NULL, 1, 0), 8, 1));
        nn_tensor *dy = rig_noise(rig, x->shape, 1);
        cairn_program plain = rig_program(rig, x, dy);
        cairn_plan *plan = cairn_plan_within(plain, dy, SIZE_MAX, &test->error);
        expect_ok(test, plan);
        expect((count_ops(&plan->program, "standardise") > 4) == large && !plan->program.recomputes);
        expect(count_ops(&plan->program, "conv") == count_ops(&plain, "conv"));
        cairn_plan_release(plan);
        rig_end(rig);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_chain_needs_memory_for_about_the_root_of_its_length),
        TEST_CASE(every_budget_is_met_and_a_larger_one_costs_less),
        TEST_CASE(a_sum_over_ranks_is_never_repeated),
        TEST_CASE(a_norms_result_is_dropped_unasked_if_it_is_large),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
