#include "tests/support/test.h"

#include "datasets/matching/warped.h"
#include "tasks/geometry/algebra.h"
#include "tasks/geometry/homography.h"
#include "tests/matching/scene.h"

enum { WIDTH = 640, HEIGHT = 480, POINTS = 120 };

static cairn_point draw_point(double width, double height, cairn_random *random) {
    double x = cairn_random_uniform(random, 0, width);
    return (cairn_point){x, cairn_random_uniform(random, 0, height)};
}

static void disturb(cairn_point *point, double noise, cairn_random *random) {
    point->x += noise * cairn_random_normal(random);
    point->y += noise * cairn_random_normal(random);
}

static void draw_matches(cairn_mat3 homography, cairn_point_pair matches[POINTS], cairn_random *random) {
    for (int i = 0; i < POINTS; i++) {
        matches[i].from = draw_point(WIDTH, HEIGHT, random);
        matches[i].to = cairn_mat3_map(homography, matches[i].from);
    }
}

TEST(a_polynomials_real_roots_are_found_in_order) {
    cairn_polynomial p = {{1, 0, 1}}; /* no real root */
    const double want[] = {-300, -1, 0.001, 0.002, 7};
    for (int i = 0; i < CAIRN_COUNT(want); i++) {
        cairn_polynomial product = {0};
        cairn_polynomial_add_product(&product, 2, &p, &(cairn_polynomial){{-want[i], 1}});
        p = product;
    }
    double roots[CAIRN_MAX_DEGREE];
    assert_int_equal(cairn_polynomial_roots(&p, roots), CAIRN_COUNT(want));
    for (int i = 0; i < CAIRN_COUNT(want); i++)
        expect_near(roots[i], want[i], 1e-9);
    assert_int_equal(cairn_polynomial_roots(&(cairn_polynomial){{0}}, roots), 0);
    assert_int_equal(cairn_polynomial_roots(&(cairn_polynomial){{1, NAN, 1}}, roots), 0);
}

TEST(a_drawn_homography_moves_corners_by_whole_pixels_and_never_folds) {
    cairn_random random = cairn_random_named(1, "warps");
    for (int trial = 0; trial < 200; trial++) {
        cairn_mat3 h = cairn_draw_homography(WIDTH, HEIGHT, 400, &random);
        expect(cairn_mat3_determinant(h) > 0);
        for (int i = 0; i < 4; i++) {
            cairn_point from = cairn_image_corner(WIDTH, HEIGHT, i), to = cairn_mat3_map(h, from);
            expect(cairn_mat3_apply(h, (cairn_vec3){from.x, from.y, 1}).z > 0);
            expect_near(to.x, round(to.x), 1e-4);
            expect(round(to.x - from.x) >= -400 && round(to.x - from.x) < 400 && fabs(round(to.y - from.y)) <= 400);
        }
    }
}

TEST(least_squares_recovers_a_homography_and_ransac_does_so_among_outliers) {
    cairn_random random = cairn_random_named(2, "planes");
    for (int trial = 0; trial < 20; trial++) {
        cairn_mat3 truth = cairn_draw_homography(WIDTH, HEIGHT, 100, &random), fitted;
        cairn_point_pair matches[POINTS];
        draw_matches(truth, matches, &random);
        expect(cairn_homography_fit(matches, POINTS, &fitted));
        expect_near(cairn_homography_error(fitted, truth, WIDTH, HEIGHT), 0, 1e-8);
        for (int i = 0; i < POINTS; i++)
            disturb(&matches[i].to, i % 2 ? 100 : 0.3, &random);
        expect(cairn_homography_fit(matches, POINTS, &fitted) &&
               cairn_homography_error(fitted, truth, WIDTH, HEIGHT) > 5);
        expect(cairn_homography_fit_robustly(matches, POINTS, 3, &fitted));
        expect_near(cairn_homography_error(fitted, truth, WIDTH, HEIGHT), 0, 1);
    }
}

