/* The doctor must name what is wrong with a back end. These are the CPU's, each with one fault put in. */
#include "kernels/device.h"
#include "kernels/launch.h"
#include "runner/doctor/checks.h"
#include "tests/support/test.h"

static void (*tamper)(cairn_launch *launch);

static void launch_tampered(cairn_backend *backend, const cairn_launch *launch) {
    cairn_launch copy = *launch;
    tamper(&copy);
    cairn_cpu_backend()->launch(backend, &copy);
}

static cairn_backend faulty_backend(void (*fault)(cairn_launch *launch)) {
    cairn_backend backend = *cairn_cpu_backend();
    backend.launch = launch_tampered;
    tamper = fault;
    return backend;
}

static const char *subjects(cairn_test *test, const cairn_findings *findings) {
    const char *text = "";
    for (int i = 0; i < findings->list.count; i++)
        text = cairn_arena_printf(&test->arena, "%s%s ", text, findings->list.at[i].subject);
    return text;
}

static const char *blamed_ops(cairn_test *test, cairn_backend backend, cairn_dtype format) {
    cairn_findings findings = {.arena = &test->arena};
    cairn_check_ops(&backend, format, false, &findings);
    return subjects(test, &findings);
}

TEST(the_cases_reach_every_op) {
    assert_string_equal(blamed_ops(test, *cairn_cpu_backend(), CAIRN_F32), "");
}

static void swap_operands(cairn_launch *launch) {
    if (launch->loop == CAIRN_LOOP_sub) {
        cairn_values first = launch->args.sub.in[0];
        launch->args.sub.in[0] = launch->args.sub.in[1];
        launch->args.sub.in[1] = first;
    }
}

TEST(a_wrong_op_is_named_and_not_its_readers) {
    assert_string_equal(blamed_ops(test, faulty_backend(swap_operands), CAIRN_BF16), "sub ");
}

static void drop_the_last_of_an_odd_row(cairn_launch *launch) {
    if (launch->loop == CAIRN_LOOP_tanh && launch->columns % 2)
        launch->columns--;
}

TEST(one_value_left_unwritten_is_found) {
    assert_string_equal(blamed_ops(test, faulty_backend(drop_the_last_of_an_odd_row), CAIRN_F16), "tanh ");
}

static void stop_early_in_place(cairn_launch *launch) {
    if (launch->loop != CAIRN_LOOP_standardise_grad)
        return;
    const cairn_standardise_args *args = &launch->args.standardise_grad;
    launch->rows -= args->out.data == args->x.data || args->out.data == args->dy.data;
}

TEST(a_fault_that_needs_reused_memory_is_found) {
    assert_string_equal(blamed_ops(test, faulty_backend(stop_early_in_place), CAIRN_F32), "standardise_grad ");
}

TEST(an_op_without_a_kernel_is_named) {
    cairn_backend backend = *cairn_cpu_backend();
    const char *dropped = backend.library++->op;
    assert_string_equal(blamed_ops(test, backend, CAIRN_F32), cairn_arena_printf(&test->arena, "%s ", dropped));
}

static void forget_nesterov(cairn_launch *launch) {
    if (launch->loop == CAIRN_LOOP_sgd)
        launch->args.sgd.nesterov = false;
}

TEST(a_fault_in_an_optimizers_option_is_named) {
    cairn_backend backend = faulty_backend(forget_nesterov);
    cairn_findings findings = {.arena = &test->arena};
    cairn_check_optimizers(&backend, &findings);
    assert_string_equal(subjects(test, &findings), "sgd ");
    expect_contains(findings.list.at[0].text, "with momentum, with nesterov, ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(the_cases_reach_every_op),          TEST_CASE(a_wrong_op_is_named_and_not_its_readers),
        TEST_CASE(one_value_left_unwritten_is_found), TEST_CASE(a_fault_that_needs_reused_memory_is_found),
        TEST_CASE(an_op_without_a_kernel_is_named),   TEST_CASE(a_fault_in_an_optimizers_option_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
