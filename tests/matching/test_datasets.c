#include "tests/matching/sets.h"

#include "datasets/matching/geometry_files.h"

#define SMALL "crop: [48, 64], max_keypoints: 24, corner_shift: 0.1"
#define PHOTOS "root: @/photos, " SMALL

static int nearest_descriptor(const cairn_matching *pair, int64_t index) {
    int64_t dim = pair->descriptor_dim, best = 0;
    const float *own = pair->side[0].descriptors + index * dim, *others = pair->side[1].descriptors;
    for (int64_t j = 1; j < pair->side[1].count; j++)
        if (test_distance(others + j * dim, own, dim) < test_distance(others + best * dim, own, dim))
            best = j;
    return (int)best;
}

/* The truth comes from the geometry alone, so descriptors that agree with it show that both are right. */
static void expect_truth_fits_descriptors(const cairn_fields *sample) {
    cairn_matching pair = cairn_matching_view(sample, NULL);
    int matches = 0, agreeing = 0;
    for (int i = 0; i < pair.side[0].count; i++) {
        matches += pair.side[0].matches[i] >= 0;
        agreeing += pair.side[0].matches[i] == nearest_descriptor(&pair, i);
    }
    expect_that(matches >= 5 && 2 * agreeing > matches, "%d of %d true matches are nearest", agreeing, matches);
}

TEST(a_training_pair_has_the_tasks_fields_and_depends_on_its_draw_alone) {
    cairn_source *source = open_set(test, "synthetic_matching", SMALL, CAIRN_SPLIT_TRAIN);
    cairn_fields sample = read_sample(test, source, 3, 1), again = read_sample(test, source, 3, 1);
    cairn_fields other = read_sample(test, source, 3, 2), shapes = cairn_matching_shapes(24, 128);
    expect(cairn_fields_alike(&sample, &shapes) && same_samples(&sample, &again) && !same_samples(&sample, &other));
    expect_ok(test, cairn_task_matching.complete(&again, &test->arena, &test->error));
    expect(same_samples(&sample, &again));
    expect_truth_fits_descriptors(&sample);
}

TEST(a_validation_pair_is_always_the_same_and_brings_its_images_and_homography) {
    cairn_source *source = open_set(test, "synthetic_matching", SMALL, CAIRN_SPLIT_VAL);
    cairn_fields sample = read_sample(test, source, 1, 1), again = read_sample(test, source, 1, 2);
    cairn_matching pair = cairn_matching_view(&sample, NULL);
    expect(same_samples(&sample, &again) && pair.homography && pair.side[1].image);
    expect(pair.side[1].width == 64 && pair.side[1].height == 48);
}

TEST(photos_of_any_size_in_any_subfolder_make_pairs) {
    write_photo(test, "photos/a/b/LARGE.PNG", draw_texture(test, 900, 1300, 56, 0));
    write_photo(test, "photos/tiny.png", draw_texture(test, 16, 12, 1, 1));
    test_write(test, "photos/.cache/broken.png", "hidden");
    test_write(test, "photos/notes.txt", "no photo");
    cairn_source *source = open_set(test, "homography", PHOTOS, CAIRN_SPLIT_TRAIN);
    expect_ok(test, source);
    assert_int_equal(source->count, 2);
    for (int i = 0; i < 2; i++) {
        cairn_fields sample = read_sample(test, source, i, 0);
        expect_truth_fits_descriptors(&sample);
    }
}

TEST(a_photo_without_keypoints_gives_way_to_another) {
    write_photo(test, "photos/black.png", cairn_grey_create(64, 48, &test->arena));
    write_photo(test, "photos/dot.png", cairn_grey_create(1, 1, &test->arena));
    cairn_source *source = open_set(test, "homography", PHOTOS, CAIRN_SPLIT_TRAIN);
    expect_ok(test, source);
    expect_error(test, source->read(source, 0, (cairn_random){0}, &test->arena, &(cairn_fields){0}, &test->error),
                 "/photos gave a pair with 2 keypoints in each image");
    write_photo(test, "photos/good.png", draw_texture(test, 64, 48, 4, 0));
    source = open_set(test, "homography", PHOTOS, CAIRN_SPLIT_TRAIN);
    for (int i = 0; i < 3; i++) {
        cairn_fields sample = read_sample(test, source, i, (uint64_t)i);
        expect(cairn_matching_view(&sample, NULL).side[1].count >= 2);
    }
}

