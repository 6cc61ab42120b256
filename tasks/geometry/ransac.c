#include "tasks/geometry/ransac.h"

#include "core/random.h"

#include <math.h>

enum { MAX_REDRAWS = 1000 };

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

/* Moves the sample to the front. */
static bool draw_sample(const cairn_ransac *method, cairn_point_pair *matches, int count, cairn_random *random) {
    for (int draw = 0; draw < MAX_REDRAWS; draw++) {
        for (int i = 0; i < method->sample_size; i++)
            swap(&matches[i], &matches[i + cairn_random_below(random, count - i)]);
        if (!method->is_plausible || method->is_plausible(matches))
            return true;
    }
    return false;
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
        if (!draw_sample(method, matches, count, &random))
            break;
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
