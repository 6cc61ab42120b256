/* Matching: which keypoints of two images show the same point. Each of a sample's fields has a twin that ends in 1, for
 * the second image, whose padded length may differ:
 *
 *   keypoints0    f32 [M,2]  x and y in pixels; the centre of the top left pixel is (0, 0)
 *   scores0       f32 [M]    the detector's confidence
 *   descriptors0  f32 [M,D]
 *   size0         i32 [2]    the image's width and height
 *   count0        i32        the first so many keypoints are real; the rest are zeros
 *   matches0      i32 [M]    the ground truth: the partner's index, CAIRN_UNMATCHED, or CAIRN_UNJUDGED, as in padding
 *
 * Scores, pictures and predictions also use these where a dataset gives them. A model does not.
 *
 *   image0        u8  [H,W]    grey
 *   homography    f32 [3,3]    from the first image's pixels to the second's
 *   intrinsics    f32 [2,3,3]  of both cameras
 *   pose          f32 [4,4]    from the first camera's frame to the second's
 *   to_files      f32 [2,3,3]  from each image's pixels to those of the file that it was resized from
 *
 * A model's outputs include `matches0`, i32 [N,M], and `matching_scores0`, f32 [N,M]. */
#pragma once

#include "tasks/geometry/ransac.h"
#include "tasks/task.h"

enum { CAIRN_UNMATCHED = -1, CAIRN_UNJUDGED = -2 };
enum { CAIRN_MATCH_PIXELS = 3 };         /* how near a homography must bring two keypoints */
enum { CAIRN_MAX_MATCHING_SIDE = 3200 }; /* of an image in which keypoints are looked for */

typedef struct {
    cairn_ints resize;
    bool picture;
} cairn_matching_predict;

/* The row of a `resize` option. It is a list of up to two numbers. */
#define CAIRN_RESIZE_OPTION(owner, sizes)                                                                              \
    {                                                                                                                  \
        CAIRN_ROW_(owner, resize, INTS, cairn_ints,                                                                    \
                   "[longer side] or [height, width] of each image; [] keeps its size"),                               \
            CAIRN_PRESET_(cairn_ints, int, sizes), .min = 16, .max = CAIRN_MAX_MATCHING_SIDE, .max_count = 2           \
    }

/* The fields of one image. */
typedef struct {
    int capacity, count, width, height;
    float *keypoints, *scores, *descriptors;
    int32_t *matches;
    uint8_t *image;
} cairn_matching_side;

/* A sample and its outputs by name. What they lack is NULL. */
typedef struct {
    cairn_matching_side side[2];
    int descriptor_dim;
    const float *homography, *intrinsics, *pose, *to_files;
    const int32_t *predicted; /* for each keypoint of the first image */
    const float *confidence;
} cairn_matching;

/* `outputs` may be NULL. */
cairn_matching cairn_matching_view(const cairn_fields *sample, const cairn_fields *outputs);

/* The partner that the model gave a keypoint of the first image. One that the second image lacks is none. */
static inline int cairn_predicted_partner(const cairn_matching *pair, int index) {
    return pair->predicted[index] < pair->side[1].count ? pair->predicted[index] : CAIRN_UNMATCHED;
}

static inline cairn_point cairn_keypoint_at(const cairn_matching_side *side, int64_t index) {
    return (cairn_point){side->keypoints[2 * index], side->keypoints[2 * index + 1]};
}

/* The keypoint `index` of the first image, and `partner` of the second. */
static inline cairn_point_pair cairn_matching_points(const cairn_matching *pair, int index, int partner) {
    return (cairn_point_pair){cairn_keypoint_at(&pair->side[0], index), cairn_keypoint_at(&pair->side[1], partner)};
}

/* The inputs and the truth of a sample with room for so many keypoints an image, with NULL data. The truth comes last.
 */
cairn_fields cairn_matching_shapes(int capacity, int descriptor_dim);

/* Fills the truth from the homography: two keypoints match if each is the other's nearest, and near enough. Without a
 * homography, no keypoint is judged. */
void cairn_matching_find_truth(const cairn_matching *pair);
