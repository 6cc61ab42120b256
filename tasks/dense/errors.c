#include "tasks/dense/errors.h"

typedef struct {
    double pixels, error, bad[CAIRN_BAD_RULES];
} sums;

bool cairn_dense_is_scored(const cairn_dense_errors *errors, const cairn_dense *pair, int64_t i) {
    double limit = errors->protocol.limit;
    return pair->valid[i] && (limit == 0 || cairn_dense_length(pair, pair->truth, i) < limit);
}

static sums sum_over_pixels(const cairn_dense_errors *errors, const cairn_dense *pair) {
    const cairn_bad_rule *rules = errors->rules;
    sums sum = {0};
    for (int64_t i = 0; pair->truth && pair->valid && i < cairn_dense_pixels(pair); i++) {
        double error = cairn_dense_error(pair, i);
        bool scored = cairn_dense_is_scored(errors, pair, i);
        /* Multiplying lets a prediction that is not finite show even where there is no truth. */
        sum.error += scored * error;
        if (!scored)
            continue;
        sum.pixels++;
        double length = cairn_dense_length(pair, pair->truth, i);
        for (int rule = 0; rule < CAIRN_BAD_RULES; rule++) /* written so that NaN is bad */
            sum.bad[rule] += !(error <= rules[rule].pixels || error <= rules[rule].share * length);
    }
    return sum;
}

static void add_rates(cairn_scores *scores, const cairn_bad_rule *rules, const double *bad, double all) {
    for (int rule = 0; rule < CAIRN_BAD_RULES; rule++)
        scores->at[scores->count++] = (struct cairn_score){rules[rule].name, 100 * bad[rule] / all};
}

cairn_pair_errors cairn_dense_errors_add(cairn_dense_errors *errors, const cairn_dense *pair) {
    sums sum = sum_over_pixels(errors, pair);
    if (sum.pixels == 0)
        return (cairn_pair_errors){0};
    double epe_weight = errors->protocol.averaging == CAIRN_ALL_OVER_PIXELS ? 1 : 1 / sum.pixels;
    double bad_weight = errors->protocol.averaging == CAIRN_OVER_IMAGES ? 1 / sum.pixels : 1;
    errors->epe_sum += epe_weight * sum.error;
    errors->epe_weight += epe_weight * sum.pixels;
    for (int rule = 0; rule < CAIRN_BAD_RULES; rule++)
        errors->bad[rule] += bad_weight * sum.bad[rule];
    errors->bad_weight += bad_weight * sum.pixels;

    cairn_pair_errors own = {{1, {{"epe", sum.error / sum.pixels}}}, epe_weight};
    add_rates(&own.scores, errors->rules, sum.bad, sum.pixels);
    return own;
}

cairn_scores cairn_dense_errors_scores(const cairn_dense_errors *errors, struct cairn_score baseline) {
    cairn_scores scores = {2, {{"epe", errors->epe_sum / errors->epe_weight}, baseline}};
    add_rates(&scores, errors->rules, errors->bad, errors->bad_weight);
    return scores;
}

const char *cairn_dense_averaging_text(cairn_averaging averaging) {
    if (averaging == CAIRN_ALL_OVER_PIXELS)
        return "every score over all scored pixels of the set";
    return averaging == CAIRN_OVER_IMAGES
               ? "every score over each image, then over images"
               : "epe over each image, then over images; rates over all scored pixels of the set";
}
