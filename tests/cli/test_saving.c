#include "tests/support/cli.h"

#include "runner/logdir/logdir.h"

#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define RUN "logs/raftstereo#0"
#define FIRST RUN "/checkpoints/step-00000001.h5"
#define SECOND RUN "/checkpoints/step-00000002.h5"
#define EVERY_STEP "train " TINY "dataloader.batch_size=1 trainer.save_every=1 trainer.val_first=false "

static cairn_steps saved_steps(cairn_test *test) {
    cairn_steps steps;
    expect_ok(test, cairn_logdir_steps(&test->arena, test_path(test, RUN), &steps, &test->error));
    return steps;
}

static size_t size_of(cairn_test *test, const char *name) {
    size_t size;
    expect_ok(test, cairn_file_size(test_path(test, name), &size, &test->error));
    return size;
}

static void flip_a_bit(cairn_test *test, const char *name, long at) {
    FILE *file = fopen(test_path(test, name), "r+b");
    expect(file && !fseek(file, at, SEEK_SET));
    int byte = fgetc(file);
    expect(!fseek(file, at, SEEK_SET) && fputc(byte ^ 1, file) != EOF && !fclose(file));
}

/* The loader's threads read HDF5 all the while. A run that stops waits for its save. */
TEST(saves_in_the_background_hold_the_state_of_their_own_step) {
    cli_write_pairs(test, "pairs.h5", 2, (bool[]){true, true});
    const char *train = "train " TINY_MODEL "dataset=hdf5 dataset.path=pairs.h5 dataloader.batch_size=1 "
                        "dataloader.workers=4 trainer.steps=6 trainer.val_every=1 trainer.keep_last=0";
    cli_ok(test, "%s trainer.save_every=1", train);
    cli_ok(test, "%s trainer.save_every=0 trainer.stop_after=2", train);
    cli_ok(test, "resume trainer.stop_after=4");
    const char *out = cli_ok(test, "diff " RUN " logs/raftstereo#1").out;
    expect(strstr(out, "step 2: all") && strstr(out, "step 4: all") && saved_steps(test).count == 6);
}

TEST(a_best_that_is_also_a_checkpoint_is_written_once) {
    cli_ok(test, EVERY_STEP "trainer.steps=1");
    expect(cairn_same_file(test_path(test, RUN "/best.h5"), test_path(test, FIRST)));
    expect(!rename(test_path(test, FIRST), test_path(test, "copy.h5")) && !remove(test_path(test, RUN "/config.yaml")));
    expect_contains(cli_ok(test, "verify copy.h5").out, "ok      copy.h5, step 1");
    cli_ok(test, "eval copy.h5");
}

TEST(the_clock_alone_can_ask_for_saves) {
    const char *train = "train " TINY "trainer.steps=2 trainer.val_every=0 trainer.save_every=0 trainer.keep_last=0";
    cli_ok(test, "%s trainer.save_every_minutes=1e-9", train);
    expect(cli_exists(test, FIRST));
    cli_ok(test, "%s trainer.save_every_minutes=1000", train);
    expect(!cli_exists(test, "logs/raftstereo#1/checkpoints/step-00000001.h5"));
}

TEST(ten_preemptions_leave_two_checkpoints) {
    int64_t step = 0;
    for (int i = 0; i < 10; i++) {
        cli_process process = {0};
        cli_start(test, &process, "train " TINY "dataloader.batch_size=1 trainer.val_every=0 trainer.resume=true");
        cli_await(test, &process, RUN "/metrics.jsonl",
                  cairn_arena_printf(&test->arena, "\"step\":%d,", (int)step + 1));
        int signal = i % 2 ? SIGTERM : SIGUSR1;
        kill(process.pid, signal);
        assert_int_equal(cli_finish(test, &process).status, 128 + signal);
        cairn_steps steps = saved_steps(test);
        expect(steps.count == (i ? 2 : 1) && steps.at[steps.count - 1] > step);
        step = steps.at[steps.count - 1];
    }
}

TEST(a_flipped_bit_fails_verify_and_eval_and_a_resume_goes_round_it) {
    cli_ok(test, EVERY_STEP "trainer.steps=3 trainer.val_every=0 trainer.stop_after=2");
    test_write(test, SECOND ".damaged", "an earlier one");
    flip_a_bit(test, SECOND, 600);
    cli_result result = cli_run(test, "verify logs");
    assert_int_equal(result.status, 1);
    expect_contains(result.out, "ok      " FIRST ", step 1\nFAILED  " SECOND " is damaged");
    cli_refused(test, SECOND " is damaged or was edited", "eval " RUN);
    cli_refused(test, "would overwrite a checkpoint", "predict " FIRST " -o " SECOND);

    result = cli_ok(test, "resume");
    expect_contains(result.err, "resuming after step 1");
    expect_contains(result.err, "it is kept as " SECOND ".damaged2");
    cli_ok(test, "verify " RUN);
    cli_refused(test, "absent.h5 is no file", "verify absent.h5");
    assert_int_equal(cli_run(test, "verify " RUN "/..").status, 0);
    cli_refused(test, "config.yaml is no checkpoint", "verify " RUN "/config.yaml");
}

