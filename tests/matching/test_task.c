#include "tests/support/rig.h"

#include "formats/image.h"
#include "tasks/matching/matching.h"
#include "tests/matching/scene.h"

enum { ROOM = 24, SIDE = 480 };

static const cairn_task *const task = &cairn_task_matching;

typedef struct {
    cairn_fields sample, outputs;
    cairn_matching view;
    int32_t *predicted;
} example;

static void *add(cairn_test *test, cairn_fields *fields, const char *name, cairn_dtype dtype, cairn_shape shape) {
    void *data = cairn_fields_add(fields, &test->arena, name, dtype, shape, &test->error);
    expect_ok(test, data);
    return data;
}

/* Keypoint i of one image is predicted to match keypoint i of the other. */
static example make_example(cairn_test *test, const cairn_point_pair *points, int count) {
    example e = {.sample = cairn_matching_shapes(ROOM, 2)};
    expect_ok(test, cairn_fields_allocate(&e.sample, &test->arena, &test->error));
    for (int i = 0; i < 2; i++) {
        *(int32_t *)cairn_fields_find(&e.sample, i ? "count1" : "count0")->data = count;
        memcpy(cairn_fields_find(&e.sample, i ? "size1" : "size0")->data, (int32_t[]){SIDE, SIDE}, 2 * sizeof(int32_t));
    }
    e.predicted = add(test, &e.outputs, "matches0", CAIRN_I32, CAIRN_SHAPE(ROOM));
    float *confidence = add(test, &e.outputs, "matching_scores0", CAIRN_F32, CAIRN_SHAPE(ROOM));
    e.view = cairn_matching_view(&e.sample, &e.outputs);
    for (int64_t i = 0; i < count; i++) {
        memcpy(e.view.side[0].keypoints + 2 * i, (float[]){(float)points[i].from.x, (float)points[i].from.y},
               2 * sizeof(float));
        memcpy(e.view.side[1].keypoints + 2 * i, (float[]){(float)points[i].to.x, (float)points[i].to.y},
               2 * sizeof(float));
        e.predicted[i] = (int32_t)i;
        confidence[i] = 0.5F;
    }
    cairn_matching_find_truth(&e.view);
    return e;
}

static void add_identity(cairn_test *test, example *e) {
    float *homography = add(test, &e->sample, "homography", CAIRN_F32, CAIRN_SHAPE(3, 3));
    homography[0] = homography[4] = homography[8] = 1;
    e->view.homography = homography;
    cairn_matching_find_truth(&e->view);
}

static example shifted_grid(cairn_test *test, double shift) {
    cairn_point_pair points[9];
    for (int i = 0; i < 9; i++) {
        cairn_point p = {50 + 100 * (i % 3) + i, 50 + 100 * floor(i / 3.0) + i * i};
        points[i] = (cairn_point_pair){p, {p.x + shift, p.y}};
    }
    example e = make_example(test, points, 9);
    add_identity(test, &e);
    return e;
}

static double score(cairn_scores scores, const char *name) {
    const double *value = cairn_scores_find(&scores, name);
    expect_that(value, "there is no score %s", name);
    return *value;
}

TEST(true_matches_are_mutually_nearest_within_three_pixels_and_ties_go_to_the_first) {
    const cairn_point_pair points[] = {
        {{10, 10}, {50, 52}}, {{10, 10}, {11, 10}}, {{50, 50}, {11, 10}}, {{50, 53}, {93, 90}}, {{90, 90}, {200, 9}}};
    example e = make_example(test, points, 5);
    add_identity(test, &e);
    assert_memory_equal(e.view.side[0].matches, ((int32_t[]){1, -1, -1, 0, -1, -2}), 6 * sizeof(int32_t));
    assert_memory_equal(e.view.side[1].matches, ((int32_t[]){3, 0, -1, -1, -1, -2}), 6 * sizeof(int32_t));
}

TEST(precision_and_recall_are_averaged_over_pairs_and_pass_over_unjudged_keypoints) {
    cairn_tally *tally = task->tally_start((cairn_protocol){0}, &test->arena);
    example e = shifted_grid(test, 0);
    task->tally_add(tally, &e.sample, &e.outputs);
    e.view.side[0].matches[8] = CAIRN_UNJUDGED;
    memcpy(e.predicted, (int32_t[]){1, -1, -1, -1}, 4 * sizeof(int32_t));
    cairn_scores own = task->tally_add(tally, &e.sample, &e.outputs), all = task->tally_scores(tally);
    expect(score(own, "precision") == 80 && score(own, "recall") == 50);
    expect(score(all, "precision") == 90 && score(all, "recall") == 75 && !cairn_scores_find(&all, "auc5"));
}

