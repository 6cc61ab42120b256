#include "tests/support/cli.h"
#include "tests/support/fixtures.h"

#include "formats/pfm.h"

#include <math.h>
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

static void write_scene(cairn_test *test, const char *left, const char *right, const char *calibration, int baseline) {
    test_write_ramp(test, left, 21, 45, 0);
    test_write_ramp(test, right, 21, 45, 1);
    test_write(
        test, calibration,
        cairn_arena_printf(&test->arena, "cam0=[1e6 0 9; 0 1e6 9; 0 0 1]\ndoffs=1e6\nbaseline=%d000\n", baseline));
}

/* With those numbers, depth is the baseline, whatever the model predicts. */
static void expect_depth(cairn_test *test, const char *name, float metres) {
    cairn_array depth;
    expect_ok(test, cairn_pfm_read(test_path(test, name), &test->arena, &depth, &test->error));
    expect(fabsf(*(float *)depth.data - metres) < 0.01f);
}

TEST(each_pair_can_have_its_own_calibration) {
    write_scene(test, "k/image_2/0_10.png", "k/image_3/0_10.png", "k/calib_cam_to_cam/0.txt", 1);
    write_scene(test, "k/image_2/1_10.png", "k/image_3/1_10.png", "k/calib/1.txt", 2);
    write_scene(test, "e/a/im0.png", "e/a/im1.png", "e/a/calib.txt", 3);
    cli_ok(test, "predict " TINY_MODEL "dataset=mix +dataset.members.kitti2015.root=k +dataset.members.eth3d.root=e "
                 "calib=auto -o out");
    expect_depth(test, "out/depth/kitti2015-0_10.pfm", 1);
    expect_depth(test, "out/depth/kitti2015-1_10.pfm", 2);
    expect_depth(test, "out/depth/eth3d-a.pfm", 3);
    expect(!remove(test_path(test, "k/calib/1.txt")));
    cli_refused(test, "1_10.png has no calibration", "predict " TINY "k/image_2 k/image_3 calib=auto -o out");
    cli_refused(test, "has no image files", "predict " TINY "calib=auto -o out");
}

TEST(no_prediction_lands_among_the_inputs_or_in_a_folder_named_like_a_file) {
    test_write_ramp(test, "rig/left/left_01.png", 21, 45, 0);
    test_write_ramp(test, "rig/right/01-right.png", 21, 45, 1);
    cli_refused(test, "rig/right would get outputs", "predict " TINY "rig/left rig/right right=true -o rig");
    expect(!cli_exists(test, "rig/right/rig_left_left_01.png"));
    cli_refused(test, "must be a folder", "predict " TINY "rig/left rig/right -o disparity.pfm");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(eval_states_how_it_measured_and_keeps_each_result),
        TEST_CASE(a_resume_leaves_the_results_of_a_run_that_never_stopped),
        TEST_CASE(predict_takes_its_options_with_or_without_their_prefix),
        TEST_CASE(bad_ground_truth_does_not_stop_a_prediction),
        TEST_CASE(each_pair_can_have_its_own_calibration),
        TEST_CASE(no_prediction_lands_among_the_inputs_or_in_a_folder_named_like_a_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
