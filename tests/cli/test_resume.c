#include "tests/support/cli.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Three steps an epoch, so that a stop falls inside one. */
#define RECIPE TINY "dataset.train_samples=6 trainer.val_every=2 trainer.save_every=3 trainer.logdir=. "

static const char *checkpoint(cairn_test *test, const char *logdir, int step) {
    return cairn_arena_printf(&test->arena, "%s/checkpoints/step-%08d.h5", logdir, step);
}

static void expect_same_run(cairn_test *test, const char *unbroken, const char *resumed, int step) {
    const char *first = checkpoint(test, unbroken, step), *second = checkpoint(test, resumed, step);
    expect(cli_same_tensors(test, first, second, "/model"));
    expect(cli_same_tensors(test, first, second, "/optimizer/exp_avg_sq"));
    assert_string_equal(cli_metrics_without_times(test, unbroken), cli_metrics_without_times(test, resumed));
}

static void move(cairn_test *test, const char *from, const char *to) {
    expect(!rename(test_path(test, from), test_path(test, to)));
}

TEST(a_stopped_and_moved_run_ends_as_an_unbroken_one) {
    cli_ok(test, "train " RECIPE "trainer.steps=5");
    cli_result stopped = cli_ok(test, "train " RECIPE "trainer.steps=5 trainer.stop_after=1");
    expect_contains(stopped.err, "resume './raftstereo#1'");
    expect_contains(cli_read(test, "raftstereo#1/run.json"), "\"stopped\"");
    expect_contains(cli_read(test, "raftstereo#1/config.yaml"), "stop_after: null");

    move(test, "raftstereo#1", "lr=1#moved");
    cli_ok(test, "resume lr=1#moved");
    expect_same_run(test, "raftstereo#0", "lr=1#moved", 5);
    expect(cli_same_tensors(test, "raftstereo#0/best.h5", "lr=1#moved/best.h5", "/model"));
    expect_contains(cli_ok(test, "resume lr=1#moved").err, "is finished");
    cli_refused(test, "every run is finished", "resume .");
}

TEST(a_run_survives_each_signal) {
    static const int signals[] = {SIGINT, SIGTERM, SIGUSR1, SIGHUP, SIGKILL};
    signal(SIGHUP, SIG_DFL); /* the tests may run under nohup */
    int step = 0;
    for (int i = 0; i < CAIRN_COUNT(signals); i++) {
        cli_process process = {0};
        cli_start(test, &process, "train " RECIPE "trainer.steps=100000 trainer.resume=true");
        cli_await(test, &process, "raftstereo#0/metrics.jsonl",
                  cairn_arena_printf(&test->arena, "\"step\":%d,", step + 1));
        kill(process.pid, signals[i]);
        assert_int_equal(cli_finish(test, &process).status, signals[i] == SIGKILL ? -SIGKILL : 128 + signals[i]);
        const char *last = strrchr(cli_metric_steps(test, "raftstereo#0"), ':');
        expect(last);
        step = (int)strtol(last + 1, NULL, 10);
        expect(cli_exists(test, checkpoint(test, "raftstereo#0", step)) || signals[i] == SIGKILL);
    }
    step++;
    cli_ok(test, "resume raftstereo#0 trainer.stop_after=%d", step);
    cli_ok(test, "train " RECIPE "trainer.steps=100000 trainer.stop_after=%d", step);
    expect_same_run(test, "raftstereo#1", "raftstereo#0", step);
}

TEST(a_signal_cuts_a_validation_short_and_a_resume_redoes_it) {
    cli_process process = {0};
    cli_start(test, &process, "train " RECIPE "trainer.steps=1 trainer.val_first=false dataset.val_samples=1000000");
    cli_await(test, &process, "raftstereo#0/metrics.jsonl", "\"step\":1,");
    cli_refused(test, cairn_arena_printf(&test->arena, "in use by process %d", process.pid), "resume raftstereo#0");
    kill(process.pid, SIGTERM);
    assert_int_equal(cli_finish(test, &process).status, 128 + SIGTERM);
    expect_contains(cli_read(test, "raftstereo#0/run.json"), "\"stopped\"");
    assert_string_equal(cli_metric_steps(test, "raftstereo#0"), "train:1 ");

    cli_ok(test, "resume raftstereo#0 dataset.val_samples=2");
    assert_string_equal(cli_metric_steps(test, "raftstereo#0"), "train:1 val:1 ");
    expect(cli_exists(test, "raftstereo#0/best.h5"));
}

