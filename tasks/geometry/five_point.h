#pragma once

#include "tasks/geometry/ransac.h"

/* The essential matrices that fit five matches of normalised points, and their number. */
int cairn_five_point(const cairn_point_pair *matches, cairn_mat3 solutions[CAIRN_MAX_SOLUTIONS]);