TEST(the_auc_joins_the_sorted_errors_by_lines_and_counts_failures) {
    cairn_tally *tally = task->tally_start((cairn_protocol){0}, &test->arena);
    const double shifts[] = {6, 2, 12, 0};
    for (int i = 0; i < 4; i++) {
        example e = shifted_grid(test, shifts[i]);
        if (i == 3) /* three matches are left */
            memset(e.predicted, 0xFF, 6 * sizeof(int32_t));
        task->tally_add(tally, &e.sample, &e.outputs);
    }
    double area = 2 * 0.25 / 2 + 4 * (0.25 + 0.5) / 2 + 4 * 0.5;
    expect_near(score(task->tally_scores(tally), "auc_ransac"), 100 * area / 10, 1e-6);
    expect_near(score(task->tally_scores(tally), "auc_dlt"), 100 * area / 10, 1e-6);
}

TEST(a_pose_judges_matches_by_their_epipolar_lines) {
    const cairn_mat3 cameras[] = {{{{500, 0, 240}, {0, 450, 230}, {0, 0, 1}}},
                                  {{{300, 0, 200}, {0, 350, 260}, {0, 0, 1}}}};
    cairn_random random = cairn_random_named(0, "scene");
    cairn_pose pose = {rotation_about((cairn_vec3){0, 1, 0}, 12), {-1, 0.1, 0.2}};
    cairn_point_pair points[20];
    for (int i = 0; i < 20; i++) {
        cairn_point_pair seen = draw_sighting(pose, &random);
        seen.to.y += i < 3 ? 0.03 : 0;
        points[i] = (cairn_point_pair){cairn_mat3_map(cameras[0], seen.from), cairn_mat3_map(cameras[1], seen.to)};
    }
    example e = make_example(test, points, 20);
    memset(e.predicted + 15, 0xFF, 5 * sizeof(int32_t));
    float *intrinsics = add(test, &e.sample, "intrinsics", CAIRN_F32, CAIRN_SHAPE(2, 3, 3));
    cairn_mat3_store(cameras[0], intrinsics, 3);
    cairn_mat3_store(cameras[1], intrinsics + 9, 3);
    pose.rotation = cairn_mat3_product(rotation_about((cairn_vec3){0, 1, 0}, 2), pose.rotation);
    cairn_pose_store(pose, add(test, &e.sample, "pose", CAIRN_F32, CAIRN_SHAPE(4, 4)));

    cairn_tally *tally = task->tally_start((cairn_protocol){0}, &test->arena);
    expect_near(score(task->tally_add(tally, &e.sample, &e.outputs), "pose_error"), 2, 0.02);
    cairn_scores all = task->tally_scores(tally);
    expect(score(all, "precision") == 80 && score(all, "matching_score") == 60 && !cairn_scores_find(&all, "recall"));
    expect_near(score(all, "auc5"), 80, 0.2);
    expect_near(score(all, "auc20"), 95, 0.1);
}

TEST(a_training_line_counts_the_judged_keypoints_of_the_batch) {
    test_rig *rig = rig_start(test);
    nn_named batch = {0}, outputs = {0};
    nn_name(&batch, "matches0", rig_vector(rig, 0, 1, 2, 3, 4, -1, -1, -2));
    nn_name(&outputs, "matches0", rig_vector(rig, 0, 1, 3, -1, -1, -1, 5, 6));
    nn_ratios ratios = task->record_scores(&batch, &outputs);
    assert_string_equal(ratios.at[0].name, "precision");
    expect_values(rig, nn_divide(ratios.at[0].sum, ratios.at[0].count), 50);
    expect_values(rig, nn_divide(ratios.at[1].sum, ratios.at[1].count), 40);
    rig_end(rig);
}

