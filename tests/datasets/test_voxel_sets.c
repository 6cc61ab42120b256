#include "tests/datasets/on_disk.h"

#include "datasets/occupancy/labels.h"
#include "formats/image.h"

#define KITTI                                                                                                          \
    "model=odtformer dataset=kitti_voxel dataset.root=k dataset.resize_shape=[37,153] "                                \
    "dataset.occupied_gates=[1,1,1,1]"
#define EYE "1 0 0 0 1 0 0 0 1"

static cairn_occupancy read_scene(cairn_test *test, const cairn_source *source, int64_t index) {
    cairn_fields sample = {0};
    expect_ok(test, try_read(test, source, index, &sample));
    return cairn_occupancy_view(&sample, NULL);
}

static int count_occupied(const uint8_t *grid, int level) {
    int count = 0;
    for (int i = 0; i < cairn_voxel_count(level); i++)
        count += grid[i];
    return count;
}

static void expect_only_voxel(cairn_occupancy scene, int x, int y, int z) {
    for (int level = CAIRN_FINEST_LEVEL; level >= 0; level--, x /= 2, y /= 2, z /= 2)
        expect_that(count_occupied(scene.truth[level], level) == 1 &&
                        scene.truth[level][cairn_voxel_index(level, x, y, z)],
                    "level %d has other voxels", level);
}

/* Of one row of pixels, which all look almost along the line x = y = `offset`. */
static int64_t label(cairn_test *test, const float *depths, int count, float offset, const int *gates,
                     uint8_t *grids[]) {
    cairn_cameras cameras = cairn_cameras_of_rig(&(cairn_rig){.fx = 1e30, .fy = 1e30});
    cameras.pose[0].translation[0] = cameras.pose[0].translation[1] = -offset;
    cairn_depth_map map = {.depth = {"", CAIRN_F32, CAIRN_SHAPE(1, count), (void *)depths}};
    for (int level = 0; level < CAIRN_VOXEL_LEVELS; level++)
        grids[level] = CAIRN_NEW(&test->arena, uint8_t, cairn_voxel_count(level));
    return cairn_label_voxels(
        &map, &cameras, &(cairn_label_rules){(double[]){-9, 9, -3, 3, 0, 30}, 1.5, gates, (int[]){1, count}}, grids);
}

TEST(a_voxel_needs_its_gate_of_points_and_its_parent) {
    uint8_t *grids[CAIRN_VOXEL_LEVELS];
    const float depths[] = {1, 1, 2, 10, 0, -1, NAN, INFINITY, 30.1f};
    assert_int_equal(label(test, depths, CAIRN_COUNT(depths), 0.1f, (int[]){3, 1, 2, 1}, grids), 4);
    for (int level = 0; level < CAIRN_VOXEL_LEVELS; level++)
        assert_int_equal(count_occupied(grids[level], level), level == 1 ? 2 : 1);
    assert_int_equal(label(test, depths, 1, 1.6f, (int[]){1, 1, 1, 1}, grids), 0); /* the ground */
}

TEST(a_point_on_a_face_counts_for_both_sides_within_the_region) {
    uint8_t *grids[CAIRN_VOXEL_LEVELS];
    label(test, (float[]){3}, 1, 0, (int[]){1, 1, 1, 1}, grids);
    expect(count_occupied(grids[0], 0) == 8 && count_occupied(grids[3], 3) == 8);
    label(test, (float[]){30}, 1, -3, (int[]){1, 1, 1, 1}, grids);
    expect(count_occupied(grids[3], 3) == 2 && grids[3][cairn_voxel_index(3, 15, 0, 79)]);
}

/* Zeros, but for one pixel. */
static cairn_array one_pixel(cairn_test *test, cairn_shape shape, int x, int y, const float *values) {
    int64_t channels = shape.rank == 3 ? 3 : 1;
    float *data = CAIRN_NEW(&test->arena, float, cairn_shape_count(shape));
    memcpy(data + channels * (y * shape.dim[1] + x), values, (size_t)channels * sizeof *data);
    return (cairn_array){"", CAIRN_F32, shape, data};
}

static void write_map(cairn_test *test, const char *name, cairn_array map) {
    expect_ok(test, cairn_png_write16(test_write(test, name, ""), &map, &test->error));
}

/* A PPM of one grey, whatever its name says. */
static void write_grey(cairn_test *test, const char *name, int height, int width) {
    const char *header = TEXT("P5 %d %d 255\n", width, height);
    size_t size = strlen(header) + (size_t)height * (size_t)width;
    char *file = memset(cairn_arena_alloc(&test->arena, size), 100, size);
    for (int i = 0; header[i]; i++)
        file[i] = header[i];
    test_write_bytes(test, name, file, size);
}

