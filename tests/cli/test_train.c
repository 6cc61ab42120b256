#include "tests/support/cli.h"

#include "core/files.h"
#include "tests/support/safetensors.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#define ON_PAIRS TINY_MODEL "dataset=hdf5 dataset.path=pairs.h5 dataloader.batch_size=1 trainer.log_every=1 "

static const char *listing(cairn_test *test, const char *folder) {
    cairn_names names;
    expect_ok(test, cairn_list_folder(&test->arena, test_path(test, folder), &names, &test->error));
    const char *text = "";
    for (int i = 0; i < names.count; i++)
        text = cairn_arena_printf(&test->arena, "%s%s ", text, names.at[i]);
    return text;
}

TEST(a_run_fills_its_logdir_and_says_where) {
    cli_result result = cli_ok(test, "train " TINY "trainer.steps=5 trainer.val_every=2 trainer.save_every=2");
    assert_string_equal(result.out, "");
    expect_contains(result.err, "model:  raftstereo");
    expect_contains(result.err, "synthetic");
    expect_contains(result.err, "eval 'logs/raftstereo#0'");
    expect(!strchr(result.err, '\r'));
    expect(!fnmatch("best.h5 checkpoints config.yaml events.out.tfevents.*.cairn metrics.jsonl overrides.yaml pictures "
                    "run.json train.log val_results.txt ",
                    listing(test, "logs/raftstereo#0"), 0));
    assert_string_equal(listing(test, "logs/raftstereo#0/checkpoints"), "step-00000004.h5 step-00000005.h5 ");
    assert_string_equal(cli_metric_steps(test, "logs/raftstereo#0"),
                        "val:0 train:1 train:2 val:2 train:3 train:4 val:4 train:5 val:5 ");
    expect_contains(listing(test, "logs/raftstereo#0/pictures"), "step-00000005-");
    expect_contains(cli_read(test, "logs/raftstereo#0/overrides.yaml"), "- trainer.steps=5\n");
    expect_contains(cli_read(test, "logs/raftstereo#0/train.log"), "finished 5 steps");
    const char *summary = cli_read(test, "logs/raftstereo#0/run.json");
    expect_contains(summary, "\"finished\"");
    expect(cli_number(summary, "step") == 5 && cli_number(summary, "threads") == 1);

    const char *val = cli_ok(test, "eval logs/raftstereo#0 --json").out;
    expect(cli_number(val, "epe") == cli_number(summary, "best.value"));
    expect_contains(cli_read(test, "logs/raftstereo#0/metrics.jsonl"), val);
}

TEST(the_saved_config_repeats_a_run_whose_length_the_command_line_set) {
    test_write(test, "mine/experiment/long.yaml", "# @package _global_\ntrainer:\n  epochs: 50\n");
    cli_ok(test, "train -cd mine experiment=long " TINY "trainer.steps=2 trainer.val_every=0");
    cli_ok(test, "train -cp logs/raftstereo#0 -cn config");
    assert_string_equal(cli_metric_steps(test, "logs/raftstereo#1"), "train:1 train:2 ");
    expect(cli_same_tensors(test, "logs/raftstereo#0/checkpoints/step-00000002.h5",
                            "logs/raftstereo#1/checkpoints/step-00000002.h5", "/model"));
}

TEST(lengths_and_intervals_can_count_epochs) {
    cli_ok(test, "train " TINY "dataset.train_samples=3 trainer.epochs=3 trainer.interval=epoch trainer.val_every=2 "
                 "trainer.val_first=false trainer.save_every=0");
    assert_string_equal(cli_metric_steps(test, "logs/raftstereo#0"), "train:2 train:4 val:4 train:6 val:6 ");
    assert_string_equal(listing(test, "logs/raftstereo#0/checkpoints"), "step-00000006.h5 ");
}

TEST(the_monitor_and_its_mode_pick_the_best) {
    cli_ok(test, "train " TINY "trainer.steps=2 trainer.val_every=1 trainer.val_first=false trainer.log_every=0 "
                 "trainer.monitor=loss trainer.monitor_mode=max");
    const char *lines = cli_read(test, "logs/raftstereo#0/metrics.jsonl");
    double first = cli_number(lines, "loss"), second = cli_number(strchrnul(lines, '\n'), "loss");
    expect(first != second);
    expect(cli_number(cli_read(test, "logs/raftstereo#0/run.json"), "best.value") == fmax(first, second));
}

TEST(a_batch_without_ground_truth_changes_nothing_and_is_counted) {
    cli_write_pairs(test, "pairs.h5", 2, (bool[]){true, false});
    cli_result result = cli_ok(test, "train " ON_PAIRS "dataloader.shuffle=false trainer.steps=2 trainer.val_every=0 "
                                     "trainer.save_every=1");
    expect_contains(result.err, "step 2  skipped: the batch has no ground truth");
    expect_contains(cli_read(test, "logs/raftstereo#0/metrics.jsonl"), "{\"step\":2,\"split\":\"train\",\"loss\":null");
    expect(cli_number(cli_read(test, "logs/raftstereo#0/run.json"), "skipped_steps") == 1);
    expect(cli_same_tensors(test, "logs/raftstereo#0/checkpoints/step-00000001.h5",
                            "logs/raftstereo#0/checkpoints/step-00000002.h5", "/model"));
}

