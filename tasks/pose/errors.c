/* How far one pose is from another: ADD and ADD-S (Hinterstoisser et al., 2012), and BOP's three (Hodan et al., 2020).
 */
#include "tasks/pose/parts.h"

#include "kernels/render.h"

#include <math.h>
#include <stdlib.h>

static double distance2(cairn_vec3 a, cairn_vec3 b) {
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) + (a.z - b.z) * (a.z - b.z);
}

static cairn_vec3 placed(const cairn_mesh *mesh, const cairn_pose *pose, int vertex) {
    return cairn_pose_apply(pose, cairn_vec3_load(mesh->vertices[vertex].position));
}

static bool is_finite(cairn_pose pose) {
    return isfinite(cairn_mat3_dot(pose.rotation, pose.rotation) + cairn_vec3_dot(pose.translation, pose.translation));
}

static int by_x(const void *a, const void *b) {
    double first = ((const cairn_vec3 *)a)->x, second = ((const cairn_vec3 *)b)->x;
    return (first > second) - (first < second);
}

/* It searches outwards along x, until x alone is too far. */
static double distance_to_nearest(const cairn_vec3 *sorted, int count, cairn_vec3 point) {
    int start = 0;
    for (int end = count; start < end;) {
        int middle = (start + end) / 2;
        if (sorted[middle].x < point.x)
            start = middle + 1;
        else
            end = middle;
    }
    double best = INFINITY;
    for (int step = -1; step <= 1; step += 2)
        for (int i = start - (step < 0); i >= 0 && i < count && pow(sorted[i].x - point.x, 2) < best; i += step) {
            double squared = distance2(sorted[i], point);
            best = squared < best ? squared : best;
        }
    return sqrt(best);
}

double cairn_add_error(const cairn_known_object *object, cairn_pose estimate, cairn_pose truth) {
    if (!is_finite(estimate))
        return INFINITY;
    cairn_arena scratch = {0};
    int count = object->mesh.vertex_count;
    bool symmetric = object->symmetries.count > 1;
    cairn_vec3 *estimated = CAIRN_NEW(&scratch, cairn_vec3, count);
    for (int i = 0; i < count; i++)
        estimated[i] = placed(&object->mesh, &estimate, i);
    if (symmetric)
        qsort(estimated, (size_t)count, sizeof *estimated, by_x);
    double sum = 0;
    for (int i = 0; i < count; i++) {
        cairn_vec3 point = placed(&object->mesh, &truth, i);
        sum += symmetric ? distance_to_nearest(estimated, count, point) : sqrt(distance2(estimated[i], point));
    }
    cairn_arena_free(&scratch);
    return sum / count;
}

static cairn_vec3 projected(const float *K, cairn_vec3 p) {
    return (cairn_vec3){(K[0] * p.x + K[1] * p.y) / p.z + K[2], K[4] * p.y / p.z + K[5], 0};
}

/* The farthest that a vertex is off, under the symmetry that makes that least: in space or, given K, in pixels. */
static double largest_distance(const cairn_known_object *object, cairn_pose estimate, cairn_pose truth,
                               const float *K) {
    double best = INFINITY;
    for (int s = 0; s < object->symmetries.count; s++) {
        cairn_pose twin = cairn_pose_product(truth, object->symmetries.at[s]);
        double worst = 0;
        for (int i = 0; i < object->mesh.vertex_count && worst < best; i++) {
            cairn_vec3 a = placed(&object->mesh, &estimate, i), b = placed(&object->mesh, &twin, i);
            worst = fmax(worst, K ? distance2(projected(K, a), projected(K, b)) : distance2(a, b));
        }
        best = fmin(best, worst);
    }
    return sqrt(best);
}

/* What turns a pixel's depth into its distance from the camera. */
static double ray_length(const cairn_pose_sample *sample, int64_t pixel) {
    int64_t row = pixel / sample->width, column = pixel % sample->width;
    double x = ((double)column - sample->K[2]) / sample->K[0], y = ((double)row - sample->K[5]) / sample->K[4];
    return sqrt(x * x + y * y + 1);
}

static void find_vsd(const cairn_pose_sample *sample, const cairn_known_object *object, const cairn_pose poses[2],
                     double delta, double *vsd) {
    cairn_arena scratch = {0};
    const float *estimate = cairn_pose_render(sample, &object->mesh, poses[0], &scratch);
    const float *truth = cairn_pose_render(sample, &object->mesh, poses[1], &scratch);
    double either = 0, agreeing[CAIRN_BOP_STEPS] = {0};
    for (int64_t i = 0; i < (int64_t)sample->height * sample->width; i++) {
        double guessed = estimate[CAIRN_RENDERED_FLOATS * i + 3], real = truth[CAIRN_RENDERED_FLOATS * i + 3];
        if (!guessed && !real)
            continue;
        double length = ray_length(sample, i);
        double farthest = sample->depth[i] > 0 ? sample->depth[i] + delta / length : INFINITY;
        bool in_truth = real && real <= farthest, in_estimate = guessed && (guessed <= farthest || in_truth);
        either += in_truth || in_estimate;
        for (int step = 0; in_truth && in_estimate && step < CAIRN_BOP_STEPS; step++)
            agreeing[step] += fabs(guessed - real) * length < 0.05 * (step + 1) * object->diameter;
    }
    for (int step = 0; either && step < CAIRN_BOP_STEPS; step++)
        vsd[step] = 1 - agreeing[step] / either;
    cairn_arena_free(&scratch);
}

cairn_pose_errors cairn_pose_errors_of(const cairn_pose_sample *sample, const cairn_known_object *object,
                                       cairn_pose estimate, cairn_pose truth, double vsd_delta) {
    cairn_pose_errors errors = {.add = cairn_add_error(object, estimate, truth), .mssd = INFINITY, .mspd = INFINITY};
    for (int step = 0; step < CAIRN_BOP_STEPS; step++)
        errors.vsd[step] = 1;
    if (!is_finite(estimate))
        return errors;
    errors.mssd = largest_distance(object, estimate, truth, NULL);
    errors.mspd = largest_distance(object, estimate, truth, sample->K) * 640 / sample->width;
    if (sample->depth)
        find_vsd(sample, object, (cairn_pose[]){estimate, truth}, vsd_delta, errors.vsd);
    return errors;
}
