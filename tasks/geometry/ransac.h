/* Fitting a 3x3 matrix to matches of which some are wrong. */
#pragma once

#include "tasks/geometry/mat3.h"

#include <stdbool.h>

enum { CAIRN_MAX_SOLUTIONS = 10 };

/* One scene point in two images. */
typedef struct {
    cairn_point from, to;
} cairn_point_pair;

typedef struct {
    int sample_size, max_iterations;
    double confidence; /* it stops once a sample of inliers alone has been drawn with this probability */
    int (*solve)(const cairn_point_pair *sample, cairn_mat3 solutions[CAIRN_MAX_SOLUTIONS]); /* counts them */
    double (*distance2)(const cairn_mat3 *model, cairn_point_pair match);                    /* squared */
    bool (*is_plausible)(const cairn_point_pair *sample); /* optional; a sample that is not costs no iteration */
} cairn_ransac;

/* Finds the model with most matches within `threshold`, moves those to the front and counts them; 0 if there is no
 * model. Its draws are the same in every call, so the result depends on the arguments alone. */
int cairn_ransac_fit(const cairn_ransac *method, double threshold, cairn_point_pair *matches, int count,
                     cairn_mat3 *model);