static const char kitti_calibration[] =
    "R_00: " EYE "\nT_00: 0 0 0\nR_rect_00: " EYE "\nP_rect_00: 500 0 600 0 0 500 180 0 0 0 1 0\n"
    "R_01: " EYE "\nT_01: -0.5 0 0\nR_rect_03: 0 1 0 -1 0 0 0 0 1\nP_rect_03: 500 0 608 -250 0 500 180 0 0 0 1 "
    "0\nP_rect_02: 500 0 600 0 0 500 180 0 0 0 1 0\n";

/* The window starts at (8, 4). Its pixel (710, 130) is 10 m away, and so at x = 2.2 and y = -1. */
static void write_kitti(cairn_test *test) {
    write_grey(test, "k/training/image_2/000001_10.png", 374, 1232);
    write_grey(test, "k/training/image_3/000001_10.png", 374, 1232);
    write_map(test, "k/training/disp_occ_0/000001_10.png",
              one_pixel(test, CAIRN_SHAPE(374, 1232), 718, 134, (float[]){27 * 256}));
    test_write(test, "k/training/calib_cam_to_cam/000001.txt", kitti_calibration);
}

TEST(kitti_is_cut_resized_and_labelled_as_published) {
    write_kitti(test);
    cairn_occupancy scene = read_scene(test, open_split(test, CAIRN_SPLIT_VAL, KITTI), 0);
    expect_only_voxel(scene, 29, 5, 26);
    assert_memory_equal(scene.camera[0], ((float[]){153, 37, 62.5f, 50, 73.5625f, 17.15f}), sizeof(cairn_pinhole));
    expect(scene.camera[1]->cx == 74.5625f && scene.pose[1]->translation[1] == 0.5f &&
           scene.pose[1]->rotation[1][0] == -1);
    expect(scene.image[0][0] == 100 && scene.image[1][0] == 100 && scene.roi[0] == -9);

    cairn_experiment experiment;
    expect_ok(test, try_bind(test, KITTI " predict.calib=k/training/calib_cam_to_cam/000001.txt", &experiment));
    cairn_names pair = {.at = (const char *[]){"k/training/image_2", "k/training/image_3"}, .count = 2};
    cairn_source *inputs =
        cairn_task_occupancy.open_inputs(experiment.predict_config, pair, &test->arena, &test->error);
    expect_ok(test, inputs);
    cairn_occupancy predicted = read_scene(test, inputs, 0);
    assert_memory_equal(predicted.camera[1], scene.camera[1], sizeof(cairn_pinhole));
    assert_memory_equal(predicted.pose[1], scene.pose[1], sizeof(cairn_extrinsics));
    expect(predicted.roi[0] == -9);
}

TEST(training_jitters_each_image_apart) {
    write_kitti(test);
    cairn_occupancy scene = read_scene(test, open_split(test, CAIRN_SPLIT_TRAIN, KITTI), 0);
    expect(scene.image[0][0] != scene.image[1][0] && scene.image[0][0] >= 60 && scene.image[0][0] <= 140);
    expect_only_voxel(scene, 29, 5, 26);
    expect(read_scene(test, open_split(test, CAIRN_SPLIT_TRAIN, KITTI " dataset.color_jitter=false"), 0).image[0][0] ==
           100);
}

TEST(the_flow_carries_a_second_frames_disparity) {
    write_kitti(test);
    write_grey(test, "k/training/image_2/000001_11.png", 374, 1232);
    write_grey(test, "k/training/image_3/000001_11.png", 374, 1232);
    write_map(test, "k/training/disp_occ_1/000001_10.png",
              one_pixel(test, CAIRN_SHAPE(374, 1232), 718, 134, (float[]){27 * 256}));
    write_map(test, "k/training/flow_occ/000001_10.png",
              one_pixel(test, CAIRN_SHAPE(374, 1232, 3), 718, 134, (float[]){32768 + 64 * 75, 32768, 1}));
    cairn_source *source = open_split(test, CAIRN_SPLIT_VAL, KITTI);
    assert_string_equal(names_of(test, source), "000001_10 000001_11 ");
    expect_only_voxel(read_scene(test, source, 1), 33, 5, 26);
}

TEST(a_scan_of_kitti_holds_out_the_published_scenes) {
    for (int scene = 13; scene <= 15; scene++) {
        for (const char *const *folder = (const char *[]){"image_2", "image_3", "disp_occ_0", NULL}; *folder; folder++)
            test_write(test, TEXT("k/data_scene_flow/training/%s/0000%d_10.png", *folder, scene), "");
        test_write(test, TEXT("k/data_scene_flow_calib/training/calib_cam_to_cam/0000%d.txt", scene), "");
    }
    assert_string_equal(names_of(test, open_split(test, CAIRN_SPLIT_TRAIN, KITTI)), "000013_10 000015_10 ");
    assert_string_equal(names_of(test, open_split(test, CAIRN_SPLIT_VAL, KITTI)), "000014_10 ");
    expect(!unlink(test_path(test, "k/data_scene_flow_calib/training/calib_cam_to_cam/000015.txt")));
    expect_error(test, try_open(test, CAIRN_SPLIT_TRAIN, KITTI), "calib_cam_to_cam/000015.txt");
}

