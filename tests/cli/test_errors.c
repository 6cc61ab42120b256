#include "tests/support/cli.h"

#include "formats/hdf5.h"

TEST(a_bad_command_line_gets_a_suggestion) {
    cli_refused(test, "usage: run COMMAND", "%s", "");
    cli_refused(test, "did you mean `run train`?", "trian");
    cli_refused(test, "did you mean --json?", "plan --jsn");
    cli_refused(test, "without dashes: optimizer.lr=VALUE", "train --optimizer.lr 1");
    cli_refused(test, "got 3, starting with .", "predict . . . -o out");
    cli_refused(test, "-o needs a value", "predict -o");
    cli_refused(test, "add -o FOLDER", "predict");
    cli_refused(test, "--cfg takes job", "train --cfg model");
    cli_refused(test, "logs/gone#3 is no file or folder", "eval logs/gone#3");
    cli_refused(test, "neither a logdir", "eval .");
    cli_refused(test, "junk.h5", "eval %s", test_write(test, "junk.h5", "text"));
    cli_refused(test, "there is no run under logs", "resume");
}

TEST(habits_from_other_tools_are_told_what_to_type) {
    static const char *const cases[][2] = {
        {"test", "`run eval`"},
        {"sweep", "`run train -m"},
        {"train --lr 1", "without dashes, as in optimizer.lr="},
        {"train --info", "`run config --explain KEY`"},
        {"train raftstereo", "did you mean model=raftstereo?"},
        {"data kitti2015", "did you mean dataset=kitti2015?"},
        {"plan my/train.yaml", "-cp DIR -cn NAME"},
        {"train trainer.gpus=2", "dist.nproc=N"},
        {"train optimizer.learning_rate=1", "use optimizer.lr"},
        {"train dataset.crop=[64, 64]", "splits words at a space"},
        {"train -cp my/train.yaml", "-cp DIR -cn NAME"},
        {"train -cn my/train.yaml", "-cp DIR -cn NAME"},
        {"train experiment=my/train.yaml", "-cd DIR experiment=NAME"},
        {"train dataset=my", "dataset=NAME dataset.root=my"},
        {"list sgd", "`run list optimizer sgd`"},
        {"list experiments", "`run list experiment`"},
    };
    test_write(test, "my/train.yaml", "");
    for (int i = 0; i < CAIRN_COUNT(cases); i++)
        cli_refused(test, cases[i][1], "%s", cases[i][0]);
    expect_contains(cli_ok(test, "help eval").out, "usage: run eval");
    expect_contains(cli_ok(test, "list experiment").out, "  raftstereo_kitti\n");
}

TEST(a_path_near_a_run_is_pointed_to_it) {
    test_write(test, "logs/net#3/config.yaml", "");
    test_write(test, "logs/net#3/checkpoints/note.txt", "");
    static const char *const lines[] = {"eval logs",
                                        "eval logs/net",
                                        "resume net#3",
                                        "diff logs/net logs/net#3",
                                        "export logs/net#3/checkpoints",
                                        "eval logs/net#3/config.yaml",
                                        "predict logs . . -o out"};
    for (int i = 0; i < CAIRN_COUNT(lines); i++)
        cli_refused(test, "did you mean 'logs/net#3'?", "%s", lines[i]);
    cli_refused(test, "must come before the inputs", "predict . . logs/net#3 -o out");
    cli_refused(test, "`run resume LOGDIR`", "train logs/net#3");
    cli_refused(test, "note.txt is no checkpoint", "verify logs/net#3/checkpoints/note.txt");
}

TEST(the_reference_describes_a_shared_option_once) {
    const char *page = cli_ok(test, "list --markdown").out, *row = strstr(page, "| `betas` | `[0.9,0.999]` |");
    expect(row && !strstr(row + 1, "| `betas` |"));
    expect_contains(strstr(page, "### optimizer=adam\n"), "`betas=[0.9,0.999]`");
    expect_contains(page, "| `device` | `auto` | auto\\|cpu\\|cuda |");
}