TEST(a_resume_falls_back_past_damaged_and_lost_checkpoints) {
    cli_ok(test, "train " RECIPE "trainer.steps=4 trainer.val_every=0");
    cli_ok(test, "train " RECIPE "trainer.steps=4 trainer.val_every=0");
    expect(!truncate(test_path(test, checkpoint(test, "raftstereo#1", 4)), 100000));
    cli_result result = cli_ok(test, "resume raftstereo#1");
    expect_contains(result.err, "step-00000004.h5.damaged");
    expect_contains(result.err, "resuming after step 3");
    expect(cli_exists(test, "raftstereo#1/checkpoints/step-00000004.h5.damaged"));
    expect_same_run(test, "raftstereo#0", "raftstereo#1", 4);

    expect(!remove(test_path(test, checkpoint(test, "raftstereo#1", 4))));
    test_write(test, checkpoint(test, "raftstereo#1", 3), "not HDF5");
    result = cli_run(test, "resume raftstereo#1");
    assert_int_equal(result.status, 1);
    expect_contains(result.err, "no checkpoint of raftstereo#1 can be read");
    assert_string_equal(cli_metric_steps(test, "raftstereo#1"), "train:1 train:2 train:3 train:4 ");

    move(test, "raftstereo#1/checkpoints", "lost");
    expect_contains(cli_ok(test, "resume raftstereo#1").err, "no checkpoint yet");
    expect_same_run(test, "raftstereo#0", "raftstereo#1", 4);
}

TEST(a_resume_needs_neither_the_working_directory_nor_the_starting_weights) {
    cli_write_pairs(test, "pairs.h5", 2, (bool[]){true, true});
    const char *train = "train " TINY_MODEL "dataset=hdf5 dataset.path=pairs.h5 dataloader.batch_size=1 "
                        "trainer.steps=2 trainer.val_every=0 trainer.log_every=1";
    cli_ok(test, "%s trainer.seed=7 trainer.logdir_name=source", train);
    move(test, checkpoint(test, "logs/source#0", 2), "start.h5");
    cli_ok(test, "%s trainer.loadckpt=start.h5", train);
    cli_ok(test, "%s trainer.loadckpt=start.h5 trainer.stop_after=1", train);
    expect(!remove(test_path(test, "start.h5")));
    expect(!remove(test_path(test, checkpoint(test, "logs/raftstereo#1", 1)))); /* as if killed before that save */

    cli_process process = {.folder = "logs"};
    cli_start(test, &process, "resume raftstereo#1");
    assert_int_equal(cli_finish(test, &process).status, 0);
    expect_same_run(test, "logs/raftstereo#0", "logs/raftstereo#1", 2);
    expect_contains(cli_ok(test, "%s trainer.loadckpt=start.h5 trainer.resume=true", train).err, "is finished");
    expect_contains(cli_ok(test, "eval logs/raftstereo#1").err, "step-00000002.h5");
}

TEST(an_override_on_resume_is_applied_and_recorded_or_refused_by_name) {
    cli_ok(test, "train " TINY "scheduler=constant trainer.steps=3 trainer.val_every=0 trainer.stop_after=2");
    const char *config = cli_read(test, "logs/raftstereo#0/config.yaml");
    cli_refused(test, "cannot change trainer.seed from 0 to 1", "resume trainer.seed=1");
    cli_refused(test, "cannot change dataloader.batch_size", "resume dataloader.batch_size=3");
    cli_refused(test, "cannot change optimizer._target_", "resume optimizer=sgd");
    cli_refused(test, "cannot change trainer.logdir", "resume trainer.logdir=elsewhere");
    cli_refused(test, "step-00000002.h5", "resume model.corr_radius=2");
    cli_refused(test, "trainer.steps ends the run at step 1", "resume trainer.steps=1");
    cli_refused(test, "trainer.stop_after is 2", "resume trainer.stop_after=2");
    assert_string_equal(cli_read(test, "logs/raftstereo#0/config.yaml"), config);

    cli_result result = cli_ok(test, "resume optimizer.lr=0.125 trainer.seed=0");
    expect_contains(result.err, "changed optimizer.lr from 0.0002 to 0.125");
    expect_contains(cli_read(test, "logs/raftstereo#0/metrics.jsonl"), "\"lr\":0.125,");
    expect_contains(cli_read(test, "logs/raftstereo#0/config.yaml"), "lr: 0.125");
    expect_contains(cli_read(test, "logs/raftstereo#0/run.json"), "\"optimizer.lr=0.125\"");

    cli_refused(test, "none would heed the change of optimizer.lr", "resume logs/raftstereo#0 optimizer.lr=0.5");
    result = cli_ok(test, "resume logs/raftstereo#0 trainer.steps=4 trainer.threads=2");
    expect_contains(result.err, "thread count was 1 and is now 2");
    assert_string_equal(cli_metric_steps(test, "logs/raftstereo#0"), "train:1 train:2 train:3 train:4 ");
}

