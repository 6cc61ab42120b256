#include "tests/gpu/simulated.h"
#include "tests/sweep/sweeps.h"

#include <signal.h>
#include <stdio.h>

/* Waits for the job to begin, and reads what its own process was told. */
static const char *gpus_of(cairn_test *test, const cli_process *sweep, int job) {
    static const char name[] = "CUDA_VISIBLE_DEVICES=";
    cli_await(test, sweep, job_file(test, SWEEP, job, "train.log"), "Simulated GPU");
    FILE *environment = fopen(cairn_arena_printf(&test->arena, "/proc/%d/environ", pid_of(test, job)), "re");
    expect(environment);
    const char *gpus = "";
    char *entry = NULL;
    for (size_t size = 0; getdelim(&entry, &size, '\0', environment) > 0;)
        if (!strncmp(entry, name, strlen(name)))
            gpus = cairn_arena_printf(&test->arena, "%s%s", gpus, entry + strlen(name));
    free(entry);
    fclose(environment);
    return gpus;
}

TEST(each_live_job_has_one_of_the_users_gpus_to_itself) {
    simulate_with("CAIRN_SIM_GPUS", "4");
    setenv("CUDA_VISIBLE_DEVICES", "3,1", 1);
    cli_process sweep = {0};
    cli_start(test, &sweep, "train -m -j 3 " QUICK "trainer.steps=" ENDLESS " trainer.seed=0,1,2");
    assert_string_equal(gpus_of(test, &sweep, 0), "3");
    assert_string_equal(gpus_of(test, &sweep, 1), "1");
    assert_string_equal(states_of(test, SWEEP), "running running pending ");
    kill(pid_of(test, 1), SIGKILL);
    assert_string_equal(gpus_of(test, &sweep, 2), "1");
    kill(sweep.pid, SIGTERM);
    cli_result result = cli_finish(test, &sweep);
    assert_int_equal(result.status, 128 + SIGTERM);
    expect_contains(result.err, "the number at a time is 2");
}

TEST(jobs_that_need_a_gpu_are_refused_where_there_is_none) {
    simulate_with("CAIRN_SIM_GPUS", "0");
    cli_refused(test, "job 1: trainer.device is cuda", "train -m " QUICK "trainer.device=cpu,cuda");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(each_live_job_has_one_of_the_users_gpus_to_itself),
        TEST_CASE(jobs_that_need_a_gpu_are_refused_where_there_is_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
