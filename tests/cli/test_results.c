#include "tests/support/cli.h"
#include "tests/support/fixtures.h"

#include "core/files.h"

#include <stdio.h>

#define RUN "logs/raftstereo#0"

TEST(eval_states_how_it_measured_and_keeps_each_result) {
    cli_ok(test, "train " TINY "trainer.steps=1 trainer.val_every=0");
    const char *out = cli_ok(test, "eval " RUN " model.valid_iters=2 --worst 1").out;
    static const char *const parts[] = {"step 1  synthetic_stereo, 2 samples",
                                        "mask:",
                                        "over each image",
                                        "32 wide, 32 high",
                                        "valid_iters=2",
                                        "worst:      1. ",
                                        "KITTI's D1"};
    for (int i = 0; i < CAIRN_COUNT(parts); i++)
        expect_contains(out, parts[i]);
    expect_contains(cli_read(test, RUN "/eval-0/synthetic_stereo-samples.csv"),
                    "sample,width,height,epe,bad1,bad2,bad3,d1\n");
    expect(cli_exists(test, RUN "/eval-0/synthetic_stereo-worst-1.png") &&
           !cli_exists(test, RUN "/eval-0/synthetic_stereo-worst-2.png"));
    cli_ok(test, "eval " RUN "/checkpoints/step-00000001.h5 --json");
    expect_contains(cli_read(test, RUN "/eval-1/val_results.txt"), "valid_iters=1");
    assert_string_equal(cli_read(test, RUN "/eval-0/val_results.txt"), out);
    cli_refused(test, "would overwrite that run's val_results.txt", "eval " RUN " -o " RUN);
    cli_refused(test, "--worst takes a number", "eval " RUN " --worst many");
}

TEST(a_resume_leaves_the_results_of_a_run_that_never_stopped) {
    cli_ok(test, "train " TINY "trainer.steps=2 trainer.val_every=1 trainer.save_every=1 trainer.val_first=false");
    const char *whole = cli_read(test, RUN "/val_results.txt");
    expect_contains(whole, "\n\nstep 2  ");
    expect(!remove(test_path(test, RUN "/checkpoints/step-00000002.h5")) && !remove(test_path(test, RUN "/best.h5")));
    cli_ok(test, "resume " RUN);
    assert_string_equal(cli_read(test, RUN "/val_results.txt"), whole);
}

TEST(predict_takes_its_options_with_or_without_their_prefix) {
    test_write_ramp(test, "s/0.png", 21, 45, 0);
    test_write_ramp(test, "s/1.png", 21, 45, 0);
    cli_result result =
        cli_ok(test, "predict " TINY "s/0.png s/1.png focal=9 predict.baseline=1 right=true npy=false -o out");
    expect_contains(result.err, "warning: s_0: the two views are the same image");
    expect(cli_exists(test, "out/s_0.ply") && cli_exists(test, "out/right/s_0.pfm") &&
           !cli_exists(test, "out/s_0.npy"));
    cli_refused(test, "gone.txt", "predict " TINY "s/0.png s/1.png calib=gone.txt -o more");
    cli_refused(test, "choose predict=stereo", "predict predict=flow -o more");
    expect(!cli_exists(test, "more"));
}

TEST(bad_ground_truth_does_not_stop_a_prediction) {
    test_write_ramp(test, "k/training/image_2/0_10.png", 21, 45, 0);
    test_write_ramp(test, "k/training/image_3/0_10.png", 21, 45, 1);
    test_write(test, "k/training/disp_occ_0/0_10.png", "not an image");
    cli_ok(test, "predict " TINY_MODEL "dataset=kitti2015 dataset.root=k -o out");
    expect(cli_exists(test, "out/kitti/0_10.png"));
    cli_write_pairs(test, "negative.h5", -1, (bool[]){true, true});
    cli_ok(test, "predict " TINY_MODEL "dataset=hdf5 dataset.path=negative.h5 -o out.h5");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(eval_states_how_it_measured_and_keeps_each_result),
        TEST_CASE(a_resume_leaves_the_results_of_a_run_that_never_stopped),
        TEST_CASE(predict_takes_its_options_with_or_without_their_prefix),
        TEST_CASE(bad_ground_truth_does_not_stop_a_prediction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
