/* What a sample's geometry says of its matches. */
#include "tasks/matching/parts.h"

#include "tasks/geometry/homography.h"
#include "tasks/geometry/pose.h"

static const double max_distance2 = CAIRN_MATCH_PIXELS * CAIRN_MATCH_PIXELS, max_epipolar_distance2 = 5e-4;

/* Among those that are near enough. Ties go to the lowest index, since SIFT repeats a point for each orientation. */
static int nearest_in_second(const cairn_matching *pair, cairn_point place) {
    int nearest = CAIRN_UNMATCHED;
    double least = max_distance2;
    for (int j = 0; j < pair->side[1].count; j++) {
        double distance2 = cairn_point_distance2(place, cairn_keypoint_at(&pair->side[1], j));
        if (distance2 < least) {
            least = distance2;
            nearest = j;
        }
    }
    return nearest;
}

static int nearest_in_first(const cairn_matching *pair, const cairn_mat3 *homography, int partner) {
    int nearest = CAIRN_UNMATCHED;
    double least = max_distance2;
    for (int i = 0; i < pair->side[0].count; i++) {
        double distance2 = cairn_homography_distance2(homography, cairn_matching_points(pair, i, partner));
        if (distance2 < least) {
            least = distance2;
            nearest = i;
        }
    }
    return nearest;
}

void cairn_matching_find_truth(const cairn_matching *pair) {
    const cairn_matching_side *first = &pair->side[0], *second = &pair->side[1];
    for (const cairn_matching_side *side = first; side <= second; side++)
        for (int i = 0; i < side->capacity; i++)
            side->matches[i] = i < side->count && pair->homography ? CAIRN_UNMATCHED : CAIRN_UNJUDGED;
    if (!pair->homography)
        return;
    cairn_mat3 homography = cairn_mat3_load(pair->homography, 3);
    for (int i = 0; i < first->count; i++) {
        int j = nearest_in_second(pair, cairn_mat3_map(homography, cairn_keypoint_at(first, i)));
        if (j >= 0 && nearest_in_first(pair, &homography, j) == i) {
            first->matches[i] = j;
            second->matches[j] = i;
        }
    }
}

cairn_point_pair cairn_matching_normalise(const cairn_matching *pair, cairn_point_pair points) {
    return (cairn_point_pair){cairn_mat3_map(cairn_mat3_inverse(cairn_mat3_load(pair->intrinsics, 3)), points.from),
                              cairn_mat3_map(cairn_mat3_inverse(cairn_mat3_load(pair->intrinsics + 9, 3)), points.to)};
}

static cairn_match_verdict verdict(bool right) {
    return right ? CAIRN_MATCH_RIGHT : CAIRN_MATCH_WRONG;
}

cairn_match_verdict cairn_matching_judge(const cairn_matching *pair, int index, int partner) {
    cairn_point_pair points = cairn_matching_points(pair, index, partner);
    if (pair->pose)
        return verdict(cairn_epipolar_distance2(cairn_pose_load(pair->pose), cairn_matching_normalise(pair, points)) <
                       max_epipolar_distance2);
    if (pair->homography) {
        cairn_mat3 homography = cairn_mat3_load(pair->homography, 3);
        return verdict(cairn_homography_distance2(&homography, points) < max_distance2);
    }
    const int32_t *truth = pair->side[0].matches;
    return truth && truth[index] != CAIRN_UNJUDGED ? verdict(truth[index] == partner) : CAIRN_MATCH_UNKNOWN;
}
