/* However a run is split over ranks and micro-batches, it ends where the single one does. */
#include "tests/support/cli.h"

#include <stdlib.h>

#define RECIPE TINY "trainer.threads=1 trainer.logdir=. scheduler=constant dataloader.workers=0 "
#define SGD "optimizer=sgd optimizer.lr=0.01 optimizer.momentum=0.9 trainer.val_every=0 "

static const char *checkpoint(cairn_test *test, int run, int step) {
    return cairn_arena_printf(&test->arena, "raftstereo#%d/checkpoints/step-%08d.h5", run, step);
}

static const char *logdir(cairn_test *test, int run) {
    return cairn_arena_printf(&test->arena, "raftstereo#%d", run);
}

static void expect_close_runs(cairn_test *test, int run, int steps) {
    static const char *const names[] = {"loss", "grad_norm", "epe"};
    for (int step = 1; step <= steps; step++)
        for (int i = 0; i < CAIRN_COUNT(names); i++)
            expect_near(cli_metric(test, logdir(test, run), step, names[i]) /
                            cli_metric(test, logdir(test, 0), step, names[i]),
                        1, step == 1 ? 1e-5 : 1e-3);
}

TEST(ranks_and_micro_batches_give_the_whole_batch) {
    static const char *const splits[] = {"", "trainer.micro_batch_size=2", "dist.nproc=2",
                                         "dist.nproc=2 trainer.micro_batch_size=2"};
    for (int run = 0; run < CAIRN_COUNT(splits); run++) {
        cli_result result = cli_ok(test, "train " RECIPE SGD "dataloader.batch_size=5 trainer.steps=2 %s", splits[run]);
        expect(!strstr(result.err, "warning"));
        expect_close_runs(test, run, 2);
    }
    expect(!cli_exists(test, logdir(test, CAIRN_COUNT(splits))));
}

/* The fourth rank has no sample, and runs a stand-in. */
TEST(a_limit_on_openmps_threads_leaves_no_work_undone) {
    static const char *const limits[][2] = {{"OMP_THREAD_LIMIT", "1"}, {"OMP_MAX_ACTIVE_LEVELS", "0"}};
    cli_ok(test, "train " RECIPE SGD "trainer.steps=1");
    for (int i = 0; i < CAIRN_COUNT(limits); i++) {
        setenv(limits[i][0], limits[i][1], 1);
        cli_result result = cli_run(test, "train " RECIPE SGD "trainer.steps=1 trainer.threads=2");
        unsetenv(limits[i][0]);
        assert_int_equal(result.status, 0);
        expect_close_runs(test, i + 1, 1);
    }
}

TEST(batch_norm_takes_in_all_ranks) {
#define LIVE RECIPE SGD "model.freeze_bn=false dataloader.batch_size=3 trainer.steps=2 "
    for (int run = 0; run < 3; run++) {
        cli_result result = cli_ok(test, "train " LIVE "dist.nproc=%d", 1 << run);
        expect(!strstr(result.err, "takes statistics") &&
               !strstr(result.err, "work for only 3 of the 4 ranks") == (run < 2));
        expect_close_runs(test, run, 2);
    }
    double epe[2];
    for (int i = 0; i < 2; i++) /* which reads the running statistics */
        epe[i] = cli_number(cli_ok(test, "eval %s --json", logdir(test, 2 * i)).out, "epe");
    expect_near(epe[1] / epe[0], 1, 1e-4);
    expect_contains(cli_ok(test, "train " LIVE "trainer.micro_batch_size=2").err,
                    "takes statistics over up to 2 samples");
}

#define INVARIANT RECIPE "trainer.invariant=true trainer.steps=3 trainer.val_every=2 dataset.val_samples=3 "

static void expect_same_bits(cairn_test *test, int run) {
    expect(cli_same_tensors(test, checkpoint(test, 0, 3), checkpoint(test, run, 3), "/model"));
    expect(cli_same_tensors(test, checkpoint(test, 0, 3), checkpoint(test, run, 3), "/optimizer/exp_avg_sq"));
    assert_string_equal(cli_metrics_without_times(test, logdir(test, run)),
                        cli_metrics_without_times(test, logdir(test, 0)));
}

