#include "tests/datasets/on_disk.h"

#include "datasets/numpy_order.h"
#include "formats/npy.h"

#define SCENEFLOW "dataset=sceneflow dataset.root=. "

static void write_sceneflow(cairn_test *test, const char *part, const char *pass, const char *scene) {
    const char *frames = TEXT("%s/frames_%spass/%s", part, pass, scene);
    write_views(test, TEXT("%s/left/0006.png", frames), TEXT("%s/right/0006.png", frames));
    write_pfm(test, TEXT("%s/disparity/%s/left/0006.pfm", part, scene), 600, 7);
}

TEST(sceneflow_trains_on_what_is_there_and_tells_what_is_not) {
    write_sceneflow(test, "FlyingThings3D", "clean", "TRAIN/A/0001");
    write_sceneflow(test, "Monkaa", "final", "rain");
    write_sceneflow(test, "driving", "clean", "15mm/forwards/slow");
    cairn_source *train = open_split(test, CAIRN_SPLIT_TRAIN, SCENEFLOW "dataset.crop=[1,2] dataset.augment=false");
    assert_string_equal(names_of(test, train),
                        "clean_things_train_A_0001_0006 final_monkaa_rain_0006 clean_driving_15mm_forwards_slow_0006 ");
    expect_contains(train->notice, "Monkaa final has 1 of the 8664 published pairs");
    expect_contains(train->notice, "left out: FlyingThings3D TRAIN final, Monkaa clean, Driving final");
    expect_pair(test, train, 0, 7); /* 600 is past max_disparity */

    expect(open_split(test, CAIRN_SPLIT_TRAIN, SCENEFLOW "dataset.passes=clean")->count == 2);
    expect(open_split(test, CAIRN_SPLIT_TRAIN, SCENEFLOW "dataset.subsets=[monkaa,Driving]")->count == 2);
    expect(open_split(test, CAIRN_SPLIT_TRAIN, "dataset=sceneflow dataset.root=Monkaa/")->count == 1);
    expect_error(test, try_open(test, CAIRN_SPLIT_TRAIN, SCENEFLOW "dataset.subsets=[Monkaa] dataset.passes=clean"),
                 "found no pairs of Monkaa clean");
    expect_error(test, try_open(test, CAIRN_SPLIT_TRAIN, SCENEFLOW "dataset.subsets=[Chairs]"), "names Chairs");
}

TEST(sceneflow_refuses_a_subset_whose_folders_are_empty) {
    expect_error(test, try_open(test, CAIRN_SPLIT_TRAIN, "dataset=sceneflow dataset.root=."),
                 "FlyingThings3D/disparity/TRAIN/*/*/left/*.pfm");
    write_sceneflow(test, "FlyingThings3D", "clean", "TRAIN/A/0001");
    test_write(test, "Monkaa/frames_cleanpass/rain/left/0001.webp", "");
    expect_error(test, try_open(test, CAIRN_SPLIT_TRAIN, "dataset=sceneflow dataset.root=."),
                 "found no pairs of Monkaa clean");
    expect_error(test, try_open(test, CAIRN_SPLIT_VAL, "dataset=sceneflow dataset.root=."),
                 "dataset.val_fraction=0.02");
}

/* The expected numbers are NumPy's. */
TEST(sceneflow_validates_on_the_published_choice_of_the_final_test_pairs) {
    const int *order = cairn_numpy_permutation(1000, 4370, &test->arena);
    int sum = 0;
    for (int i = 0; i < 400; i++)
        sum += order[i];
    assert_int_equal(sum, 868495);

    write_sceneflow(test, "FlyingThings3D", "clean", "TEST/A/0");
    assert_string_equal(open_split(test, CAIRN_SPLIT_VAL, "dataset=sceneflow dataset.root=.")->label,
                        "sceneflow_clean");
    for (int scene = 0; scene < 10; scene++)
        write_sceneflow(test, "FlyingThings3D", "final", TEXT("TEST/A/%d", scene));
    cairn_source *val = open_split(test, CAIRN_SPLIT_VAL, SCENEFLOW "dataset.val_pairs=3");
    assert_string_equal(names_of(test, val),
                        "final_things_test_A_2_0006 final_things_test_A_5_0006 final_things_test_A_6_0006 ");
    expect(!strcmp(val->label, "sceneflow_final") && val->protocol.limit == 192);
    expect_pair(test, val, 600, 7);
}

