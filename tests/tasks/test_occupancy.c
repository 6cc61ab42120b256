#include "tests/support/fixtures.h"

#include "formats/image.h"
#include "tasks/occupancy/parts.h"

static const cairn_task *const task = &cairn_task_occupancy;

typedef struct {
    cairn_fields sample, outputs;
    uint8_t *truth[CAIRN_VOXEL_LEVELS];
    float *predicted[CAIRN_VOXEL_LEVELS];
} grids;

static grids empty_grids(cairn_test *test) {
    grids all = {0};
    expect_ok(test, cairn_occupancy_allocate((int[]){4, 8}, (double[]){-9, 9, -3, 3, 0, 30}, true, &test->arena,
                                             &all.sample, &test->error));
    for (int level = 0; level < CAIRN_VOXEL_LEVELS; level++) {
        const cairn_array *truth = cairn_fields_find(&all.sample, cairn_voxel_grid_names[level]);
        all.truth[level] = truth->data;
        all.predicted[level] = cairn_fields_add(&all.outputs, &test->arena, cairn_occupancy_names[level], CAIRN_F32,
                                                truth->shape, &test->error);
    }
    return all;
}

static cairn_scores score(cairn_test *test, cairn_protocol protocol, const grids *all) {
    return task->tally_add(task->tally_start(protocol, &test->arena), &all->sample, &all->outputs);
}

static void expect_score(cairn_scores scores, const char *name, double wanted) {
    const double *got = cairn_scores_find(&scores, name);
    expect_that(got && fabs(*got - wanted) < 1e-9, "%s is %g, not %g", name, got ? *got : NAN, wanted);
}

TEST(a_batch_must_have_the_grids_and_poses_of_the_model) {
    cairn_fields batch = task->example();
    expect_ok(test, cairn_task_check(task, &batch, true, &test->error));
    batch.at[batch.count - 1].shape = CAIRN_SHAPE(1, 80, 16, 48);
    expect_error(test, cairn_task_check(task, &batch, true, &test->error),
                 "voxel_grid_3 is u8 1x80x16x48, but must be u8 Nx48x16x80");
    batch.at[4].shape = CAIRN_SHAPE(1, 16);
    expect_error(test, cairn_task_check(task, &batch, true, &test->error), "must be f32 Nx12");
    expect_error(test, cairn_check_roi("roi", (double[]){-9, 9, -3, 3, 0, 40}, &test->error), "from 0 to 40 in z");
}

TEST(scores_go_by_level_and_by_range) {
    grids all = empty_grids(test);
    all.truth[1][cairn_voxel_index(1, 0, 0, 9)] = all.truth[1][cairn_voxel_index(1, 2, 1, 10)] = 1;
    all.predicted[1][cairn_voxel_index(1, 0, 0, 9)] = 0.5f;
    all.predicted[1][cairn_voxel_index(1, 2, 1, 10)] = 0.49f;
    cairn_scores scores = score(test, (cairn_protocol){0}, &all);
    expect_score(scores, "iou_1", 2.0 / 3);
    expect_score(scores, "iou_1_near", 1);
    expect_score(scores, "iou", (3 + 2.0 / 3) / 4);
    expect_score(scores, "chamfer_1", (4 + 1 + 1) * 1.5 * 1.5 / 2);
    expect_score(scores, "chamfer_1_near", 0);
    expect_score(score(test, (cairn_protocol){.ranges = {0.6, 1}}, &all), "iou_1_near", 2.0 / 3);
    expect_score(score(test, (cairn_protocol){.ranges = {0.2, 0.5}}, &all), "iou_1", 1);
}

TEST(two_empty_grids_agree_and_one_gives_no_chamfer_distance) {
    grids none = empty_grids(test), missed = empty_grids(test), near = empty_grids(test);
    missed.truth[0][9] = near.truth[0][9] = 1;
    near.predicted[0][8] = 1;
    expect_score(score(test, (cairn_protocol){0}, &none), "chamfer_0", 0);
    cairn_tally *tally = task->tally_start((cairn_protocol){0}, &test->arena);
    cairn_scores own = task->tally_add(tally, &missed.sample, &missed.outputs);
    expect(!cairn_scores_find(&own, "chamfer_0"));
    task->tally_add(tally, &near.sample, &near.outputs);
    cairn_scores scores = task->tally_scores(tally);
    expect_score(scores, "chamfer_0", 18);
    expect_score(scores, "iou_0", (1.0 / 2 + 1.0 / 3) / 2);
    expect_score(scores, "empty", 100.0 / 16);
}

enum { POINTS = 12 };