TEST(held_out_photos_are_not_trained_on) {
    for (int i = 0; i < 2; i++)
        write_photo(test, i ? "photos/a.png" : "photos/b.png", draw_texture(test, 64, 48, 4, (uint64_t)i));
    const char *options = PHOTOS ", val_fraction: 0.1, val_samples: 2";
    cairn_source *train = open_set(test, "homography", options, CAIRN_SPLIT_TRAIN);
    cairn_source *val = open_set(test, "homography", options, CAIRN_SPLIT_VAL);
    cairn_fields samples[] = {read_sample(test, train, 0, 0), read_sample(test, val, 0, 0),
                              read_sample(test, val, 1, 0)};
    float first_scores[3];
    for (int i = 0; i < 3; i++)
        first_scores[i] = cairn_matching_view(&samples[i], NULL).side[0].scores[0];
    expect(train->count == 1 && val->count == 2 && first_scores[0] != first_scores[1] &&
           first_scores[1] == first_scores[2]);
    expect(!same_samples(&samples[1], &samples[2]));
}

TEST(a_folder_without_usable_photos_is_named) {
    expect_error(test, open_set(test, "homography", PHOTOS, CAIRN_SPLIT_TRAIN), "there is no folder");
    test_write(test, "photos/notes.txt", "no photo");
    expect_error(test, open_set(test, "homography", PHOTOS, CAIRN_SPLIT_TRAIN), "photos holds no .png");
    test_write(test, "photos/cut.jpg", "no photo");
    expect_error(test, open_set(test, "homography", PHOTOS ", val_fraction: 0.5", CAIRN_SPLIT_VAL), "has one photo");
    cairn_source *source = open_set(test, "homography", PHOTOS, CAIRN_SPLIT_TRAIN);
    expect_ok(test, source);
    expect_error(test, source->read(source, 0, (cairn_random){0}, &test->arena, &(cairn_fields){0}, &test->error),
                 "cut.jpg");
}

/* The second shows the first's lower right part, half as large again. */
static void write_two_views(cairn_test *test, const char *first, const char *second) {
    cairn_grey whole = draw_texture(test, 160, 120, 8, 0), part = cairn_grey_create(210, 165, &test->arena);
    cairn_grey_warp(&whole, cairn_mat3_inverse((cairn_mat3){{{1.5, 0, -30}, {0, 1.5, -15}, {0, 0, 1}}}), &part);
    write_photo(test, first, whole);
    write_photo(test, second, part);
}

TEST(sequences_are_read_in_both_layouts_and_their_homographies_follow_the_resize) {
    write_two_views(test, "sets/v_wall/1.png", "sets/v_wall/2.png");
    write_two_views(test, "sets/graf/img1.png", "sets/graf/IMG3.PNG");
    test_write(test, "sets/v_wall/H_1_2.txt", "1.5,0,-30\n0, 1.5, -15\n0,0,1\n");
    test_write(test, "sets/graf/H1to3p.txt", "");
    test_write(test, "sets/v_wall/H_1_2.bak", "");
    test_write(test, "sets/graf/H1to3p", "\xEF\xBB\xBF  1.5e0\t0 -30 \r\n\r\n0 1.5 -15\r\n0 0 1 # last");
    cairn_source *source = open_set(test, "hpatches", "root: @/sets, resize: [80]", CAIRN_SPLIT_VAL);
    cairn_fields oxford = read_sample(test, source, 0, 0), patches = read_sample(test, source, 1, 0);
    expect(source->count == 2 && same_samples(&oxford, &patches));
    assert_string_equal(source->name(source, 1, &test->arena), "v_wall_1_2");
    cairn_matching pair = cairn_matching_view(&oxford, NULL);
    expect(pair.side[0].height == 60 && pair.side[1].height == 63 && pair.side[0].capacity == 128);
    expect_truth_fits_descriptors(&oxford);

    expect_ok(test, open_set(test, "hpatches", "root: @/sets/graf", CAIRN_SPLIT_VAL));
    test_write(test, "sets/graf/H1to4p", "1 0 0 0 1 0 0 0 1");
    expect_error(test, open_set(test, "hpatches", "root: @/sets", CAIRN_SPLIT_VAL),
                 "H1to4p is unpaired: there is no img4");
    test_write(test, "sets/graf/img1.ppm", "");
    expect_error(test, open_set(test, "hpatches", "root: @/sets", CAIRN_SPLIT_VAL), "remove one of them");
    expect_error(test, open_set(test, "hpatches", "root: @", CAIRN_SPLIT_VAL), "found no homography");
}

/* The cameras of write_two_views, if that is a wall at depth 1. */
#define CAMERAS " 100 0 80 0 100 60 0 0 1  150 0 105 0 150 82.5 0 0 1 "
#define MOTION "1 0 0 -0.1  0 1 0 -0.05  0 0 1 0  0 0 0 1\n"

