#include "tasks/geometry/pose.h"

#include "tasks/geometry/five_point.h"

#include <math.h>

cairn_pose cairn_pose_load(const float *values) {
    return (cairn_pose){cairn_mat3_load(values, 4), {values[3], values[7], values[11]}};
}

void cairn_pose_store(cairn_pose pose, float *values) {
    cairn_mat3_store(pose.rotation, values, 4);
    values[3] = (float)pose.translation.x;
    values[7] = (float)pose.translation.y;
    values[11] = (float)pose.translation.z;
}

static cairn_vec3 ray(cairn_point p) {
    return (cairn_vec3){p.x, p.y, 1};
}

/* The epipolar equation's residual, and the normals of the two epipolar lines, all squared. */
typedef struct {
    double residual, first, second;
} epipolar_terms;

static epipolar_terms epipolar(const cairn_mat3 *essential, cairn_point_pair match) {
    cairn_vec3 second = cairn_mat3_apply(*essential, ray(match.from));
    cairn_vec3 first = cairn_mat3_apply(cairn_mat3_transpose(*essential), ray(match.to));
    double residual = cairn_vec3_dot(second, ray(match.to));
    return (epipolar_terms){residual * residual, first.x * first.x + first.y * first.y,
                            second.x * second.x + second.y * second.y};
}

static double sampson_distance2(const cairn_mat3 *essential, cairn_point_pair match) {
    epipolar_terms terms = epipolar(essential, match);
    return terms.residual / (terms.first + terms.second);
}

double cairn_epipolar_distance2(cairn_pose pose, cairn_point_pair match) {
    cairn_mat3 essential = cairn_mat3_product(cairn_mat3_crossing(pose.translation), pose.rotation);
    epipolar_terms terms = epipolar(&essential, match);
    return terms.residual / terms.first + terms.residual / terms.second;
}

static double length(cairn_vec3 v) {
    return sqrt(cairn_vec3_dot(v, v));
}

/* For E = [t]x R with |t| = 1, E's cofactors are t t^T R, whose columns lie along t; and R is those less [t]x E. The
 * four poses come from the signs of t and of E. */
static cairn_pose decompose(cairn_mat3 essential, int variant) {
    double scale = (variant & 1 ? -1 : 1) * sqrt(2 / cairn_mat3_dot(essential, essential));
    essential = cairn_mat3_mix(scale, essential, 0, essential);
    cairn_mat3 cofactors = cairn_mat3_cofactors(essential), columns = cairn_mat3_transpose(cofactors);
    cairn_vec3 t = cairn_mat3_row(columns, 0);
    for (int i = 1; i < 3; i++)
        if (length(cairn_mat3_row(columns, i)) > length(t))
            t = cairn_mat3_row(columns, i);
    double unit = (variant & 2 ? -1 : 1) / length(t);
    t = (cairn_vec3){unit * t.x, unit * t.y, unit * t.z};
    return (cairn_pose){cairn_mat3_mix(1, cofactors, -1, cairn_mat3_product(cairn_mat3_crossing(t), essential)), t};
}

/* The depths solve d1 b = d0 a + t. Crossing that with a or b leaves one of them. */
static bool is_in_front(cairn_pose pose, cairn_point_pair match) {
    cairn_vec3 a = cairn_mat3_apply(pose.rotation, ray(match.from)), b = ray(match.to), normal = cairn_vec3_cross(a, b);
    return cairn_vec3_dot(cairn_vec3_cross(b, pose.translation), normal) > 0 &&
           cairn_vec3_dot(cairn_vec3_cross(a, pose.translation), normal) > 0;
}

bool cairn_pose_fit(cairn_point_pair *matches, int count, double threshold, cairn_pose *pose) {
    static const cairn_ransac method = {.sample_size = 5,
                                        .max_iterations = 1000,
                                        .confidence = 0.99999,
                                        .solve = cairn_five_point,
                                        .distance2 = sampson_distance2};
    cairn_mat3 essential;
    int inliers = cairn_ransac_fit(&method, threshold, matches, count, &essential), best = 0;
    for (int variant = 0; inliers && variant < 4; variant++) {
        cairn_pose candidate = decompose(essential, variant);
        int in_front = 0;
        for (int i = 0; i < inliers; i++)
            in_front += is_in_front(candidate, matches[i]);
        if (in_front > best) {
            best = in_front;
            *pose = candidate;
        }
    }
    return best > 0;
}

static double degrees_of(double cosine) {
    return acos(fmin(fmax(cosine, -1), 1)) * 180 / M_PI;
}

double cairn_pose_error(cairn_pose fitted, cairn_pose truth) {
    double turned = (cairn_mat3_dot(fitted.rotation, truth.rotation) - 1) / 2;
    double moved = fabs(cairn_vec3_dot(fitted.translation, truth.translation)) /
                   (length(fitted.translation) * length(truth.translation));
    return fmax(degrees_of(turned), degrees_of(moved));
}
