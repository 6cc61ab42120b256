#include "tests/datasets/on_disk.h"

#define MEMBER " +dataset.members."
#define MIX                                                                                                            \
    "dataset=mix" MEMBER "own={_target_:stereo_folder,root:.,repeat:3,augment:false}" MEMBER                           \
    "synthetic_stereo={train_samples:2,val_samples:1,min_disparity:0,max_disparity:1}"

static void write_own(cairn_test *test) {
    write_views(test, "left/a.png", "right/a.png");
    write_pfm(test, "disparity/a.pfm", 3, 4);
}

TEST(members_come_as_often_as_their_repeats_with_their_own_options_and_one_crop) {
    write_own(test);
    expect_error(test, try_open(test, CAIRN_SPLIT_TRAIN, MIX), "set dataset.crop");
    cairn_source *train = open_split(test, CAIRN_SPLIT_TRAIN, MIX " dataset.crop=[1,2]");
    assert_string_equal(names_of(test, train),
                        "own-a own-a own-a synthetic_stereo-train_000000 synthetic_stereo-train_000001 ");
    expect_contains(train->notice, "60.0%  own, 1 x 3");
    expect_pair(test, train, 3, 4);
    expect(read_pair(test, train, 2).disparity[1] == 4 && read_pair(test, train, 4).width == 2);
}

TEST(each_member_is_a_validation_set_unless_it_is_told_otherwise) {
    write_own(test);
    cairn_source_list sets = open_val_sets(test, MIX " dataset.crop=[1,2]");
    expect(sets.count == 2 && !strcmp(sets.at[0]->label, "own") && sets.at[0]->count == 1);
    expect(read_pair(test, sets.at[1], 0).width == 96);

    const char *apart = MIX MEMBER "own.validate=false" MEMBER "synthetic_stereo.repeat=0";
    sets = open_val_sets(test, apart);
    expect(sets.count == 1 && !strcmp(sets.at[0]->label, "synthetic_stereo"));
    cairn_source *train = open_split(test, CAIRN_SPLIT_TRAIN, apart);
    expect(train->count == 3 && !strstr(train->notice, "validates on"));
}

TEST(a_mix_from_a_file_is_planned_without_its_data_and_saved_with_whole_paths) {
    cairn_experiment experiment;
    cairn_fields batch;
    const char *overrides = "dataset=mix +dataset@dataset.members.a=kitti2015 +dataset@dataset.members.b=eth3d "
                            "dataset.members.a.root=here dataset.crop=[8,16]";
    expect_ok(test, try_bind(test, overrides, &experiment) &&
                        cairn_experiment_batch_shapes(&experiment, &batch, &test->error));
    expect(batch.at[0].shape.dim[1] == 8 && batch.at[0].shape.dim[2] == 16);
    expect(*cairn_config_get(experiment.root, "dataset.members.a.root")->text == '/');
    expect_error(test, try_open(test, CAIRN_SPLIT_TRAIN, overrides), "dataset.members.b.root=PATH");
}

TEST(the_paths_of_members_start_at_the_root_of_the_mix) {
    write_views(test, "all/mine/left/a.png", "all/mine/right/a.png");
    write_pfm(test, "all/mine/disparity/a.pfm", 3, 4);
    const char *overrides = "dataset=mix dataset.root=all" MEMBER "stereo_folder.root=mine";
    expect_pair(test, open_split(test, CAIRN_SPLIT_VAL, overrides), 3, 4);
    cairn_experiment experiment;
    expect_ok(test, try_bind(test, overrides, &experiment));
    expect(*cairn_config_get(experiment.root, "dataset.root")->text == '/');
    assert_string_equal(cairn_config_get(experiment.root, "dataset.members.stereo_folder.root")->text, "mine");
}

TEST(a_bad_mix_is_refused_with_the_key_of_its_member) {
    static const char *const cases[][2] = {
        {"", "has no members"},
        {MEMBER "kitti2015.root=nowhere", "set dataset.members.kitti2015.root"},
        {MEMBER "street.root=.", "+dataset.members.street._target_=NAME"},
        {MEMBER "eth3d={root:.,repaet:2}", "did you mean dataset.members.eth3d.repeat?"},
        {MEMBER "eth3d={root:.,repeat:-1}", "dataset.members.eth3d.repeat cannot be -1"},
        {MEMBER "eth3d={root:.,repeat:0}", "no member of the mix is trained on"},
        {MEMBER "eth3d={root:.,spatial_scale:[1,0]}", "in dataset.members.eth3d: "},
        {MEMBER "eth3d=data", "must be a map of options"},
        {MEMBER "a-b._target_=eth3d", "only letters, digits and _"},
        {MEMBER "mix.crop=[]", "is a mix itself"},
        {MEMBER "sintel.root=.", "sintel is a dataset for flow"},
        {MEMBER "synthetic_stereo.repeat=1 dataset.crop=[8,8]", "below the width"},
        {" dataset.crop=[8]", "[HEIGHT,WIDTH]"},
    };
    for (int i = 0; i < CAIRN_COUNT(cases); i++)
        expect_error(test, try_open(test, CAIRN_SPLIT_TRAIN, TEXT("dataset=mix%s", cases[i][0])), cases[i][1]);
    expect_error(test, try_open(test, CAIRN_SPLIT_TRAIN, "dataset=[eth3d,kitti2015]"), "choose dataset=mix");
}

TEST(the_weights_of_a_member_are_saved_with_a_whole_path) {
    cairn_experiment experiment;
    expect_ok(test, try_bind(test,
                             "model=superglue dataset=mix dataset.root=all" MEMBER
                             "homography={root:photos,features:superpoint,weights:w.pth}",
                             &experiment));
    expect(*cairn_config_get(experiment.root, "dataset.members.homography.weights")->text == '/');
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(members_come_as_often_as_their_repeats_with_their_own_options_and_one_crop),
        TEST_CASE(each_member_is_a_validation_set_unless_it_is_told_otherwise),
        TEST_CASE(a_mix_from_a_file_is_planned_without_its_data_and_saved_with_whole_paths),
        TEST_CASE(the_paths_of_members_start_at_the_root_of_the_mix),
        TEST_CASE(a_bad_mix_is_refused_with_the_key_of_its_member),
        TEST_CASE(the_weights_of_a_member_are_saved_with_a_whole_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