TEST(intrinsics_and_pose_follow_the_resize_and_the_turns) {
    write_two_views(test, "a.png", "b.png");
    test_write(test, "pairs.txt",
               "a.png b.png 0 0" CAMERAS MOTION "a.png b.png 1 2" CAMERAS MOTION "a.png b.png 3 1" CAMERAS MOTION);
    const char *options = "root: @, path: @/pairs.txt, resize: [72, 80], max_keypoints: 40";
    cairn_source *source = open_set(test, "pose_pairs", options, CAIRN_SPLIT_VAL);
    for (int index = 0; index < 3; index++) {
        cairn_fields sample = read_sample(test, source, index, 0);
        cairn_matching pair = cairn_matching_view(&sample, NULL);
        assert_int_equal(pair.side[0].width, index ? 72 : 80);
        cairn_pose pose = cairn_pose_load(pair.pose);
        cairn_mat3 motion = pose.rotation; /* of the wall's points */
        motion.at[0][2] += pose.translation.x;
        motion.at[1][2] += pose.translation.y;
        float homography[9];
        cairn_mat3_store(cairn_mat3_product(cairn_mat3_product(cairn_mat3_load(pair.intrinsics + 9, 3), motion),
                                            cairn_mat3_inverse(cairn_mat3_load(pair.intrinsics, 3))),
                         homography, 3);
        expect(pair.side[0].matches[0] == CAIRN_UNJUDGED && pair.intrinsics[0] > 0 && pair.intrinsics[1] == 0);
        pair.homography = homography;
        cairn_matching_find_truth(&pair);
        expect_truth_fits_descriptors(&sample);
    }
    cairn_fields turned = read_sample(test, open_set(test, "pose_pairs", options, CAIRN_SPLIT_PREDICT), 1, 0);
    cairn_point corner =
        cairn_mat3_map(cairn_mat3_load(cairn_matching_view(&turned, NULL).to_files, 3), (cairn_point){0, 0});
    expect(corner.x == 158.5 && corner.y < 1); /* counter-clockwise, the top right corner becomes the top left */
    expect_error(test, open_set(test, "pose_pairs", options, CAIRN_SPLIT_TRAIN), "no true matches to train on");
}

TEST(a_faulty_list_or_homography_names_its_line) {
    static const char *const lists[][2] = {
        {"# none\n", "pairs.txt lists no pairs"},
        {"\na.png b.png\n", "pairs.txt:2: a pair has 38 words, but this line has 2"},
        {"a.png b.png 0 4" CAMERAS MOTION, "pairs.txt:1: word 4 is 4, but must be 0 to 3"},
        {"a.png b.png 0,0 0" CAMERAS MOTION, "word 3 is '0,0', but must be a number"},
        {"a b 0 0 100 0 0 0 100 0 80 60 1 1 0 0 0 1 0 0 0 1 " MOTION, "words 5 to 13 are no intrinsics"},
        {"a b 0 0" CAMERAS "1 0 0 0 0 1 0 0 0 0 1 0 0.1 0 0 1", "no rigid transform"},
        {"a b 0 0" CAMERAS "2 0 0 1 0 2 0 0 0 0 2 0 0 0 0 1", "no rigid transform"},
        {"a b 0 0" CAMERAS "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1", "the cameras are at one place"},
        {"a.png b.png 0 0" CAMERAS MOTION, "names a.png, but there is no file"},
    };
    for (int i = 0; i < CAIRN_COUNT(lists); i++) {
        test_write(test, "pairs.txt", lists[i][0]);
        expect_error(test, open_set(test, "pose_pairs", "root: @, path: @/pairs.txt", CAIRN_SPLIT_VAL), lists[i][1]);
    }
    static const char *const matrices[][2] = {{"1 0 0\n0 1 0\n", "H holds 6 numbers"},
                                              {"1 0 0\n0 1 0\n0 0 1\n4", "H:4: a homography has only nine"},
                                              {"1,5 0 0\n0 1 0\n0 0 1", "H:3: a homography has only nine"},
                                              {"1 0 0\n0 nan 0\n0 0 1", "H:2: word 2 is 'nan'"},
                                              {"1 0 0\n2 0 0\n0 0 1", "singular"}};
    for (int i = 0; i < CAIRN_COUNT(matrices); i++)
        expect_error(test, cairn_homography_read(test_write(test, "H", matrices[i][0]), &(cairn_mat3){0}, &test->error),
                     matrices[i][1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_training_pair_has_the_tasks_fields_and_depends_on_its_draw_alone),
        TEST_CASE(a_validation_pair_is_always_the_same_and_brings_its_images_and_homography),
        TEST_CASE(photos_of_any_size_in_any_subfolder_make_pairs),
        TEST_CASE(a_photo_without_keypoints_gives_way_to_another),
        TEST_CASE(held_out_photos_are_not_trained_on),
        TEST_CASE(a_folder_without_usable_photos_is_named),
        TEST_CASE(sequences_are_read_in_both_layouts_and_their_homographies_follow_the_resize),
        TEST_CASE(intrinsics_and_pose_follow_the_resize_and_the_turns),
        TEST_CASE(a_faulty_list_or_homography_names_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
