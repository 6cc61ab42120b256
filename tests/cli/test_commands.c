#include "tests/support/cli.h"

#include "formats/hdf5.h"
#include "formats/image.h"

#include <stdio.h>

static int count_lines(const char *text) {
    int count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

TEST(every_command_describes_itself) {
    static const char *const names[] = {"train", "resume",   "eval", "predict", "config",
                                        "list",  "schedule", "plan", "bench"};
    const char *overview = cli_ok(test, "--help").out;
    for (int i = 0; i < CAIRN_COUNT(names); i++) {
        expect_contains(overview, cairn_arena_printf(&test->arena, "\n  %s ", names[i]));
        expect_contains(cli_ok(test, "%s --help", names[i]).out,
                        cairn_arena_printf(&test->arena, "usage: run %s ", names[i]));
    }
    assert_string_equal(cli_ok(test, "--version").out, CAIRN_HAS_CUDA ? "cairn " CAIRN_VERSION
                                                                        "\nback ends: cpu, cuda\n"
                                                                      : "cairn " CAIRN_VERSION "\nback ends: cpu\n");
}

TEST(cfg_job_prints_the_config_and_does_nothing_else) {
    const char *override = "trainer.logdir_name=${model._target_}";
    expect_contains(cli_ok(test, "train %s --cfg job", override).out, "logdir_name: ${model._target_}");
    expect_contains(cli_ok(test, "train --cfg=job %s --resolve", override).out, "logdir_name: raftstereo");
    expect(!cli_exists(test, "logs"));
}

TEST(a_schedule_needs_the_data_only_to_count_epochs) {
    assert_string_equal(cli_ok(test, "schedule dataset=middlebury scheduler=warmup scheduler.warmup_steps=2 "
                                     "optimizer.lr=0.5 trainer.steps=3")
                            .out,
                        "1\t0.25\n2\t0.5\n3\t0.5\n");
    cli_refused(test, "dataset.root", "schedule dataset=middlebury trainer.epochs=2");
    const char *epochs = "schedule dataloader.batch_size=2 dataset.train_samples=5 trainer.epochs=2";
    assert_int_equal(count_lines(cli_ok(test, "%s", epochs).out), 6);
    assert_int_equal(count_lines(cli_ok(test, "%s dataloader.epoch_size=8", epochs).out), 8);
    assert_int_equal(count_lines(cli_ok(test, "%s trainer.steps=11", epochs).out), 11);
}

TEST(a_plan_counts_the_published_parameters_and_follows_the_config) {
    const char *adamw = cli_ok(test, "plan --json").out, *sgd = cli_ok(test, "plan optimizer=sgd --json").out;
    expect_near(cli_number(adamw, "parameters"), 11.1e6, 0.05e6);
    expect(cli_number(adamw, "peak_bytes") - cli_number(sgd, "peak_bytes") ==
           2 * sizeof(float) * cli_number(adamw, "trained_parameters")); /* two slots */
    const char *table = cli_ok(test, "plan " TINY).out;
    expect_contains(table, "update_block");
    expect_contains(table, "peak_bytes");
}

TEST(bench_times_five_steps_unless_the_command_line_says_otherwise) {
    const char *result = cli_ok(test, "bench " TINY "--json").out;
    expect(cli_number(result, "steps") == 5);
    expect(cli_number(result, "step_min_s") > 0 && cli_number(result, "step_min_s") <= cli_number(result, "step_s"));
    expect(cli_number(result, "first_step_s") > 0 && cli_number(result, "peak_bytes") > 1e6);
    const char *table = cli_ok(test, "bench " TINY "trainer.steps=2 --predict --profile").out;
    expect_contains(table, "median of 2");
    expect_contains(table, "conv");
    expect(!cli_exists(test, "logs"));
}

TEST(the_peak_of_bench_leaves_out_the_process_that_started_it) {
    const char *bench = "bench " TINY "trainer.steps=1 --predict --json";
    size_t twice = 2 * (size_t)cli_number(cli_ok(test, "%s", bench).out, "peak_bytes");
    char *ballast = cairn_arena_buffer(&test->arena, twice, &test->error);
    expect_ok(test, ballast);
    memset(ballast, 1, twice);
    expect(cli_number(cli_ok(test, "%s", bench).out, "peak_bytes") < (double)twice);
}

static void write_image(cairn_test *test, const char *name) {
    enum { HEIGHT = 21, WIDTH = 45 };
    uint8_t pixels[HEIGHT * WIDTH * 3];
    for (int i = 0; i < CAIRN_COUNT(pixels); i++)
        pixels[i] = (uint8_t)(i * i);
    cairn_array image = {.dtype = CAIRN_U8, .shape = CAIRN_SHAPE(HEIGHT, WIDTH, 3), .data = pixels};
    expect_ok(test, cairn_png_write(test_write(test, name, ""), &image, &test->error));
}

static const char *shape_in(cairn_test *test, const char *name) {
    cairn_hdf5 *file = cairn_hdf5_open(test_path(test, name), &test->error);
    cairn_hdf5_info info;
    expect_ok(test, file && cairn_hdf5_describe(file, "disparity", &info, &test->error));
    cairn_hdf5_close(file);
    return cairn_arena_printf(&test->arena, "%s", cairn_shape_text(info.shape).text);
}

TEST(predict_takes_the_dataset_a_pair_or_two_folders) {
    cli_write_pairs(test, "pairs.h5", 2, (bool[]){true, true});
    const char *config = TINY_MODEL "dataset=hdf5 dataset.path=pairs.h5";
    cli_ok(test, "train %s dataloader.batch_size=1 trainer.steps=1 trainer.val_first=false", config);
    cli_ok(test, "predict logs/raftstereo#0 -o by/run.h5");
    cli_ok(test, "predict %s trainer.loadckpt=logs/raftstereo#0/best.h5 -o by/key.h5", config);
    expect_contains(cli_ok(test, "predict %s -o untrained.h5", config).err, "UNTRAINED");
    assert_string_equal(shape_in(test, "by/run.h5"), "2x32x32");
    expect(cli_same_tensors(test, "by/run.h5", "by/key.h5", "/"));
    expect(!cli_same_tensors(test, "by/run.h5", "untrained.h5", "/"));
    cli_refused(test, "would overwrite the data", "predict logs/raftstereo#0 -o ./pairs.h5");
    cli_refused(test, "would overwrite the weights", "predict logs/raftstereo#0 -o logs/raftstereo#0/best.h5");
    cli_refused(test, "give one of them", "predict logs/raftstereo#0 trainer.loadckpt=by/run.h5 -o out");

    expect(!remove(test_path(test, "pairs.h5")));
    write_image(test, "view=left/a.png");
    write_image(test, "view=right/a.png");
    cli_ok(test, "predict logs/raftstereo#0/best.h5 view=left/a.png view=right/a.png -o pair.h5");
    assert_string_equal(shape_in(test, "pair.h5"), "1x21x45");
    cli_ok(test, "predict logs/raftstereo#0 view=left view=right model.valid_iters=2 -o out");
    cairn_names files;
    expect_ok(test, cairn_list_folder(&test->arena, test_path(test, "out/kitti"), &files, &test->error));
    expect(files.count == 1 && cairn_has_suffix(files.at[0], "_view=left_a.png"));
    cli_refused(test, "gone.png", "predict logs/raftstereo#0 view=left/a.png gone.png -o out");
}

TEST(a_bad_first_input_leaves_no_output) {
    write_image(test, "a.png");
    test_write(test, "b.png", "not an image");
    assert_int_equal(cli_run(test, "predict " TINY "a.png b.png -o out").status, 1);
    assert_int_equal(cli_run(test, "predict " TINY "a.png b.png -o out/all.h5").status, 1);
    expect(!cli_exists(test, "out"));
}

TEST(predict_overwrites_no_input_and_no_checkpoint) {
    write_image(test, "image_2/0_10.png");
    write_image(test, "image_3/0_10.png");
    cli_refused(test, "could overwrite the input", "predict dataset=kitti2015 dataset.root=. -o image_3");
    write_image(test, "v/a.png");
    write_image(test, "v/v_a.png");
    cli_refused(test, "could overwrite the input v/v_a.png", "predict v/a.png v/v_a.png -o v/");
    cli_ok(test, "predict " TINY "v/v_a.png v/a.png -o v");
    cli_ok(test, "train " TINY "trainer.steps=2 trainer.save_every=1 trainer.val_every=0");
    cli_refused(test, "would overwrite a checkpoint",
                "predict logs/raftstereo#0 -o logs/raftstereo#0/checkpoints/step-00000001.h5");
}

TEST(settings_of_hydra_itself_get_a_warning) {
    const char *err = cli_ok(test, "schedule hydra.job.chdir=true hydra/job_logging=none").err;
    expect_contains(err, "warning: argument hydra.job.chdir=true: Cairn does not act on hydra.job.chdir\n");
    expect_contains(err, "Cairn does not act on hydra/job_logging=none");
    assert_string_equal(cli_ok(test, "schedule hydra.searchpath=[]").err, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(every_command_describes_itself),
        TEST_CASE(cfg_job_prints_the_config_and_does_nothing_else),
        TEST_CASE(a_schedule_needs_the_data_only_to_count_epochs),
        TEST_CASE(a_plan_counts_the_published_parameters_and_follows_the_config),
        TEST_CASE(bench_times_five_steps_unless_the_command_line_says_otherwise),
        TEST_CASE(the_peak_of_bench_leaves_out_the_process_that_started_it),
        TEST_CASE(predict_takes_the_dataset_a_pair_or_two_folders),
        TEST_CASE(a_bad_first_input_leaves_no_output),
        TEST_CASE(predict_overwrites_no_input_and_no_checkpoint),
        TEST_CASE(settings_of_hydra_itself_get_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
