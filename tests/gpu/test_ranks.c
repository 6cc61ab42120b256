/* Several ranks, each with a simulated GPU. */
#include "tests/dist/ranks.h"
#include "tests/gpu/simulated.h"

static void simulate_gpus(const char *count) {
    simulate();
    setenv("CAIRN_SIM_GPUS", count, 1);
}

TEST(the_doctor_sums_over_three_gpus_and_notices_a_wrong_sum) {
    simulate_gpus("3");
    expect_contains(cli_ok(test, "doctor dist.nproc=3").out, "3 ranks, Gloo and NCCL");
    simulate_with("CAIRN_SIM_BREAK", "ncclAllReduce");
    cli_result result = cli_run(test, "doctor dist.nproc=3");
    assert_int_equal(result.status, 1);
    expect_contains(result.err, "between the devices, value 0");
}

TEST(more_ranks_than_gpus_are_refused) {
    simulate_gpus("2");
    cli_refused(test, "3 ranks on this machine need a GPU each, but it has 2", "train " SHORT_RUN "dist.nproc=3");
    cli_refused(test, "dist.nproc is 3 and each rank needs a GPU", "train -m " SHORT_RUN "dist.nproc=2,3");
    simulate_gpus("1");
    cli_refused(test, "ranks 0 and 1 have the same GPU", "train " SHORT_RUN "dist.nproc=2");
    expect(!cli_exists(test, "logs"));
}

TEST(a_launcher_may_show_each_rank_only_its_own_gpu) {
    simulate_gpus("2");
    cli_process ranks[2];
    for (int rank = 0; rank < 2; rank++) {
        setenv("CUDA_VISIBLE_DEVICES", rank ? "0" : "1", 1);
        ranks[rank] = launch(test, rank, "doctor");
    }
    assert_int_equal(cli_finish(test, &ranks[1]).status, 0);
    expect_contains(cli_finish(test, &ranks[0]).out, "2 ranks, Gloo and NCCL");
}

static double last_loss(cairn_test *test, int run) {
    const char *lines = cli_read(test, cairn_arena_printf(&test->arena, "logs/raftstereo#%d/metrics.jsonl", run));
    return cli_number(strstr(lines, "{\"step\":5,"), "loss");
}

/* With uneven shares, and a validation that grows the memory of one, the ranks capture at different steps. */
TEST(two_gpus_train_as_one_does_however_the_batch_is_split) {
    static const char *const splits[] = {"dist.nproc=1", "dist.nproc=2", "dist.nproc=2 trainer.micro_batch_size=1",
                                         "dist.nproc=4 trainer.invariant=true"};
    simulate_gpus("4");
    for (int i = 0; i < CAIRN_COUNT(splits); i++) {
        cli_ok(test,
               "train " TINY "dataloader.batch_size=3 trainer.steps=5 trainer.val_every=3 "
               "trainer.val_first=false dataloader.val_batch_size=8 dataset.val_samples=9 %s",
               splits[i]);
        expect_near(last_loss(test, i), last_loss(test, 0), 1e-3 * last_loss(test, 0));
    }
}

TEST(a_dead_rank_aborts_the_others_sums) {
    simulate_gpus("2");
    cli_process leader = {0};
    cli_start(test, &leader, "train " LONG_RUN "dist.nproc=2");
    cli_await(test, &leader, LOGDIR "/metrics.jsonl", "\"step\":3,"); /* the step has been captured */
    kill(pid_of_rank(test, &leader, 1), SIGKILL);
    cli_result result = cli_finish(test, &leader);
    expect_that(result.status == 1 && !strstr(result.err, "simulated GPU:"), "exit %d\n%s", result.status, result.err);
    expect_contains(result.err, "error: rank 1 (process ");
}

TEST(an_error_of_nccl_ends_the_run_and_is_named) {
    static const char *const calls[][2] = {{"ncclCommInitRank", "ncclCommInitRank failed"},
                                           {"ncclAllReduce", "ncclAllReduce failed"},
                                           {"ncclCommGetAsyncError", "a sum over the GPUs failed: remote process"}};
    simulate_gpus("2");
    for (int i = 0; i < CAIRN_COUNT(calls); i++) {
        simulate_with("CAIRN_SIM_FAIL", calls[i][0]);
        cli_result result = cli_run(test, "train " SHORT_RUN "dist.nproc=2");
        expect_that(result.status == 1 && !strstr(result.err, "simulated GPU:"), "exit %d\n%s", result.status,
                    result.err);
        expect_contains(result.err, calls[i][1]);
    }
}

TEST(a_sweep_gives_a_job_a_gpu_for_each_rank) {
    simulate_gpus("3");
    const char *said = cli_ok(test, "train -m -j 3 " SHORT_RUN "trainer.steps=1 dist.nproc=2,3,1").err;
    expect_contains(said, "job 0 starts on GPU 0,1:");
    expect_contains(said, "job 2 starts on GPU 2:");
    expect_contains(said, "job 1 starts on GPU 0,1,2:");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(the_doctor_sums_over_three_gpus_and_notices_a_wrong_sum),
        TEST_CASE(more_ranks_than_gpus_are_refused),
        TEST_CASE(a_launcher_may_show_each_rank_only_its_own_gpu),
        TEST_CASE(two_gpus_train_as_one_does_however_the_batch_is_split),
        TEST_CASE(a_dead_rank_aborts_the_others_sums),
        TEST_CASE(an_error_of_nccl_ends_the_run_and_is_named),
        TEST_CASE(a_sweep_gives_a_job_a_gpu_for_each_rank),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
