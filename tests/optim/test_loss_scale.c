#include "tests/support/test.h"

#include "optim/loss_scale.h"

/* The scale after each step of a history, in which `x` is an overflow. */
static const char *scales(cairn_test *test, cairn_loss_scale scale, const char *history) {
    const char *text = "";
    for (const char *step = history; *step; step++) {
        bool cured = true;
        if (*step == 'x')
            cured = cairn_loss_scale_back_off(&scale);
        else
            cairn_loss_scale_pass(&scale);
        text = cairn_arena_printf(&test->arena, "%s%g%s ", text, scale.value, cured ? "" : "!");
    }
    return text;
}

TEST(it_halves_on_overflow_and_doubles_after_an_unbroken_interval) {
    assert_string_equal(scales(test, (cairn_loss_scale){.value = 8, .interval = 3}, "..x......x"),
                        "8 8 4 4 4 8 8 8 16 8 ");
}

TEST(it_never_falls_below_one) {
    assert_string_equal(scales(test, (cairn_loss_scale){.value = 3, .interval = 1}, "xxx."), "1.5 1 1! 2 ");
}

TEST(no_scale_stays_none) {
    assert_string_equal(scales(test, (cairn_loss_scale){0}, ".x."), "0 0! 0 ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(it_halves_on_overflow_and_doubles_after_an_unbroken_interval),
        TEST_CASE(it_never_falls_below_one),
        TEST_CASE(no_scale_stays_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
