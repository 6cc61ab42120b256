#include "tasks/matching/geometry/ransac.h"

#include "core/random.h"

#include <math.h>
#include <stdbool.h>

static void swap(cairn_point_pair *a, cairn_point_pair *b) {
    cairn_point_pair first = *a;
    *a = *b;
    *b = first;
}

static int gather_inliers(const cairn_ransac *method, double threshold, const cairn_mat3 *model,
                          cairn_point_pair *matches, int count) {
    int inliers = 0;
    for (int i = 0; i < count; i++)
        if (method->distance2(model, matches[i]) <= threshold * threshold)
            swap(&matches[inliers++], &matches[i]);
    return inliers;
}

static bool is_confident(const cairn_ransac *method, int iterations, double inlier_share) {
    return pow(1 - pow(inlier_share, method->sample_size), iterations) < 1 - method->confidence;
}

int cairn_ransac_fit(const cairn_ransac *method, double threshold, cairn_point_pair *matches, int count,
                     cairn_mat3 *model) {
    if (count < method->sample_size)
        return 0;
    cairn_random random = cairn_random_named(0, "ransac");
    int best = 0;
    for (int done = 0; done < method->max_iterations && !is_confident(method, done, (double)best / count); done++) {
        for (int i = 0; i < method->sample_size; i++)
            swap(&matches[i], &matches[i + cairn_random_below(&random, count - i)]);
        cairn_mat3 solutions[CAIRN_MAX_SOLUTIONS];
        for (int i = 0, found = method->solve(matches, solutions); i < found; i++) {
            int inliers = gather_inliers(method, threshold, &solutions[i], matches, count);
            if (inliers > best && inliers >= method->sample_size) {
                best = inliers;
                *model = solutions[i];
            }
        }
    }
    return best ? gather_inliers(method, threshold, model, matches, count) : 0;
}