/* The run has saved step 1, and can save no more. */
static void expect_harmless_failure(cairn_test *test, cli_result result, const char *reason) {
    assert_int_equal(result.status, 1);
    expect_contains(result.err, reason);
    expect_contains(result.err, RUN "/best.h5");
    const char *summary = cli_read(test, RUN "/run.json");
    expect(strstr(summary, "\"failed\"") && isnan(cli_number(summary, "best.step")));
    expect(saved_steps(test).count == 1 && !cli_exists(test, RUN "/.best.h5.draft"));
    cli_ok(test, "verify " FIRST);
}

#define CRAMPED EVERY_STEP "trainer.steps=5 trainer.val_every=2 trainer.keep_last=1 trainer.stop_after=1"

TEST(a_limit_on_file_size_fails_the_run_and_harms_no_file) {
    cli_ok(test, CRAMPED);
    struct rlimit usual;
    expect(!getrlimit(RLIMIT_FSIZE, &usual));
    expect(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){size_of(test, FIRST) / 2, usual.rlim_max}));
    cli_process process = {0};
    cli_start(test, &process, "resume");
    expect(!setrlimit(RLIMIT_FSIZE, &usual));
    expect_harmless_failure(test, cli_finish(test, &process), "File too large");
    cli_ok(test, "resume");
    assert_string_equal(cli_metric_steps(test, RUN), "train:1 train:2 val:2 train:3 train:4 val:4 train:5 val:5 ");
}

static bool set_disk(cairn_test *test, unsigned long flags, size_t bytes) {
    return !mount("tmpfs", test_path(test, "logs"), "tmpfs", flags,
                  cairn_arena_printf(&test->arena, "size=%zu", bytes));
}

TEST(a_full_disk_fails_the_run_and_harms_no_file) {
    expect(!mkdir(test_path(test, "logs"), 0777));
    if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) || !set_disk(test, 0, 1 << 28))
        skip(); /* it takes the right to mount */
    cli_ok(test, CRAMPED);
    expect(set_disk(test, MS_REMOUNT, size_of(test, FIRST) * 3 / 2));
    expect_harmless_failure(test, cli_run(test, "resume"), "No space left on device");
    expect(set_disk(test, MS_REMOUNT, 1 << 28));
    cli_ok(test, "resume");
    expect(!umount(test_path(test, "logs")));
}

TEST(a_live_run_can_be_evaluated_and_verified) {
    cli_process process = {0};
    cli_start(test, &process, EVERY_STEP "trainer.steps=100000 trainer.val_every=0 trainer.keep_last=1");
    cli_await(test, &process, RUN "/train.log", "saved ");
    for (int i = 0; i < 3; i++) {
        cli_result result = cli_ok(test, "eval " RUN " --json");
        expect_contains(result.err, cairn_arena_printf(&test->arena, "step-%08.0f.h5", cli_number(result.out, "step")));
    }
    expect(!strstr(cli_run(test, "verify " RUN).out, "FAILED"));
    kill(process.pid, SIGTERM);
    assert_int_equal(cli_finish(test, &process).status, 128 + SIGTERM);
}

TEST(a_run_outlives_its_config_folder) {
    test_write(test, "conf/optimizer/mine.yaml", "_target_: sgd\nlr: 0.001\n");
    cli_ok(test, EVERY_STEP "-cd conf optimizer=mine trainer.steps=2 trainer.stop_after=1");
    expect(!remove(test_path(test, "conf/optimizer/mine.yaml")));
    expect(!rename(test_path(test, RUN), test_path(test, "moved")));
    cli_ok(test, "resume moved");
    cli_ok(test, "eval moved/best.h5");
}

TEST(a_longer_run_stretches_its_schedule_or_holds_it) {
    const char *train = EVERY_STEP "trainer.val_every=0 scheduler=cosine optimizer.lr=0.001 trainer.steps=2";
    cli_ok(test, "%s", train);
    cli_ok(test, "%s", train);
    expect_contains(cli_ok(test, "resume " RUN " trainer.steps=4").err, "the schedule is stretched over 4 steps");
    expect_near(cli_metric(test, RUN, 4, "lr"), 0.0005 * (1 + cos(0.75 * M_PI)), 1e-6);
    cli_ok(test, "resume logs/raftstereo#1 trainer.steps=4 trainer.hold_after=2");
    expect(cli_metric(test, "logs/raftstereo#1", 4, "lr") == cli_metric(test, RUN, 2, "lr"));
    cli_refused(test, "trainer.hold_after is 3, but the run ends at step 2", "%s trainer.hold_after=3", train);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(saves_in_the_background_hold_the_state_of_their_own_step),
        TEST_CASE(a_best_that_is_also_a_checkpoint_is_written_once),
        TEST_CASE(the_clock_alone_can_ask_for_saves),
        TEST_CASE(ten_preemptions_leave_two_checkpoints),
        TEST_CASE(a_flipped_bit_fails_verify_and_eval_and_a_resume_goes_round_it),
        TEST_CASE(a_limit_on_file_size_fails_the_run_and_harms_no_file),
        TEST_CASE(a_full_disk_fails_the_run_and_harms_no_file),
        TEST_CASE(a_live_run_can_be_evaluated_and_verified),
        TEST_CASE(a_run_outlives_its_config_folder),
        TEST_CASE(a_longer_run_stretches_its_schedule_or_holds_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
