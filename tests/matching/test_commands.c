#include "tests/matching/sets.h"
#include "tests/support/cli.h"

#define SMALL                                                                                                          \
    "model=superglue model.GNN_layers=[cross] model.sinkhorn_iterations=3 model.match_threshold=0 trainer.steps=1 "    \
    "dataloader.batch_size=2 trainer.logdir=. "
#define PHOTOS                                                                                                         \
    "dataset=homography dataset.root=photos dataset.crop=[48,64] dataset.max_keypoints=12 dataset.val_samples=1"
#define CAMERAS " 0 0 100 0 64 0 100 48 0 0 1 100 0 64 0 100 48 0 0 1 1 0 0 1 0 1 0 0 0 0 1 0 0 0 0 1\n"

static void write_photos(cairn_test *test) {
    write_photo(test, "photos/1.png", draw_texture(test, 128, 96, 8, 0));
    write_photo(test, "photos/2.png", cairn_grey_create(40, 50, &test->arena));
}

TEST(a_run_on_photos_draws_its_matches_and_predicts_with_its_own_front_end) {
    write_photos(test);
    cli_ok(test, "train " SMALL PHOTOS);
    expect(cli_exists(test, "superglue#0/pictures/step-00000001-val_000000.png"));
    cli_result result = cli_ok(test, "predict superglue#0 photos/1.png photos/1.png predict.resize=[64] -o out");
    expect_contains(result.err, "up to 12 SIFT keypoints");
    expect_contains(cli_read(test, "out/1_1.csv"), "x0,y0,x1,y1,score\n");
    expect(cli_exists(test, "out/1_1.png") && !strstr(result.err, "no match"));
    cli_refused(test, "photos/1.png lacks its partner", "predict superglue#0 photos/1.png -o out");
    cli_refused(test, "photos is a folder", "predict superglue#0 photos photos -o out");
    cli_refused(test, "does not say how to find keypoints",
                "predict superglue#0 dataset=hdf5 photos/1.png photos/1.png -o out");
}

TEST(in_evaluation_an_image_without_keypoints_is_a_failure_and_no_error) {
    write_photos(test);
    cli_ok(test, "train " SMALL PHOTOS " trainer.val_every=0");
    test_write(test, "photos/H_1_2", "1 0 0 0 1 0 0 0 1");
    const char *line =
        cli_ok(test, "eval superglue#0 dataset=hpatches dataset.root=photos dataset.resize=[] --json").out;
    expect(cli_number(line, "auc_ransac") == 0 && cli_number(line, "precision") == 0 &&
           isfinite(cli_number(line, "loss")));
    test_write(test, "pairs.txt", "2.png 1.png" CAMERAS "2.png 2.png" CAMERAS);
    const char *pose = "dataset=pose_pairs dataset.root=photos dataset.path=pairs.txt dataset.resize=[64]";
    line = cli_ok(test, "eval superglue#0 %s --json", pose).out;
    expect(cli_number(line, "auc20") == 0 && cli_number(line, "samples") == 2);
    expect_contains(cli_ok(test, "predict superglue#0 %s -o out", pose).err, "no match was found between 0 and 0");
    expect_contains(cli_ok(test, "data model=superglue %s", pose).out, "2 pairs");
}

TEST(another_dataset_keeps_the_runs_front_end_unless_that_is_overridden) {
    write_photos(test);
    cli_ok(test, "train " SMALL PHOTOS " trainer.val_every=0 dataset.nms_radius=7 dataset.remove_borders=9");
    const char *config = cli_ok(test, "eval superglue#0 dataset.remove_borders=2 dataset=hpatches --cfg job").out;
    expect_contains(config, "nms_radius: 7\n");
    expect_contains(config, "remove_borders: 2\n");
    expect_contains(config, "max_keypoints: 1024\n");
    expect(!strstr(cli_ok(test, "eval superglue#0 dataset=hdf5 --cfg job").out, "nms_radius"));
}

TEST(eval_explains_only_the_scores_that_it_gives) {
    write_photos(test);
    const char *out = cli_ok(test, "eval " SMALL PHOTOS).out;
    expect_contains(out, "\nauc_ransac: ");
    expect(!strstr(out, "auc20") && !strstr(out, "matching_score"));
}

TEST(a_mix_predicts_with_the_front_end_of_its_first_member) {
    write_photos(test);
    cli_ok(test, "train " SMALL
                 "dataset=mix trainer.val_every=0 dataset.crop=[48,64] +dataset.members.homography.root=photos "
                 "+dataset.members.homography.max_keypoints=9 +dataset.members.homography.nms_radius=7");
    expect_contains(cli_ok(test, "predict superglue#0 photos/1.png photos/2.png predict.resize=[] -o out").err,
                    "up to 9 SIFT");
    expect_contains(cli_ok(test, "eval superglue#0 dataset=hpatches --cfg job").out, "nms_radius: 7\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_run_on_photos_draws_its_matches_and_predicts_with_its_own_front_end),
        TEST_CASE(in_evaluation_an_image_without_keypoints_is_a_failure_and_no_error),
        TEST_CASE(another_dataset_keeps_the_runs_front_end_unless_that_is_overridden),
        TEST_CASE(eval_explains_only_the_scores_that_it_gives),
        TEST_CASE(a_mix_predicts_with_the_front_end_of_its_first_member),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