TEST(a_bad_config_is_refused_before_a_logdir_is_made) {
    static const char *const cases[][2] = {
        {"optimizer.lrr=1", "optimizer.lr?"},
        {"lr=1", "did you mean optimizer.lr?"},
        {"trainer.batch_size=4", "did you mean dataloader.batch_size?"},
        {"+optimizer.lrr=1", "optimizer.lr?"},
        {"+optimiser.lr=1", "did you mean optimizer.lr?"},
        {"model=raftstero", "raftstereo?"},
        {"optimizer.lr=fast", "optimizer.lr"},
        {"trainer.steps=0", "trainer.steps"},
        {"trainer.epochs=1000000000", "a run has at most"},
        {"dataset.crop=[4096,4096] dataloader.batch_size=512", "lower dataloader.batch_size or dataset.crop"},
        {"trainer.device=cuda", "no GPU can be used"},
        {"trainer.precision=fp8", "fp32"},
        {"trainer.monitor=epee", "did you mean epe?"},
        {"trainer.logdir_name=a/b", "trainer.logdir_name"},
        {"trainer.loadckpt=gone.h5", "gone.h5"},
        {"trainer.freeze=[update_blok]", "did you mean update_block?"},
        {"trainer.freeze=[*]", "leaves no parameter"},
        {"dataset=middlebury", "dataset.root=PATH"},
        {"dataset=middlebury dataset.root=nowhere", "nowhere"},
    };
    for (int i = 0; i < CAIRN_COUNT(cases); i++)
        cli_refused(test, cases[i][1], "train %s", cases[i][0]);
    expect(!cli_exists(test, "logs"));
}

TEST(a_dataset_that_lacks_fields_is_refused_with_their_names) {
    cairn_hdf5 *file = cairn_hdf5_create(test_path(test, "left.h5"), &test->error);
    cairn_array left = {.dtype = CAIRN_U8, .shape = CAIRN_SHAPE(1, 2, 2, 3), .data = (uint8_t[12]){0}};
    expect_ok(test, file && cairn_hdf5_write(file, "left", &left, &test->error));
    expect_ok(test, cairn_hdf5_publish(file, &test->error));
    cli_refused(test, "no array named right", "train dataset=hdf5 dataset.path=left.h5");
    expect(!cli_exists(test, "logs"));
}

TEST(weights_of_another_shape_load_only_when_asked) {
    cli_ok(test, "train " TINY "trainer.steps=1 trainer.val_every=0 trainer.logdir=.");
    const char *train = "train " TINY "trainer.steps=1 trainer.val_every=0 model.corr_radius=2 "
                        "trainer.loadckpt=raftstereo#0/checkpoints/step-00000001.h5";
    cli_refused(test, "convc1.weight has shape", "%s", train);
    expect(!cli_exists(test, "logs"));
    expect_contains(cli_ok(test, "%s trainer.strict=false", train).err, "convc1.weight has shape");
    cli_refused(test, "has shape", "eval logs/raftstereo#0 model.corr_radius=3");
}

TEST(results_that_cannot_be_written_are_an_error) {
    cli_process process = {.out = "/dev/full"};
    cli_start(test, &process, "schedule");
    cli_result result = cli_finish(test, &process);
    assert_int_equal(result.status, 1);
    expect_contains(result.err, "cannot write to standard output");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_bad_command_line_gets_a_suggestion),
        TEST_CASE(habits_from_other_tools_are_told_what_to_type),
        TEST_CASE(a_path_near_a_run_is_pointed_to_it),
        TEST_CASE(the_reference_describes_a_shared_option_once),
        TEST_CASE(a_bad_config_is_refused_before_a_logdir_is_made),
        TEST_CASE(a_dataset_that_lacks_fields_is_refused_with_their_names),
        TEST_CASE(weights_of_another_shape_load_only_when_asked),
        TEST_CASE(results_that_cannot_be_written_are_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