TEST(an_invariant_run_has_the_same_bits_on_any_ranks_and_across_a_resume) {
#define UNEVEN INVARIANT "dataloader.batch_size=7 trainer.micro_batch_size=2 model.freeze_bn=false "
    for (int run = 0; run < 4; run++) {
        cli_ok(test, "train " UNEVEN "dist.nproc=%d", run + 1);
        expect_same_bits(test, run);
    }
    cli_ok(test, "train " UNEVEN "dist.nproc=4 trainer.stop_after=1");
    expect_contains(cli_ok(test, "resume raftstereo#4 dist.nproc=1 trainer.stop_after=2").err,
                    "ranks was 4 and is now 1");
    cli_ok(test, "resume raftstereo#4 dist.nproc=3");
    expect_same_bits(test, 4);
}

TEST(so_has_one_in_fp16_that_overflows) {
    for (int run = 0; run < 2; run++)
        cli_ok(test, "train " INVARIANT "trainer.precision=fp16 trainer.loss_scale=262144 dist.nproc=%d", run + 1);
    expect(isnan(cli_metric(test, logdir(test, 0), 1, "grad_norm")));
    expect_same_bits(test, 1);
}

TEST(evaluation_and_prediction_take_each_sample_once_on_any_ranks) {
#define SEVEN RECIPE "dataset.val_samples=7 dataloader.val_batch_size=2 "
    const char *alone = cli_ok(test, "eval " SEVEN "--json").out;
    expect_near(cli_number(alone, "samples"), 7, 0);
    assert_string_equal(cli_ok(test, "eval " SEVEN "--json dist.nproc=3").out, alone);
    assert_string_equal(cli_ok(test, "eval " SEVEN "--json dist.nproc=5").out, alone);
    cli_ok(test, "predict " SEVEN "-o one.h5");
    expect_contains(cli_ok(test, "predict " SEVEN "-o three.h5 dist.nproc=3").err, "wrote 7 predictions");
    expect(cli_same_tensors(test, "one.h5", "three.h5", "/"));
}

#define ON_PAIRS                                                                                                       \
    TINY_MODEL "trainer.threads=1 trainer.logdir=. trainer.log_every=1 dataset=hdf5 dataset.path=pairs.h5 "            \
               "dataloader.batch_size=2 dataloader.shuffle=false trainer.steps=2 "

TEST(a_rank_without_ground_truth_holds_nobody_up) {
    cli_write_pairs(test, "pairs.h5", 2, (bool[]){true, false});
    cli_ok(test, "train " ON_PAIRS);
    cli_ok(test, "train " ON_PAIRS "dist.nproc=2");
    expect_close_runs(test, 1, 1);
    cli_write_pairs(test, "pairs.h5", 2, (bool[]){false, false});
    expect_contains(cli_ok(test, "train " ON_PAIRS "dist.nproc=2").err, "2 of 2 steps made no update");
}

TEST(a_bad_sample_on_one_rank_is_reported_once_by_all) {
    cli_write_pairs(test, "pairs.h5", -1, (bool[]){false, true});
    cli_result result = cli_run(test, "train " ON_PAIRS "trainer.val_every=0 dist.nproc=2");
    assert_int_equal(result.status, 1);
    const char *message = strstr(result.err, "error: rank 1: ");
    expect(message && strstr(message, "disparity is positive") && !strstr(message + 1, "error: "));
    expect_contains(cli_read(test, "raftstereo#0/run.json"), "\"failed\"");
    cli_refused(test, "matches no parameter", "train " RECIPE "trainer.freeze=[nothing] dist.nproc=2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(ranks_and_micro_batches_give_the_whole_batch),
        TEST_CASE(a_limit_on_openmps_threads_leaves_no_work_undone),
        TEST_CASE(batch_norm_takes_in_all_ranks),
        TEST_CASE(an_invariant_run_has_the_same_bits_on_any_ranks_and_across_a_resume),
        TEST_CASE(so_has_one_in_fp16_that_overflows),
        TEST_CASE(evaluation_and_prediction_take_each_sample_once_on_any_ranks),
        TEST_CASE(a_rank_without_ground_truth_holds_nobody_up),
        TEST_CASE(a_bad_sample_on_one_rank_is_reported_once_by_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