static double mean_to_nearest(int from[POINTS][3], int to[POINTS][3]) {
    double sum = 0;
    for (int i = 0; i < POINTS; i++) {
        double best = INFINITY;
        for (int k = 0; k < POINTS; k++)
            best = fmin(best,
                        pow(from[i][0] - to[k][0], 2) + pow(from[i][1] - to[k][1], 2) + pow(from[i][2] - to[k][2], 2));
        sum += best;
    }
    return sum / POINTS * 0.375 * 0.375;
}

TEST(the_chamfer_distance_is_that_of_all_pairs_of_points) {
    cairn_random random = cairn_random_named(1, "points");
    for (int trial = 0; trial < 4; trial++) {
        grids all = empty_grids(test);
        int at[2][POINTS][3];
        for (int i = 0; i < 2 * POINTS * 3; i++)
            at[i % 2][i / 2 % POINTS][i / 2 / POINTS] =
                (int)cairn_random_below(&random, cairn_voxels_along(3, i / 2 / POINTS));
        for (int i = 0; i < POINTS; i++) {
            all.truth[3][cairn_voxel_index(3, at[0][i][0], at[0][i][1], at[0][i][2])] = 1;
            all.predicted[3][cairn_voxel_index(3, at[1][i][0], at[1][i][1], at[1][i][2])] = 1;
        }
        expect_score(score(test, (cairn_protocol){0}, &all), "chamfer_3",
                     mean_to_nearest(at[0], at[1]) + mean_to_nearest(at[1], at[0]));
    }
}

/* The pixels that are not nearly grey, in the lower or the upper row of voxels. */
static int coloured(const cairn_array *picture, int rows_from_below) {
    const int64_t panel = 240, width = picture->shape.dim[1];
    const uint8_t *rgb = (const uint8_t *)picture->data + 3 * width * (picture->shape.dim[0] - rows_from_below * panel);
    int count = 0;
    for (int64_t i = 0; i < panel * width; i++)
        count += rgb[3 * i] > rgb[3 * i + 1] + 20 || rgb[3 * i] > rgb[3 * i + 2] + 20;
    return count;
}

TEST(a_picture_has_the_truth_above_the_prediction) {
    grids all = empty_grids(test);
    all.truth[0][cairn_voxel_index(0, 5, 0, 9)] = 1;
    all.predicted[3][cairn_voxel_index(3, 0, 15, 0)] = 1;
    cairn_array picture;
    expect_ok(test, task->write_picture(test_path(test, "a.png"),
                                        (cairn_subject){task, &all.sample, .outputs = &all.outputs}, &test->error) &&
                        cairn_image_read(test_path(test, "a.png"), &test->arena, &picture, &test->error));
    expect(coloured(&picture, 2) > 32 * 32 && coloured(&picture, 1) >= 4 * 4 && coloured(&picture, 1) < 6 * 6);
}

static cairn_occupancy_predict defaults(void) {
    cairn_occupancy_predict options = {0};
    cairn_options_preset(task->predict.options, &options);
    return options;
}

TEST(a_prediction_is_the_grid_and_the_centres_of_its_voxels) {
    grids all = empty_grids(test);
    all.predicted[3][cairn_voxel_index(3, 1, 2, 3)] = 0.75f;
    cairn_occupancy_predict options = defaults();
    cairn_prediction prediction = {
        .folder = test->folder, .name = "a", .sample = all.sample, .outputs = all.outputs, .arena = &test->arena};
    expect_ok(test, task->write_prediction(&options, &prediction, &test->error));
    const char *ply = test_read(test, test_path(test, "a.ply"));
    expect_contains(ply, "element vertex 1\n");
    assert_memory_equal(strstr(ply, "end_header\n") + 11, ((float[]){-8.4375f, -2.0625f, 1.3125f}), 12);
    expect_contains(test_read(test, test_path(test, "a.npy")) + 10, "(48, 16, 80");
    expect(cairn_is_file(test_path(test, "a.png")) && !prediction.warnings.count);
    options.threshold = 0.8;
    expect_ok(test, task->write_prediction(&options, &prediction, &test->error));
    expect(prediction.warnings.count == 1);
}

static bool read_input(cairn_test *test, const char *calibration, int height, int width, cairn_fields *sample) {
    cairn_occupancy_predict options = defaults();
    options.resize_shape = (cairn_ints){2, {10, 20}};
    options.calib = calibration ? test_write(test, "calib.txt", calibration) : NULL;
    const char *paths[] = {test_write_ramp(test, "l.png", height, width, 0),
                           test_write_ramp(test, "r.png", height, width, 1)};
    cairn_source *source =
        task->open_inputs(&options, (cairn_names){.at = paths, .count = 2}, &test->arena, &test->error);
    return source && source->read(source, 0, (cairn_random){0}, &test->arena, sample, &test->error);
}

