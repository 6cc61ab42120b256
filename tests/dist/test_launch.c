/* Starting ranks, with dist.nproc and under a launcher. */
#include "tests/dist/ranks.h"

static double ranks_of(cairn_test *test) {
    return cli_number(cli_read(test, LOGDIR "/run.json"), "ranks");
}

TEST(two_runs_at_once_need_no_port) {
    cli_process runs[2] = {0};
    for (int i = 0; i < 2; i++)
        cli_start(test, &runs[i], "doctor dist.nproc=%d", i + 2);
    for (int i = 0; i < 2; i++) {
        cli_result result = cli_finish(test, &runs[i]);
        expect_that(!result.status && !*result.err, "exit %d\n%s", result.status, result.err);
        assert_int_equal(count_of(result.out, cairn_arena_printf(&test->arena, "collectives %d ranks", i + 2)), 1);
    }
}

TEST(a_name_with_the_time_in_it_gives_one_logdir) {
    const char *train = "train " SHORT_RUN "trainer.steps=1 trainer.logdir_name=${now:%H%M%S.%f}";
    assert_int_equal(launch_both(test, train, train).status, 0);
    assert_int_equal(count_of(cli_ok(test, "ls --json").out, "\"state\""), 1);
}

TEST(ranks_that_differ_refuse_to_start) {
    static const char *const cases[][2] = {
        {"train " SHORT_RUN "optimizer.lr=0.5", "rank 1: it has optimizer.lr=0.5, but rank 0 has optimizer.lr=0.0002"},
        {"train " SHORT_RUN "trainer.stop_after=1", "it has trainer.stop_after=1, but"},
        {"eval " SHORT_RUN, "it has the command `run eval`, but rank 0 has the command `run train`"},
    };
    for (int i = 0; i < CAIRN_COUNT(cases); i++) {
        cli_result result = launch_both(test, "train " SHORT_RUN, cases[i][0]);
        assert_int_equal(result.status, 2);
        expect_contains(result.err, cases[i][1]);
    }
    expect(!cli_exists(test, "logs"));
}

/* One path leads to a different file on each rank, as it may on two machines. */
TEST(so_do_ranks_whose_data_differs) {
    static const char *const commands[] = {"train trainer.val_every=0 trainer.steps=1", "eval", "predict -o out.h5"};
    cli_write_one_pair(test, "pairs.h5");
    test_write(test, "other/empty", "");
    cli_write_pairs(test, "other/pairs.h5", 2, (bool[]){true, true});
    for (int i = 0; i < CAIRN_COUNT(commands); i++) {
        const char *line = cairn_arena_printf(
            &test->arena, "%s " TINY_MODEL "dataset=hdf5 dataset.path=/proc/self/cwd/pairs.h5", commands[i]);
        cli_process leader = launch(test, 0, line), follower = launch_in(test, "other", 1, line);
        cli_result led = cli_finish(test, &leader);
        expect_that(cli_finish(test, &follower).status == 2 && led.status == 2, "exit %d\n%s", led.status, led.err);
        expect_contains(led.err, "rank 1: its data has 2 samples, but rank 0's has 1");
    }
    expect(!cli_exists(test, "logs") && !cli_exists(test, "out.h5"));
}

TEST(a_run_changes_its_ranks_as_it_goes_on) {
    const char *train = "train " SHORT_RUN "trainer.steps=5 trainer.resume=true";
    cli_ok(test, "%s dist.nproc=3 trainer.stop_after=1", train);
    cli_ok(test, "resume trainer.stop_after=2");
    expect(ranks_of(test) == 3);
    assert_int_equal(launch_both(test, "resume trainer.stop_after=3", "resume trainer.stop_after=3").status, 0);
    expect(ranks_of(test) == 2);
    cli_ok(test, "%s dist.timeout=50", train);
    expect(ranks_of(test) == 1);
    expect_contains(cli_ok(test, "%s dist.nproc=2", train).err, "is finished");
    assert_string_equal(cli_metric_steps(test, LOGDIR), "train:1 train:2 train:3 train:4 train:5 ");
    expect(!cli_exists(test, "logs/raftstereo#1"));
}

/* A rank that this name cannot start shows whether any was started. */
#define FATAL_TO_RANKS "trainer.logdir_name=x${oc.env:CAIRN_RANK,0}"

TEST(only_what_needs_ranks_starts_them) {
    cli_ok(test, "train " SHORT_RUN "trainer.steps=1 dist.nproc=2");
    cli_ok(test, "eval " LOGDIR " " FATAL_TO_RANKS);
    cli_ok(test, "plan " SHORT_RUN "dist.nproc=2 " FATAL_TO_RANKS);
    cli_ok(test, "train --dry-run " SHORT_RUN "dist.nproc=2 " FATAL_TO_RANKS);
    cli_result result = cli_run(test, "eval " LOGDIR " dist.nproc=2 " FATAL_TO_RANKS);
    assert_int_equal(result.status, 1);
    expect_contains(result.err, "error: rank 1: trainer.logdir_name is");
    expect_contains(result.err, "rank 1 ended with exit status 2 before it had joined");
}

TEST(a_sweep_runs_jobs_with_ranks_but_not_under_a_launcher) {
    const char *sweep = "train -m " SHORT_RUN "trainer.steps=1 dist.nproc=1,2";
    cli_process launched = launch(test, 0, sweep);
    cli_result result = cli_finish(test, &launched);
    assert_int_equal(result.status, 2);
    expect_contains(result.err, "a sweep cannot run under torchrun");
    cli_ok(test, "%s", sweep);
    expect(cli_number(cli_read(test, "logs/raftstereo-sweep#0/1/run.json"), "ranks") == 2);
}

TEST(a_slurm_job_asks_for_what_its_ranks_need) {
    const char *script = cli_ok(test, "train -m --launcher slurm --dry-run " SHORT_RUN
                                      "dist.nproc=4 trainer.threads=3 trainer.device=cuda")
                             .out;
    expect_contains(script, "--cpus-per-task=12\n");
    expect_contains(script, "--gres=gpu:4\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(two_runs_at_once_need_no_port),
        TEST_CASE(a_name_with_the_time_in_it_gives_one_logdir),
        TEST_CASE(ranks_that_differ_refuse_to_start),
        TEST_CASE(so_do_ranks_whose_data_differs),
        TEST_CASE(a_run_changes_its_ranks_as_it_goes_on),
        TEST_CASE(only_what_needs_ranks_starts_them),
        TEST_CASE(a_sweep_runs_jobs_with_ranks_but_not_under_a_launcher),
        TEST_CASE(a_slurm_job_asks_for_what_its_ranks_need),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