TEST(a_users_arrays_are_checked_and_their_padding_is_cleared) {
    example e = shifted_grid(test, 0);
    cairn_matching_side *first = &e.view.side[0];
    first->scores[9] = NAN;
    first->matches[9] = 1000;
    expect_ok(test, task->complete(&e.sample, &test->arena, &test->error));
    expect(first->scores[9] == 0 && first->matches[9] == CAIRN_UNJUDGED);
    first->matches[2] = 9;
    expect_error(test, task->complete(&e.sample, &test->arena, &test->error), "matches0[2] is 9, but count1 is 9");
    first->matches[2] = 3;
    expect_error(test, task->complete(&e.sample, &test->arena, &test->error), "matches0[2] is 3, but matches1[3] is 3");
    first->descriptors[5] = INFINITY;
    expect_error(test, task->complete(&e.sample, &test->arena, &test->error), "descriptors0 holds inf for keypoint 2");
    *(int32_t *)cairn_fields_find(&e.sample, "count1")->data = ROOM + 1;
    expect_error(test, task->complete(&e.sample, &test->arena, &test->error), "count1 is 25");
}

TEST(a_picture_draws_right_matches_green_and_wrong_ones_red) {
    const cairn_point_pair points[] = {{{10, 20}, {11, 20}}, {{10, 40}, {90, 40}}, {{-1e30, 1e30}, {1e30, 1e30}}};
    example e = make_example(test, points, 3);
    add_identity(test, &e);
    const char *path = test_path(test, "matches.png");
    cairn_array image;
    expect_ok(test, task->write_picture(path, (cairn_subject){task, &e.sample, .outputs = &e.outputs}, &test->error) &&
                        cairn_image_read(path, &test->arena, &image, &test->error));
    expect(image.shape.dim[0] == SIDE && image.shape.dim[1] > 2L * SIDE);
    const uint8_t *right = (uint8_t *)image.data + 3 * (20 * image.shape.dim[1] + 300),
                  *wrong = right + 60 * image.shape.dim[1];
    expect(right[1] > 200 && right[0] < 100 && wrong[0] > 200 && wrong[1] < 100);
}

TEST(a_prediction_lists_its_matches_in_the_files_pixels) {
    example e = make_example(test, (cairn_point_pair[]){{{1, 2}, {3, 4}}, {{5, 6}, {7, 8}}}, 2);
    float *to_files = add(test, &e.sample, "to_files", CAIRN_F32, CAIRN_SHAPE(2, 3, 3));
    memcpy(to_files, (float[]){2, 0, 0.5F, 0, 2, 0.5F, 0, 0, 1, 1, 0, 0, 0, 3, 0, 0, 0, 1}, 18 * sizeof(float));
    memcpy(e.predicted, (int32_t[]){1, -1}, 2 * sizeof(int32_t));
    cairn_prediction prediction = {
        .folder = test->folder, .name = "pair", .sample = e.sample, .outputs = e.outputs, .arena = &test->arena};
    expect_ok(test, task->write_prediction(&(cairn_matching_predict){.picture = false}, &prediction, &test->error));
    assert_string_equal(test_read(test, test_path(test, "pair.csv")),
                        "x0,y0,x1,y1,score\n2.500,4.500,7.000,24.000,0.5000\n");
    expect(!prediction.warnings.count && !cairn_is_file(test_path(test, "pair.png")));
    e.predicted[0] = -1;
    expect_ok(test, task->write_prediction(&(cairn_matching_predict){.picture = true}, &prediction, &test->error));
    expect(prediction.warnings.count == 1 && cairn_is_file(test_path(test, "pair.png")));
    expect_contains(prediction.warnings.at[0], "no match was found between 2 and 2 keypoints");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(true_matches_are_mutually_nearest_within_three_pixels_and_ties_go_to_the_first),
        TEST_CASE(precision_and_recall_are_averaged_over_pairs_and_pass_over_unjudged_keypoints),
        TEST_CASE(the_auc_joins_the_sorted_errors_by_lines_and_counts_failures),
        TEST_CASE(a_pose_judges_matches_by_their_epipolar_lines),
        TEST_CASE(a_training_line_counts_the_judged_keypoints_of_the_batch),
        TEST_CASE(a_users_arrays_are_checked_and_their_padding_is_cleared),
        TEST_CASE(a_picture_draws_right_matches_green_and_wrong_ones_red),
        TEST_CASE(a_prediction_lists_its_matches_in_the_files_pixels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