TEST(a_streak_of_steps_that_are_not_finite_ends_the_run) {
    test_write_safetensors(test, "huge.safetensors",
                           "{'update_block.flow_head.conv2.bias':{'dtype':'F32','shape':[2],'data_offsets':[0,8]}}",
                           (float[]){3e38f, 3e38f}, 2 * sizeof(float));
    cli_result result = cli_run(test, "train " TINY "trainer.loadckpt=huge.safetensors trainer.strict=false "
                                      "trainer.steps=40 trainer.val_every=9 trainer.val_first=false");
    assert_int_equal(result.status, 1);
    expect_contains(result.err, "not finite in 10 steps in a row");
    expect_contains(result.err, "up to step 10, first in ");
    expect_contains(result.err, "that step's samples: ");
    expect_contains(cli_read(test, "logs/raftstereo#0/run.json"), "\"failed\"");
    expect_contains(cli_read(test, "logs/raftstereo#0/train.log"), "error: ");
    expect_contains(cli_metric_steps(test, "logs/raftstereo#0"), "val:9 train:10 ");
    expect(!cli_exists(test, "logs/raftstereo#0/best.h5"));
}

TEST(a_bad_sample_does_not_cost_the_steps_before_it) {
    cli_write_pairs(test, "pairs.h5", -1, (bool[]){false, true});
    cli_result result = cli_run(test, "train " ON_PAIRS "dataloader.shuffle=false trainer.val_every=0");
    assert_int_equal(result.status, 1);
    expect_contains(result.err, "disparity is positive");
    assert_string_equal(listing(test, "logs/raftstereo#0/checkpoints"), "step-00000001.h5 ");
}

TEST(a_save_that_fails_prunes_nothing) {
    cli_ok(test, "train " TINY "trainer.steps=2 trainer.stop_after=1 trainer.val_every=0 trainer.keep_last=1");
    struct rlimit usual;
    expect(!getrlimit(RLIMIT_FSIZE, &usual) && !setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, usual.rlim_max}));
    cli_result result = cli_run(test, "resume");
    expect(!setrlimit(RLIMIT_FSIZE, &usual));
    assert_int_equal(result.status, 1);
    expect_contains(result.err, "step-00000002.h5");
    assert_string_equal(listing(test, "logs/raftstereo#0/checkpoints"), "step-00000001.h5 ");
}

TEST(every_validation_metric_can_be_monitored) {
    cJSON *line = cJSON_Parse(cli_ok(test, "eval " TINY "--json").out);
    const cJSON *metric = cJSON_GetObjectItem(line, "loss");
    expect(metric && metric->next);
    for (; metric; metric = metric->next)
        cli_ok(test, "schedule trainer.monitor=%s", metric->string);
    cJSON_Delete(line);
}

TEST(frozen_modules_have_no_part_in_training) {
    const char *all = cli_ok(test, "plan " TINY "model.base_width=64 --json").out;
    const char *part = cli_ok(test, "plan " TINY "model.base_width=64 trainer.freeze=[cnet,*.bias] --json").out;
    expect(cli_number(part, "parameters") == cli_number(all, "parameters"));
    expect(cli_number(part, "trained_parameters") < cli_number(all, "trained_parameters") / 2);
    expect(cli_number(part, "flops") < cli_number(all, "flops"));
}

TEST(a_terminal_gets_a_live_line_that_fits_it) {
    enum { COLUMNS = 30 };
    int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    expect(terminal >= 0 && !grantpt(terminal) && !unlockpt(terminal));
    expect(!ioctl(terminal, TIOCSWINSZ, &(struct winsize){.ws_col = COLUMNS}));
    cli_process process = {.err = ptsname(terminal)};
    cli_start(test, &process, "train " TINY "trainer.steps=2 trainer.val_every=0");
    assert_int_equal(cli_finish(test, &process).status, 0);
    char screen[8192] = "";
    size_t used = 0;
    for (ssize_t got; (got = read(terminal, screen + used, sizeof screen - 1 - used)) > 0;)
        used += (size_t)got;
    close(terminal);
    const char *line = strstr(screen, "\rstep 2/2  loss ");
    expect(line);
    assert_int_equal(strcspn(line + 1, "\033"), COLUMNS - 1);
    expect_contains(cli_read(test, "logs/raftstereo#0/train.log"), "samples/s");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_run_fills_its_logdir_and_says_where),
        TEST_CASE(the_saved_config_repeats_a_run_whose_length_the_command_line_set),
        TEST_CASE(lengths_and_intervals_can_count_epochs),
        TEST_CASE(the_monitor_and_its_mode_pick_the_best),
        TEST_CASE(a_batch_without_ground_truth_changes_nothing_and_is_counted),
        TEST_CASE(a_streak_of_steps_that_are_not_finite_ends_the_run),
        TEST_CASE(a_bad_sample_does_not_cost_the_steps_before_it),
        TEST_CASE(a_save_that_fails_prunes_nothing),
        TEST_CASE(every_validation_metric_can_be_monitored),
        TEST_CASE(frozen_modules_have_no_part_in_training),
        TEST_CASE(a_terminal_gets_a_live_line_that_fits_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
