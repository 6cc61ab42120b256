/* End-point errors and rates of bad pixels, of one pair and of a set. */
#pragma once

#include "tasks/dense/dense.h"

/* A pixel is bad if its error exceeds both a number of pixels and a share of the true vector's length. */
typedef struct {
    const char *name;
    double pixels, share;
} cairn_bad_rule;

enum { CAIRN_BAD_RULES = 4 };

/* Start it with its first two members. */
typedef struct {
    const cairn_bad_rule *rules; /* CAIRN_BAD_RULES of them */
    cairn_protocol protocol;
    double epe_sum, epe_weight;
    double bad[CAIRN_BAD_RULES], bad_weight;
} cairn_dense_errors;

typedef struct {
    cairn_scores scores; /* epe, then each rule's percentage; none without ground truth */
    double weight;       /* of each scored pixel in the set's epe */
} cairn_pair_errors;

bool cairn_dense_is_scored(const cairn_dense_errors *errors, const cairn_dense *pair, int64_t i);

cairn_pair_errors cairn_dense_errors_add(cairn_dense_errors *errors, const cairn_dense *pair);

/* epe, then the epe of a baseline, then the rules. */
cairn_scores cairn_dense_errors_scores(const cairn_dense_errors *errors, struct cairn_score baseline);

const char *cairn_dense_averaging_text(cairn_averaging averaging);