TEST(an_input_pair_is_resized_with_its_calibration) {
    const char *calibration = "cam0=[80 0 39.5; 0 80 19.5; 0 0 1]\ndoffs=8\nbaseline=200\nwidth=80\nheight=40\n";
    for (int shrunk = 1; shrunk <= 2; shrunk++) {
        cairn_fields sample;
        expect_ok(test, read_input(test, calibration, 40 / shrunk, 80 / shrunk, &sample));
        cairn_occupancy scene = cairn_occupancy_view(&sample, NULL);
        assert_memory_equal(scene.camera[0], ((float[]){20, 10, 20, 20, 9.5f, 4.5f}), sizeof(cairn_pinhole));
        expect(scene.camera[1]->cx == 11.5f && scene.pose[1]->translation[0] == -0.2f && scene.image[1][2] == 1);
    }
    expect_error(test, read_input(test, calibration, 40, 40, &(cairn_fields){0}), "is for images 80 wide and 40 high");
    expect_error(test, read_input(test, NULL, 40, 80, &(cairn_fields){0}), "add calib=FILE");
}

TEST(each_pair_of_a_folder_can_have_its_own_calibration) {
    cairn_occupancy_predict options = defaults();
    options.resize_shape = (cairn_ints){2, {10, 20}};
    options.calib = "auto";
    for (int scene = 0; scene < 3; scene++) {
        test_write_ramp(test, cairn_arena_printf(&test->arena, "left/%d_10.png", scene), 10, 20, 0);
        test_write_ramp(test, cairn_arena_printf(&test->arena, "right/%d_10.png", scene), 10, 20, 1);
    }
    test_write(test, "calib/0.txt", "cam0=[30 0 9; 0 30 4; 0 0 1]\ndoffs=0\nbaseline=200\n");
    test_write(test, "calib/1.txt", "cam0=[31 0 9; 0 31 4; 0 0 1]\ndoffs=0\nbaseline=200\n");
    const char *paths[] = {test_path(test, "left"), test_path(test, "right")};
    cairn_source *source =
        task->open_inputs(&options, (cairn_names){.at = paths, .count = 2}, &test->arena, &test->error);
    expect_ok(test, source);
    cairn_fields sample;
    for (int scene = 0; scene < 2; scene++) {
        expect_ok(test, source->read(source, scene, (cairn_random){0}, &test->arena, &sample, &test->error));
        expect(cairn_occupancy_view(&sample, NULL).camera[0]->fx == (float)(30 + scene));
    }
    expect_error(test, source->read(source, 2, (cairn_random){0}, &test->arena, &sample, &test->error),
                 "2_10.png has no calibration");
}

/* Halving weighs four pixels by 1, 3, 3 and 1, less those beyond the edge. */
TEST(resizing_widens_its_filter_where_it_shrinks) {
    uint8_t row[6][3] = {{0}, {70}, {0}, {160}, {0}, {0}}, half[3][3], doubled[6][3];
    cairn_array image = {"", CAIRN_U8, CAIRN_SHAPE(1, 6, 3), row}, small = {"", CAIRN_U8, CAIRN_SHAPE(1, 3, 3), half};
    expect_ok(test, cairn_resize_image(&image, &small, &test->error));
    expect(half[0][0] == 30 && half[1][0] == 69 && half[2][0] == 23);
    small.shape = CAIRN_SHAPE(3, 1, 3);
    expect_ok(test,
              cairn_resize_image(&small, &(cairn_array){"", CAIRN_U8, CAIRN_SHAPE(6, 1, 3), doubled}, &test->error));
    expect(doubled[0][0] == 30 && doubled[1][0] == 40 && doubled[2][0] == 59 && doubled[5][0] == 23);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_batch_must_have_the_grids_and_poses_of_the_model),
        TEST_CASE(scores_go_by_level_and_by_range),
        TEST_CASE(two_empty_grids_agree_and_one_gives_no_chamfer_distance),
        TEST_CASE(the_chamfer_distance_is_that_of_all_pairs_of_points),
        TEST_CASE(a_picture_has_the_truth_above_the_prediction),
        TEST_CASE(a_prediction_is_the_grid_and_the_centres_of_its_voxels),
        TEST_CASE(an_input_pair_is_resized_with_its_calibration),
        TEST_CASE(each_pair_of_a_folder_can_have_its_own_calibration),
        TEST_CASE(resizing_widens_its_filter_where_it_shrinks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
