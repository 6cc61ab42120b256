#include "tests/support/test.h"

#include "optim/scheduler.h"

/* With the default options, a peak of 1 and epochs of 2 steps. */
static cairn_schedule schedule_of(cairn_test *test, const char *name, int64_t steps) {
    const cairn_component *component = cairn_registry_find(&cairn_schedulers, name);
    void *config = cairn_arena_alloc(&test->arena, component->config_size);
    cairn_options_preset(component->options, config);
    return (cairn_schedule){(const cairn_scheduler *)component, config, .peak = 1, .steps = steps,
                            .steps_per_epoch = 2};
}

static void *field(cairn_schedule schedule, const char *name) {
    const cairn_option *option = schedule.scheduler->component.options;
    while (option->name && strcmp(option->name, name))
        option++;
    expect_that(option->name, "there is no option %s", name);
    return (char *)schedule.config + option->offset;
}

#define OPTION(schedule, type, name) (*(type *)field(schedule, name))
enum { COS = 0, LINEAR = 1, EPOCH = 1 };

#define expect_rates(schedule, ...)                                                                                    \
    expect_rates_at(schedule, (double[]){__VA_ARGS__}, CAIRN_COUNT(((double[]){__VA_ARGS__})), __LINE__)

static void expect_rates_at(cairn_schedule schedule, const double *rates, int count, int line) {
    for (int taken = 0; taken < count; taken++)
        test_expect_near(cairn_schedule_lr(&schedule, taken), rates[taken], 1e-9 * rates[taken], __FILE__, line);
}

static cairn_schedule onecycle(cairn_test *test, int64_t steps, double pct_start, unsigned strategy) {
    cairn_schedule schedule = schedule_of(test, "onecycle", steps);
    OPTION(schedule, double, "pct_start") = pct_start;
    OPTION(schedule, unsigned, "anneal_strategy") = strategy;
    return schedule;
}

TEST(onecycle_gives_pytorchs_rates) {
    expect_rates(onecycle(test, 8, 0.4, COS), 0.04, 0.4516888776, 0.9805566273, 0.9330129698, 0.6913429508,
                 0.3705929951, 0.1033269166, 4e-06);
    expect_rates(onecycle(test, 8, 0.4, LINEAR), 0.04, 0.4763636364, 0.9127272727, 0.833334, 0.6250015, 0.416669,
                 0.2083365, 4e-06);
    expect_rates(onecycle(test, 1, 0.3, COS), 4e-06);
    expect_rates(onecycle(test, 2, 0.3, COS), 0.8117456539, 4e-06);
    expect_rates(onecycle(test, 3, 0.3, LINEAR), 0.9523811429, 0.4761925714, 4e-06);
    expect_rates(onecycle(test, 3, 0, LINEAR), 0.666668, 0.333336, 4e-06);
    expect_rates(onecycle(test, 3, 1, LINEAR), 0.04, 0.52, 1);
}

TEST(onecycle_starts_at_the_peak_when_the_rise_has_no_length) {
    expect_rates(onecycle(test, 2, 0.5, COS), 1, 4e-06);
    expect_rates(onecycle(test, 1, 1, COS), 1);
}

TEST(onecycle_outlasts_the_run_by_its_extra_steps) {
    cairn_schedule schedule = onecycle(test, 3, 0.6, LINEAR);
    OPTION(schedule, int, "extra_steps") = 2;
    OPTION(schedule, double, "div_factor") = 2;
    OPTION(schedule, double, "final_div_factor") = 5;
    expect_rates(schedule, 0.5, 0.75, 1, 0.55, 0.1, 0.1);
}

TEST(a_delay_holds_the_rate_before_it_decays) {
    cairn_schedule schedule = schedule_of(test, "step", 5);
    OPTION(schedule, int, "step_size") = 1;
    OPTION(schedule, int, "delay") = 2;
    expect_rates(schedule, 1, 1, 1, 0.1, 0.01);
}

TEST(cosine_gives_pytorchs_rates_and_stays_down) {
    cairn_schedule schedule = schedule_of(test, "cosine", 5);
    OPTION(schedule, double, "eta_min") = 0.1;
    expect_rates(schedule, 1, 0.9140576475, 0.6890576475, 0.4109423525, 0.1859423525, 0.1, 0.1);
}

