#include "tasks/pose/parts.h"
#include "tests/support/test.h"

enum { SIDE = 64 };

static cairn_pose at(double x, double z, double turn) {
    return (cairn_pose){cairn_rotation_about((cairn_vec3){0, 0, 1}, turn), {x, 0, z}};
}

/* A square of 20 cm that faces the camera. */
static cairn_known_object square(cairn_test *test, int id, int symmetries) {
    static cairn_vertex corners[] = {{.position = {-0.1F, -0.1F}},
                                     {.position = {0.1F, -0.1F}},
                                     {.position = {0.1F, 0.1F}},
                                     {.position = {-0.1F, 0.1F}}};
    static int32_t faces[][3] = {{0, 1, 2}, {0, 2, 3}};
    cairn_known_object object = {id, {4, 2, corners, .faces = faces}, .diameter = 0.2 * M_SQRT2};
    for (int i = 0; i < symmetries; i++)
        CAIRN_PUSH(&test->arena, &object.symmetries, at(0, 0, 2 * M_PI * i / symmetries));
    return object;
}

/* At 1 m, a pixel is 1 cm. */
static cairn_fields sample_of(cairn_test *test, bool depth) {
    cairn_fields sample =
        cairn_pose_shapes((cairn_pose_layout){SIDE, SIDE, .points = 4, .symmetries = 2, .ids = true, .depth = depth});
    expect_ok(test, cairn_fields_allocate(&sample, &test->arena, &test->error));
    memcpy(cairn_pose_view(&sample, NULL).K, (float[]){100, 0, 32, 0, 100, 32, 0, 0, 1}, sizeof(float[9]));
    return sample;
}

static cairn_scores add(cairn_tally *tally, const cairn_fields *sample, cairn_pose estimate) {
    float matrices[2][16];
    cairn_pose_store_whole(estimate, matrices[0]);
    cairn_pose_store_whole(at(0, 1.5, 0), matrices[1]);
    cairn_fields outputs = {2, {{"TCO_output", .data = matrices[0]}, {"TCO_input", .data = matrices[1]}}};
    return cairn_task_pose.tally_add(tally, sample, &outputs);
}

static double score(cairn_scores scores, const char *name) {
    const double *value = cairn_scores_find(&scores, name);
    return value ? *value : NAN;
}

TEST(a_symmetry_forgives_a_turn_and_nothing_else) {
    cairn_fields fields = sample_of(test, false);
    cairn_pose_sample sample = cairn_pose_view(&fields, NULL);
    cairn_known_object plain = square(test, 1, 1), symmetric = square(test, 1, 4);
    cairn_pose_errors errors = cairn_pose_errors_of(&sample, &plain, at(0, 1, M_PI / 2), at(0, 1, 0), 0);
    expect_near(errors.add, 0.2, 1e-6);
    expect_near(errors.mssd, 0.2, 1e-6);
    errors = cairn_pose_errors_of(&sample, &symmetric, at(0.03, 1, M_PI / 2), at(0, 1, 0), 0);
    expect_near(errors.add, 0.03, 1e-6);
    expect_near(errors.mssd, 0.03, 1e-6);
    expect_near(errors.mspd, 3 * 640.0 / SIDE, 1e-4);
    expect(isinf(cairn_pose_errors_of(&sample, &symmetric, at(NAN, 1, 0), at(0, 1, 0), 0).mssd));
}

TEST(vsd_compares_the_visible_surfaces) {
    cairn_fields fields = sample_of(test, true);
    cairn_pose_sample sample = cairn_pose_view(&fields, NULL);
    cairn_known_object object = square(test, 1, 1);
    expect_near(cairn_pose_errors_of(&sample, &object, at(0.05, 1, 0), at(0, 1, 0), 0.015).vsd[0], 10 / 25.0, 1e-9);
    cairn_pose_errors farther = cairn_pose_errors_of(&sample, &object, at(0, 1.02, 0), at(0, 1, 0), 0.015);
    expect(farther.vsd[0] == 1 && farther.vsd[1] == 0);
    for (int i = 0; i < SIDE * SIDE; i++)
        sample.depth[i] = i % SIDE >= 32 ? 0.98F : 0.99F; /* only the right half is hidden */
    expect_near(cairn_pose_errors_of(&sample, &object, at(0.05, 1, 0), at(0, 1, 0), 0.015).vsd[0], 5 / 10.0, 1e-9);
}

