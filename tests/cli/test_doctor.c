#include "tests/support/cli.h"

#include <stdlib.h>

TEST(without_a_gpu_it_checks_the_cpu_and_says_so) {
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    const char *out = cli_ok(test, "doctor").out;
    expect_contains(out, "no gpu");
    expect_contains(out, "all 7 checks passed, but no GPU was checked");
}

TEST(asking_for_a_gpu_that_is_not_there_is_an_error) {
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    cli_result result = cli_run(test, "doctor trainer.device=cuda");
    assert_int_equal(result.status, 2);
    expect(!strstr(result.out, "passed"));
}

TEST(an_override_that_it_would_ignore_is_refused) {
    cli_refused(test, "does not take trainer.precision=bf16", "doctor trainer.precision=bf16");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(without_a_gpu_it_checks_the_cpu_and_says_so),
        TEST_CASE(asking_for_a_gpu_that_is_not_there_is_an_error),
        TEST_CASE(an_override_that_it_would_ignore_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