TEST(kitti_2012_has_its_own_folders_and_both_masks) {
    write_views(test, "training/colored_0/000003_10.png", "training/colored_1/000003_10.PNG");
    write_row(test, "training/disp_occ/000003_10.png", 16, PNG_COLOR_TYPE_GRAY, "\x01\0\x05\x40");
    write_row(test, "training/disp_noc/000003_10.png", 16, PNG_COLOR_TYPE_GRAY, "\0\0\x05\x40");
    cairn_source *all = open_split(test, CAIRN_SPLIT_VAL, "dataset=kitti2012 dataset.root=.");
    assert_string_equal(names_of(test, all), "000003_10 ");
    expect_pair(test, all, 1, 5.25f);
    cairn_source *visible =
        open_split(test, CAIRN_SPLIT_VAL, "dataset=kitti2012 dataset.root=training dataset.mask=nonocc");
    expect_pair(test, visible, 0, 5.25f);
    expect_contains(visible->protocol.mask, "non-occluded");
}

static void write_scene(cairn_test *test, const char *images, const char *truth) {
    write_views(test, TEXT("%s/im0.png", images), TEXT("%s/im1.png", images));
    write_pfm(test, TEXT("%s/disp0GT.pfm", truth), 2, 3);
    write_row(test, TEXT("%s/mask0nocc.png", truth), 8, PNG_COLOR_TYPE_GRAY, "\x80\xff");
}

TEST(eth3d_keeps_its_truth_with_the_images_or_apart) {
    write_scene(test, "a/two_view_training/yard", "a/two_view_training_gt/yard");
    write_scene(test, "b/two_view_training/yard", "b/two_view_training/yard");
    write_scene(test, "c/yard", "c/yard");
    for (int root = 'a'; root <= 'c'; root++) {
        expect_pair(test, open_split(test, CAIRN_SPLIT_VAL, TEXT("dataset=eth3d dataset.root=%c", root)), 2, 3);
        expect_pair(test,
                    open_split(test, CAIRN_SPLIT_VAL, TEXT("dataset=eth3d dataset.root=%c dataset.mask=nonocc", root)),
                    0, 3);
    }
}

TEST(middlebury_2014_trains_on_every_right_view_and_holds_out_whole_scenes) {
    write_scene(test, "MiddEval3/trainingH/Piano", "MiddEval3/trainingH/Piano");
    const char *of_2014 = "dataset=middlebury dataset.root=. dataset.version=2014";
    expect_error(test, try_open(test, CAIRN_SPLIT_VAL, of_2014), "dataset.version=MiddEval3");
    const char *const scenes[] = {"Mask-imperfect", "Mask-perfect", "Piano-imperfect", "Piano-perfect"};
    for (int i = 0; i < CAIRN_COUNT(scenes); i++) {
        write_views(test, TEXT("2014/%s/im0.png", scenes[i]), TEXT("2014/%s/im1.png", scenes[i]));
        test_write(test, TEXT("2014/%s/im1E.png", scenes[i]), "");
        write_pfm(test, TEXT("2014/%s/disp0.pfm", scenes[i]), INFINITY, 9);
    }
    expect(open_split(test, CAIRN_SPLIT_TRAIN, of_2014)->count == 8);
    expect_pair(test, open_split(test, CAIRN_SPLIT_VAL, "dataset=middlebury dataset.root=2014"), 0, 9);
    expect(open_split(test, CAIRN_SPLIT_VAL, TEXT("%s dataset.val_fraction=0.1", of_2014))->count == 2);
    expect_error(test, try_open(test, CAIRN_SPLIT_VAL, TEXT("%s dataset.mask=nonocc", of_2014)), "no occlusion masks");

    cairn_source *evaluation =
        open_split(test, CAIRN_SPLIT_VAL, "dataset=middlebury dataset.root=. dataset.mask=nonocc");
    expect_pair(test, evaluation, 0, 3);
    assert_string_equal(evaluation->protocol.mask, "non-occluded pixels, at half size");
}

static void write_sintel(cairn_test *test, const char *frame) {
    write_views(test, TEXT("training/clean_left/%s.png", frame), TEXT("training/clean_right/%s.png", frame));
    write_views(test, TEXT("training/final_left/%s.png", frame), TEXT("training/final_right/%s.png", frame));
    write_row(test, TEXT("training/disparities/%s.png", frame), 8, PNG_COLOR_TYPE_RGB, "\x50\x20\x40\x01\0\0");
    write_row(test, TEXT("training/occlusions/%s.png", frame), 8, PNG_COLOR_TYPE_GRAY, "\0\xff");
}