/* If folded samples counted as iterations, the mean would be 0.88 px and not 0.80. */
TEST(ransac_fits_noisy_matches_closely_whether_or_not_they_are_mirrored) {
    enum { TRIALS = 400 };
    cairn_random random = cairn_random_named(5, "planes");
    double mean = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        cairn_mat3 truth = cairn_draw_homography(WIDTH, HEIGHT, 100, &random), fitted;
        truth = cairn_mat3_product((cairn_mat3){{{trial % 2 ? -1 : 1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, truth);
        cairn_point_pair matches[POINTS];
        draw_matches(truth, matches, &random);
        for (int i = 0; i < POINTS; i++)
            disturb(&matches[i].to, i % 3 ? 1 : 1000, &random);
        expect(cairn_homography_fit_robustly(matches, POINTS, 3, &fitted));
        mean += cairn_homography_error(fitted, truth, WIDTH, HEIGHT) / TRIALS;
    }
    expect(mean < 0.84);
}

TEST(too_few_or_degenerate_matches_fix_nothing) {
    cairn_point_pair same[8] = {0}, line[8];
    for (int i = 0; i < 8; i++)
        line[i] = (cairn_point_pair){{i, 2 * i}, {3 * i, i + 1}};
    cairn_mat3 homography;
    cairn_pose pose;
    expect(!cairn_homography_fit(line, 3, &homography) && !cairn_homography_fit_robustly(NULL, 0, 3, &homography));
    expect(!cairn_homography_fit(same, 8, &homography) && !cairn_homography_fit_robustly(same, 8, 3, &homography));
    expect(!cairn_pose_fit(line, 4, 1e-3, &pose) && !cairn_pose_fit(same, 8, 1e-3, &pose));
}

TEST(exact_matches_give_the_pose_with_the_sign_of_its_translation) {
    cairn_random random = cairn_random_named(3, "scenes");
    for (int trial = 0; trial < 100; trial++) {
        cairn_pose truth = draw_pose(&random), fitted;
        if (!trial) /* a stereo rig, whose essential matrix is mostly zeros */
            truth = (cairn_pose){rotation_about(truth.translation, 0), {-1, 0, 0}};
        cairn_point_pair matches[12];
        for (int i = 0; i < CAIRN_COUNT(matches); i++)
            matches[i] = draw_sighting(truth, &random);
        expect(cairn_pose_fit(matches, CAIRN_COUNT(matches), 1e-7, &fitted));
        expect_near(cairn_pose_error(fitted, truth), 0, 0.01);
        expect_near(cairn_vec3_dot(fitted.translation, truth.translation), 1, 1e-6);
    }
}

TEST(the_pose_is_found_among_outliers_and_is_the_same_each_time) {
    cairn_random random = cairn_random_named(4, "scenes");
    for (int trial = 0; trial < 8; trial++) {
        cairn_pose truth = draw_pose(&random), fitted, again;
        cairn_point_pair matches[POINTS], copy[POINTS];
        for (int i = 0; i < POINTS; i++) {
            matches[i] = draw_sighting(truth, &random);
            disturb(&matches[i].to, i % 3 ? 0.3 / 500 : 0.2, &random);
            copy[i] = matches[i];
        }
        expect(cairn_pose_fit(matches, POINTS, 1.0 / 500, &fitted) && cairn_pose_fit(copy, POINTS, 1.0 / 500, &again));
        expect_near(cairn_pose_error(fitted, truth), 0, 3);
        assert_memory_equal(&fitted, &again, sizeof fitted);
    }
}

TEST(a_poses_error_is_the_larger_angle_and_ignores_the_translations_sign) {
    const cairn_vec3 up = {0, 1, 0};
    cairn_pose truth = {rotation_about(up, 10), {2, 0, 0}};
    expect_near(cairn_pose_error((cairn_pose){rotation_about(up, 17), {-1, 0, 0}}, truth), 7, 1e-6);
    expect_near(cairn_pose_error((cairn_pose){rotation_about(up, 17), {-1, 1, 0}}, truth), 45, 1e-6);
    truth.rotation = rotation_about(up, 0);
    expect_near(cairn_epipolar_distance2(truth, (cairn_point_pair){{0, 0}, {0.3, 0.1}}), 0.02, 1e-12);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_CASE(a_polynomials_real_roots_are_found_in_order),
        TEST_CASE(a_drawn_homography_moves_corners_by_whole_pixels_and_never_folds),
        TEST_CASE(least_squares_recovers_a_homography_and_ransac_does_so_among_outliers),
        TEST_CASE(ransac_fits_noisy_matches_closely_whether_or_not_they_are_mirrored),
        TEST_CASE(too_few_or_degenerate_matches_fix_nothing),
        TEST_CASE(exact_matches_give_the_pose_with_the_sign_of_its_translation),
        TEST_CASE(the_pose_is_found_among_outliers_and_is_the_same_each_time),
        TEST_CASE(a_poses_error_is_the_larger_angle_and_ignores_the_translations_sign),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