TEST(step_drops_by_steps_or_epochs) {
    cairn_schedule schedule = schedule_of(test, "step", 6);
    OPTION(schedule, int, "step_size") = 2;
    expect_rates(schedule, 1, 1, 0.1, 0.1, 0.01);
    expect(!cairn_schedule_counts_epochs(&schedule));
    OPTION(schedule, unsigned, "interval") = EPOCH;
    expect_rates(schedule, 1, 1, 1, 1, 0.1);
    expect(cairn_schedule_counts_epochs(&schedule));
}

TEST(multistep_takes_milestones_in_any_order_and_repeated) {
    cairn_schedule schedule = schedule_of(test, "multistep", 5);
    OPTION(schedule, cairn_ints, "milestones") = (cairn_ints){4, {4, 0, 2, 2}};
    OPTION(schedule, double, "gamma") = 0.5;
    expect_rates(schedule, 0.5, 0.5, 0.125, 0.125, 0.0625);
    OPTION(schedule, unsigned, "interval") = EPOCH;
    expect_rates(schedule, 0.5, 0.5, 0.5, 0.5, 0.125);
    expect(cairn_schedule_counts_epochs(&schedule));
}

TEST(warmup_differs_from_constant_in_its_default) {
    expect_rates(schedule_of(test, "constant", 3), 1, 1, 1);
    expect_rates(schedule_of(test, "warmup", 3), 0.002, 0.004, 0.006);
}

TEST(a_warm_up_in_steps_or_epochs_scales_any_schedule) {
    for (const cairn_component *const *member = cairn_schedulers.members; *member; member++) {
        cairn_schedule plain = schedule_of(test, (*member)->name, 9), warm = schedule_of(test, (*member)->name, 9);
        double rate[5];
        OPTION(plain, int, "warmup_steps") = 0;
        for (int taken = 0; taken < CAIRN_COUNT(rate); taken++)
            rate[taken] = cairn_schedule_lr(&plain, taken);
        OPTION(warm, int, "warmup_steps") = 3;
        expect_rates(warm, rate[0] / 3, rate[1] * 2 / 3, rate[2], rate[3]);
        expect(!cairn_schedule_counts_epochs(&warm));
        OPTION(warm, cairn_optional_int, "warmup_epochs") = (cairn_optional_int){true, 2};
        expect_rates(warm, rate[0] / 4, rate[1] / 2, rate[2] * 3 / 4, rate[3], rate[4]);
        expect(cairn_schedule_counts_epochs(&warm));
    }
}

static void expect_bounded(cairn_schedule schedule) {
    for (int64_t taken = 0; taken <= schedule.steps + 1; taken++) {
        double rate = cairn_schedule_lr(&schedule, taken);
        expect_that(rate >= 0 && rate <= 1, "%s gives %g", schedule.scheduler->component.name, rate);
    }
}

TEST(the_shortest_runs_stay_between_zero_and_the_peak) {
    for (int64_t steps = 0; steps <= 5; steps++) {
        for (const cairn_component *const *member = cairn_schedulers.members; *member; member++)
            expect_bounded(schedule_of(test, (*member)->name, steps));
        for (int sixtieths = 0; sixtieths <= 60; sixtieths++) {
            expect_bounded(onecycle(test, steps, sixtieths / 60.0, COS));
            expect_bounded(onecycle(test, steps, sixtieths / 60.0, LINEAR));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(onecycle_gives_pytorchs_rates),
        TEST_CASE(onecycle_starts_at_the_peak_when_the_rise_has_no_length),
        TEST_CASE(onecycle_outlasts_the_run_by_its_extra_steps),
        TEST_CASE(a_delay_holds_the_rate_before_it_decays),
        TEST_CASE(cosine_gives_pytorchs_rates_and_stays_down),
        TEST_CASE(step_drops_by_steps_or_epochs),
        TEST_CASE(multistep_takes_milestones_in_any_order_and_repeated),
        TEST_CASE(warmup_differs_from_constant_in_its_default),
        TEST_CASE(a_warm_up_in_steps_or_epochs_scales_any_schedule),
        TEST_CASE(the_shortest_runs_stay_between_zero_and_the_peak),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
