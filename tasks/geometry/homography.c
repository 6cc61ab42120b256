#include "tasks/geometry/homography.h"

#include "tasks/geometry/algebra.h"

#include <math.h>

/* Moves one side's points to mean zero and unit spread, without which the equations are badly conditioned. */
static cairn_mat3 conditioner(const cairn_point_pair *matches, int count, bool second) {
    cairn_point mean = {0, 0};
    double squares = 0;
    for (int i = 0; i < count; i++) {
        cairn_point p = second ? matches[i].to : matches[i].from;
        mean = (cairn_point){mean.x + p.x / count, mean.y + p.y / count};
    }
    for (int i = 0; i < count; i++)
        squares += cairn_point_distance2(second ? matches[i].to : matches[i].from, mean);
    double scale = sqrt(2 * count / squares);
    return (cairn_mat3){{{scale, 0, -scale * mean.x}, {0, scale, -scale * mean.y}, {0, 0, 1}}};
}

bool cairn_homography_fit(const cairn_point_pair *matches, int count, cairn_mat3 *homography) {
    if (count < 4)
        return false;
    cairn_mat3 first = conditioner(matches, count, false), second = conditioner(matches, count, true), fitted;
    cairn_equations equations = {0};
    for (int i = 0; i < count; i++) {
        cairn_point p = cairn_mat3_map(first, matches[i].from), q = cairn_mat3_map(second, matches[i].to);
        cairn_equations_add(&equations, (cairn_vec3){1, 0, -q.x}, (cairn_vec3){p.x, p.y, 1});
        cairn_equations_add(&equations, (cairn_vec3){0, 1, -q.y}, (cairn_vec3){p.x, p.y, 1});
    }
    cairn_equations_solve(equations, 1, &fitted);
    *homography = cairn_mat3_product(cairn_mat3_inverse(second), cairn_mat3_product(fitted, first));
    return fabs(cairn_mat3_determinant(fitted)) > 1e-9 && isnormal(cairn_mat3_determinant(*homography));
}

double cairn_homography_distance2(const cairn_mat3 *homography, cairn_point_pair match) {
    return cairn_point_distance2(cairn_mat3_map(*homography, match.from), match.to);
}

static int solve_four(const cairn_point_pair *sample, cairn_mat3 solutions[CAIRN_MAX_SOLUTIONS]) {
    return cairn_homography_fit(sample, 4, solutions);
}

/* A view of a plane keeps the sense of every three points, or mirrors them all. */
static bool turns_alike(const cairn_point_pair *sample) {
    int kept = 0, mirrored = 0;
    for (int i = 0; i < 4; i++) {
        cairn_point_pair a = sample[i], b = sample[(i + 1) % 4], c = sample[(i + 2) % 4];
        double agreement = cairn_point_turn(a.from, b.from, c.from) * cairn_point_turn(a.to, b.to, c.to);
        kept += agreement > 0;
        mirrored += agreement < 0;
    }
    return kept == 4 || mirrored == 4;
}

bool cairn_homography_fit_robustly(cairn_point_pair *matches, int count, double pixels, cairn_mat3 *homography) {
    static const cairn_ransac method = {.sample_size = 4,
                                        .max_iterations = 3000,
                                        .confidence = 0.995,
                                        .solve = solve_four,
                                        .distance2 = cairn_homography_distance2,
                                        .is_plausible = turns_alike};
    return cairn_homography_fit(matches, cairn_ransac_fit(&method, pixels, matches, count, homography), homography);
}

cairn_point cairn_image_corner(int width, int height, int corner) {
    return (cairn_point){corner == 1 || corner == 2 ? width - 1 : 0, corner >= 2 ? height - 1 : 0};
}

double cairn_homography_error(cairn_mat3 fitted, cairn_mat3 truth, int width, int height) {
    double sum = 0;
    for (int i = 0; i < 4; i++) {
        cairn_point corner = cairn_image_corner(width, height, i);
        sum += sqrt(cairn_point_distance2(cairn_mat3_map(fitted, corner), cairn_mat3_map(truth, corner)));
    }
    return sum / 4;
}