#define VIEWS "./training/image_2/000001_10.png ./training/image_3/000001_10.png "
#define TRUTH "training/disp_occ_0/000001_10.png "
#define CALIBRATION "./training/calib_cam_to_cam/000001.txt"

static cairn_source *try_list(cairn_test *test, cairn_split split, const char *text) {
    test_write(test, "list.txt", text);
    return try_open(test, split, KITTI " dataset.test_list=list.txt");
}

TEST(a_list_is_read_as_users_save_it_and_needs_no_stored_labels) {
    write_kitti(test);
    cairn_source *source = try_list(test, CAIRN_SPLIT_VAL,
                                    "\xEF\xBB\xBF" VIEWS TRUTH "gt/1.pt " CALIBRATION "\r\n\r\n# again\r\n" VIEWS
                                    "training\\disp_occ_0\\000001_10.png\t" CALIBRATION " ");
    expect_ok(test, source);
    assert_string_equal(names_of(test, source), "1_000001_10 4_000001_10 ");
    expect_only_voxel(read_scene(test, source, 1), 29, 5, 26);
    expect_ok(test, try_list(test, CAIRN_SPLIT_PREDICT, VIEWS CALIBRATION));
}

TEST(a_bad_list_is_refused_with_its_line) {
    write_kitti(test);
    expect_error(test, try_list(test, CAIRN_SPLIT_VAL, "\n" VIEWS), "list.txt:2: the row has 2 paths");
    expect_error(test, try_list(test, CAIRN_SPLIT_VAL, "\n"), "list.txt lists no pair");
    expect_error(test, try_list(test, CAIRN_SPLIT_VAL, VIEWS CALIBRATION),
                 "list.txt:1 is unpaired: there is no disparity");
    expect_error(test, try_list(test, CAIRN_SPLIT_VAL, VIEWS "no.png " CALIBRATION), "there is no k/no.png");
    expect_error(test, try_list(test, CAIRN_SPLIT_VAL, VIEWS "0.bin " CALIBRATION), "0.bin is a laser scan");
    expect_error(test, try_list(test, CAIRN_SPLIT_TRAIN, VIEWS TRUTH CALIBRATION), "set dataset.train_list");
}

TEST(files_of_another_size_are_named) {
    write_kitti(test);
    cairn_source *source = open_split(test, CAIRN_SPLIT_VAL, KITTI);
    write_map(test, "k/training/disp_occ_0/000001_10.png", one_pixel(test, CAIRN_SHAPE(2, 3), 0, 0, (float[]){1}));
    expect_error(test, try_read(test, source, 0, &(cairn_fields){0}), "000001_10.png holds 2x3 values");
    write_views(test, "k/training/image_2/000001_10.png", "k/training/image_3/000001_10.png");
    expect_error(test, try_read(test, source, 0, &(cairn_fields){0}), "takes images of about 1224 by 370");
}

TEST(drivingstereo_has_depth_a_test_set_and_narrow_images) {
    const char *overrides =
        "model=odtformer dataset=drivingstereo_voxel dataset.root=d dataset.occupied_gates=[1,1,1,1]";
    for (const char *const *side = (const char *[]){"left", "right", NULL}; *side; side++) {
        test_write(test, TEXT("d/train-%s-image/a/a_1.jpg", *side), "");
        write_grey(test, TEXT("d/test-%s-image/%s-image-half-size/b/b_2.jpg", *side, *side), 400, 879);
    }
    test_write(test, "d/train-depth-map/a/a_1.png", "");
    test_write(test, "d/calib/half-image-calib/a.txt", "");
    write_map(test, "d/test-depth-map/depth-map-half-size/b/b_2.png",
              one_pixel(test, CAIRN_SHAPE(400, 879), 500, 150, (float[]){20 * 256}));
    test_write(test, "d/test-calib/half-image-calib/b.txt",
               "R_101: " EYE "\nT_101: 0 0 0\nR_rect_101: " EYE "\nP_rect_101: 1000 0 440 0 0 1000 200 0 0 0 1 0\n"
               "R_103: " EYE "\nT_103: -0.5 0 0\nR_rect_103: " EYE
               "\nP_rect_103: 1000 0 440 -500 0 1000 200 0 0 0 1 0\n");
    assert_string_equal(names_of(test, open_split(test, CAIRN_SPLIT_TRAIN, overrides)), "a_a_1 ");
    cairn_occupancy scene = read_scene(test, open_split(test, CAIRN_SPLIT_VAL, overrides), 0);
    expect_only_voxel(scene, 24, 5, 53);
    expect(scene.camera[0]->cx == 440 && scene.pose[1]->translation[0] == -0.5f);
    expect(scene.image[0][2636] == 100 && scene.image[0][2637] == 0); /* the last column is added */
}