TEST(sintel_has_a_validation_set_for_each_pass_and_leaves_out_occlusions) {
    write_sintel(test, "cave/frame_0001");
    write_sintel(test, "cave/frame_0002");
    write_sintel(test, "alley/frame_0001");
    write_sintel(test, "alley/frame_0002");
    cairn_source_list sets = open_val_sets(test, "dataset=sintel_stereo dataset.root=. dataset.val_fraction=0.25");
    expect(sets.count == 2 && sets.at[0]->count == 2 && sets.at[1]->count == 2); /* one whole scene */
    assert_string_equal(sets.at[1]->label, "sintel_stereo_final");
    expect_pair(test, sets.at[0], 320.5f + 1.0f / 256, 0);
    cairn_source *thinned =
        open_split(test, CAIRN_SPLIT_VAL, "dataset=sintel_stereo dataset.root=. dataset.mask=all dataset.val_pairs=2");
    assert_string_equal(names_of(test, thinned), "clean_alley_0001 clean_cave_0001 final_alley_0001 final_cave_0001 ");
    expect_pair(test, thinned, 320.5f + 1.0f / 256, 4);
}

TEST(falling_things_turns_depth_into_disparity_with_its_camera_file) {
    write_views(test, "fat/mixed/den/000000.left.jpg", "fat/mixed/den/000000.right.jpg");
    write_row(test, "fat/mixed/den/000000.left.depth.png", 16, PNG_COLOR_TYPE_GRAY, "\x2e\xe0\0\0"); /* 1.2 m */
    cairn_source *source = open_split(test, CAIRN_SPLIT_VAL, "dataset=fallingthings dataset.root=.");
    expect_error(test, try_read(test, source, 0, &(cairn_fields){0}), "den/_camera_settings.json");
    test_write(test, "fat/mixed/den/_camera_settings.json",
               "{\"camera_settings\":[{\"intrinsic_settings\":{\"fx\":800}}]}");
    expect_pair(test, source, 40, 0);
}

TEST(tartanair_has_two_layouts_and_may_be_entered_at_any_depth) {
    expect_error(test, try_open(test, CAIRN_SPLIT_VAL, "dataset=tartanair dataset.root=."), "image_left/*_left.png");
    write_views(test, "v1/town/Easy/P0/image_left/0_left.png", "v1/town/Easy/P0/image_right/0_right.png");
    const char *path = test_write(test, "v1/town/Easy/P0/depth_left/0_left_depth.npy", "");
    expect_ok(test,
              cairn_npy_write(path, &(cairn_array){"", CAIRN_F32, CAIRN_SHAPE(1, 2), (float[]){4, 0}}, &test->error));
    const char *v2 = "v2/town/Data_easy/P0";
    write_views(test, TEXT("%s/image_lcam_front/0_lcam_front.png", v2),
                TEXT("%s/image_rcam_front/0_rcam_front.png", v2));
    write_row(test, TEXT("%s/depth_lcam_front/0_lcam_front_depth.png", v2), 8, PNG_COLOR_TYPE_RGBA,
              "\x20\0\0\x40\x80\0\0\x3f"); /* 2.5 and 1 */
    expect_pair(test, open_split(test, CAIRN_SPLIT_VAL, "dataset=tartanair dataset.root=v1"), 20, 0);
    expect_pair(test, open_split(test, CAIRN_SPLIT_VAL, TEXT("dataset=tartanair dataset.root=%s", v2)), 32, 80);
    expect(open_split(test, CAIRN_SPLIT_VAL, "dataset=tartanair dataset.root=.")->count == 2);
}

TEST(unpaired_files_are_skipped_only_on_request_and_then_counted) {
    write_scene(test, "a", "a");
    write_scene(test, "b", "b");
    test_write(test, "c/IM1.PNG", "");
    unlink(test_path(test, "a/disp0GT.pfm"));
    expect_error(test, try_open(test, CAIRN_SPLIT_TRAIN, "dataset=eth3d dataset.root=."),
                 "./a/im0.png is unpaired: there is no ./a/disp0GT.pfm\n  2 pairs");
    cairn_source *source = open_split(test, CAIRN_SPLIT_VAL, "dataset=eth3d dataset.root=. dataset.skip_unpaired=true");
    assert_string_equal(names_of(test, source), "b ");
    expect_contains(source->notice, "left out 2 pairs");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(sceneflow_trains_on_what_is_there_and_tells_what_is_not),
        TEST_CASE(sceneflow_refuses_a_subset_whose_folders_are_empty),
        TEST_CASE(sceneflow_validates_on_the_published_choice_of_the_final_test_pairs),
        TEST_CASE(kitti_2012_has_its_own_folders_and_both_masks),
        TEST_CASE(eth3d_keeps_its_truth_with_the_images_or_apart),
        TEST_CASE(middlebury_2014_trains_on_every_right_view_and_holds_out_whole_scenes),
        TEST_CASE(sintel_has_a_validation_set_for_each_pass_and_leaves_out_occlusions),
        TEST_CASE(falling_things_turns_depth_into_disparity_with_its_camera_file),
        TEST_CASE(tartanair_has_two_layouts_and_may_be_entered_at_any_depth),
        TEST_CASE(unpaired_files_are_skipped_only_on_request_and_then_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