TEST(the_best_scored_estimates_take_an_instance_each_and_the_rest_are_missed) {
    cairn_known_object first = square(test, 1, 1), second = square(test, 2, 1);
    cairn_pose_target targets[] = {{&first, {(cairn_pose[]){at(0, 1, 0), at(0.5, 1, 0)}, .count = 2}},
                                   {&second, {(cairn_pose[]){at(0, 1, 0)}, .count = 1}}};
    cairn_pose_benchmark benchmark = {{targets, .count = 2}, 0.015};
    cairn_tally *tally = cairn_task_pose.tally_start((cairn_protocol){.benchmark = &benchmark}, &test->arena);
    cairn_fields sample = sample_of(test, true);
    const float scores[] = {0.1F, 0.9F, 0.5F}, places[] = {0.5F, 0.022F, 0.001F}; /* the exact one comes too late */
    for (int i = 0; i < 3; i++) {
        *cairn_pose_view(&sample, NULL).score = scores[i];
        add(tally, &sample, at(places[i], 1, 0));
    }
    cairn_scores all = cairn_task_pose.tally_scores(tally);
    expect_near(score(all, "add_recall"), 100 / 3.0, 1e-6);
    expect_near(score(all, "add_auc"), (50 + 0) / 2.0, 1e-6);
    expect_near(score(all, "ar_mssd"), 100 / 3.0, 1e-6);
    expect_near(score(all, "ar_mspd"), 100 / 3.0, 1e-6);
    expect_near(score(all, "ar"), (score(all, "ar_vsd") + 200 / 3.0) / 3, 1e-6);
}

TEST(without_a_benchmark_each_sample_is_scored_on_its_own_points) {
    cairn_fields fields = sample_of(test, false);
    cairn_pose_sample sample = cairn_pose_view(&fields, NULL);
    sample.points[0] = 0.3F;
    cairn_pose_store_whole(at(0, 1, 0), sample.truth);
    cairn_pose_store_whole(at(0, 0, 0), sample.symmetries);
    cairn_pose_store_whole(at(0, 0, 0), sample.symmetries + 16);
    cairn_tally *tally = cairn_task_pose.tally_start((cairn_protocol){0}, &test->arena);
    expect_near(score(add(tally, &fields, at(0.022, 1, 0)), "add_input"), 500, 1e-3);
    add(tally, &fields, at(0.062, 1, 0));
    expect_near(score(add(tally, &fields, at(0.3, 1, 0)), "add"), 300, 1e-3);
    cairn_scores all = cairn_task_pose.tally_scores(tally);
    expect_near(score(all, "translation"), 128, 1e-3);
    expect_near(score(all, "add_auc"), 1000 * (0.022 * 1 / 3 + 0.04 * 2 / 3 + 0.038 * 2 / 3), 1e-4);
    expect_near(score(all, "ar_mssd"), 100 * (9 + 6) / 30.0, 1e-6);
    expect_near(score(all, "ar_mspd"), 100 * 6 / 30.0, 1e-6);
    expect(isnan(score(all, "ar_vsd")) && isnan(score(all, "ar")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_symmetry_forgives_a_turn_and_nothing_else),
        TEST_CASE(vsd_compares_the_visible_surfaces),
        TEST_CASE(the_best_scored_estimates_take_an_instance_each_and_the_rest_are_missed),
        TEST_CASE(without_a_benchmark_each_sample_is_scored_on_its_own_points),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