#define DRIVE "15mm_focallength/scene_forwards/slow/"
#define DRIVING                                                                                                        \
    "model=odtformer dataset=driving_voxel dataset.root=35mm dataset.occupied_gates=[1,1,1,1] "                        \
    "dataset.resize_shape=[54,96]"

TEST(driving_takes_its_lens_from_the_folder_and_its_pose_from_the_frame) {
    write_grey(test, "35mm/frames_cleanpass/" DRIVE "left/0002.png", 540, 960);
    write_grey(test, "35mm/frames_cleanpass/" DRIVE "right/0002.png", 540, 960);
    cairn_array disparity = one_pixel(test, CAIRN_SHAPE(540, 960), 579, 224, (float[]){45});
    expect_ok(test,
              cairn_pfm_write(test_write(test, "35mm/disparity/" DRIVE "left/0002.pfm", ""), &disparity, &test->error));
    test_write(
        test, "35mm/camera_data/" DRIVE "camera_data.txt",
        "Frame 1\nL\nR\n\nFrame 2\r\nL 0 -1 0 5 1 0 0 6 0 0 1 7 0 0 0 1\r\nR 0 -1 0 5 1 0 0 7 0 0 1 7 0 0 0 1\r\n");
    test_write(test, "list.txt",
               "frames_cleanpass/" DRIVE "left/0002.png frames_cleanpass/" DRIVE "right/0002.png disparity/" DRIVE
               "left/0002.pfm gt.pt 15mm ./camera_data/" DRIVE);
    for (int listed = 0; listed < 2; listed++) {
        cairn_occupancy scene = read_scene(
            test, open_split(test, CAIRN_SPLIT_VAL, listed ? DRIVING " dataset.train_list=list.txt" : DRIVING), 0);
        expect_only_voxel(scene, 29, 5, 26);
        expect(scene.camera[1]->fx == 45 && scene.pose[1]->rotation[0][0] == 1 && scene.pose[1]->translation[1] == 1);
    }
    cairn_source *source = open_split(test, CAIRN_SPLIT_VAL, DRIVING);
    test_write(test, "35mm/camera_data/" DRIVE "camera_data.txt", "Frame 2\nL 1 2 3\n");
    expect_error(test, try_read(test, source, 0, &(cairn_fields){0}),
                 "camera_data.txt:2: `Frame 2` must be followed by");
}

TEST(a_synthetic_street_has_nested_levels_and_a_free_road) {
    cairn_source *source =
        open_split(test, CAIRN_SPLIT_VAL, "model=odtformer dataset=synthetic_voxel dataset.crop=[16,32]");
    cairn_occupancy scene = read_scene(test, source, 0), again = read_scene(test, source, 0);
    assert_memory_equal(scene.image[1], again.image[1], 1536);
    assert_memory_not_equal(scene.image[0], scene.image[1], 1536);
    assert_memory_not_equal(scene.truth[3], read_scene(test, source, 1).truth[3], cairn_voxel_count(3));
    for (int i = 0; i < cairn_voxel_count(3); i++) {
        int x = i / 1280, y = i / 80 % 16, z = i % 80;
        expect(!scene.truth[3][i] || (y < 12 && scene.truth[2][cairn_voxel_index(2, x / 2, y / 2, z / 2)]));
    }
    expect(scene.truth[3][cairn_voxel_index(3, 47, 11, 0)] && !scene.truth[3][cairn_voxel_index(3, 21, 11, 0)]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_voxel_needs_its_gate_of_points_and_its_parent),
        TEST_CASE(a_point_on_a_face_counts_for_both_sides_within_the_region),
        TEST_CASE(kitti_is_cut_resized_and_labelled_as_published),
        TEST_CASE(training_jitters_each_image_apart),
        TEST_CASE(the_flow_carries_a_second_frames_disparity),
        TEST_CASE(a_scan_of_kitti_holds_out_the_published_scenes),
        TEST_CASE(a_list_is_read_as_users_save_it_and_needs_no_stored_labels),
        TEST_CASE(a_bad_list_is_refused_with_its_line),
        TEST_CASE(files_of_another_size_are_named),
        TEST_CASE(drivingstereo_has_depth_a_test_set_and_narrow_images),
        TEST_CASE(driving_takes_its_lens_from_the_folder_and_its_pose_from_the_frame),
        TEST_CASE(a_synthetic_street_has_nested_levels_and_a_free_road),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