TEST(a_resume_keeps_the_recorded_thread_count) {
    cli_ok(test, "train " TINY "trainer.steps=2 trainer.val_every=0 trainer.stop_after=1");
    test_write(test, "logs/raftstereo#0/run.json", "{\"state\": \"stopped\", \"threads\": 2, \"resumes\": []}");
    expect_contains(cli_ok(test, "resume").err, "2 CPU threads");
}

TEST(the_best_checkpoint_resumes_and_is_never_replaced_by_a_worse_one) {
    cli_ok(test, "train " RECIPE "trainer.steps=4 trainer.stop_after=2");
    move(test, "raftstereo#0/checkpoints", "lost");
    cli_result result = cli_ok(test, "resume raftstereo#0 optimizer.lr=10");
    expect_contains(result.err, "resuming after step 2 from raftstereo#0/best.h5");
    assert_string_equal(cli_metric_steps(test, "raftstereo#0"), "val:0 train:1 train:2 val:2 train:3 train:4 val:4 ");
    expect(cli_number(cli_read(test, "raftstereo#0/run.json"), "best.step") == 2);
    expect(cli_same_tensors(test, "raftstereo#0/best.h5", "lost/step-00000002.h5", "/model"));
}

TEST(starting_weights_stay_the_best_while_no_step_beats_them) {
    cli_ok(test, "train " TINY "trainer.steps=1 trainer.val_every=0 trainer.logdir=start");
    const char *start = checkpoint(test, "start/raftstereo#0", 1);
    cli_ok(test,
           "train " TINY "trainer.loadckpt=%s optimizer.lr=3 scheduler=constant trainer.steps=2 "
           "trainer.val_every=1 trainer.keep_last=1 trainer.stop_after=1",
           start);
    move(test, "logs/raftstereo#0/checkpoints", "lost");
    const char *said = cli_ok(test, "resume").err;
    expect_contains(said, "resuming after step 0 from logs/raftstereo#0/best.h5");
    expect_contains(said, "no validation has beaten the starting weights");
    expect(cli_number(cli_read(test, "logs/raftstereo#0/run.json"), "best.step") == 0);
    expect(cli_same_tensors(test, "logs/raftstereo#0/best.h5", start, "/model"));
}

TEST(a_resume_says_so_if_the_data_has_changed_in_size) {
    cli_write_pairs(test, "pairs.h5", 2, (bool[]){true, true});
    cli_ok(test, "train " TINY_MODEL "dataset=hdf5 dataset.path=pairs.h5 dataloader.batch_size=1 "
                 "trainer.steps=3 trainer.stop_after=1");
    expect(!strstr(cli_ok(test, "resume trainer.stop_after=2").err, "warning"));
    cli_write_one_pair(test, "pairs.h5");
    const char *said = cli_ok(test, "resume").err;
    expect_contains(said, "warning: the training set's size was 2 and is now 1");
    expect_contains(said, "warning: the validation set's size was 2 and is now 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_stopped_and_moved_run_ends_as_an_unbroken_one),
        TEST_CASE(a_run_survives_each_signal),
        TEST_CASE(a_signal_cuts_a_validation_short_and_a_resume_redoes_it),
        TEST_CASE(a_resume_falls_back_past_damaged_and_lost_checkpoints),
        TEST_CASE(a_resume_needs_neither_the_working_directory_nor_the_starting_weights),
        TEST_CASE(an_override_on_resume_is_applied_and_recorded_or_refused_by_name),
        TEST_CASE(a_resume_keeps_the_recorded_thread_count),
        TEST_CASE(the_best_checkpoint_resumes_and_is_never_replaced_by_a_worse_one),
        TEST_CASE(starting_weights_stay_the_best_while_no_step_beats_them),
        TEST_CASE(a_resume_says_so_if_the_data_has_changed_in_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
