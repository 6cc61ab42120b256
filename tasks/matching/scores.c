#include "tasks/matching/parts.h"

#include "kernels/nn.h"
#include "tasks/geometry/homography.h"
#include "tasks/geometry/pose.h"

#include <math.h>

enum { PRECISION, RECALL, MATCHING_SCORE, AUC_RANSAC, AUC_DLT, AUC5, AUC10, AUC20, SCORES };

const cairn_score_spec cairn_matching_scores[] = {
    [PRECISION] = {"precision", "% of the predicted matches that are right", true},
    [RECALL] = {"recall", "% of the true matches that are predicted", true},
    [MATCHING_SCORE] = {"matching_score", "% of the first image's keypoints that are matched rightly", true},
    [AUC_RANSAC] = {"auc_ransac", "% area under the curve of corner errors up to 10 px, of homographies by RANSAC",
                    true},
    [AUC_DLT] = {"auc_dlt", "% area under the curve of corner errors up to 10 px, of homographies by least squares",
                 true},
    [AUC5] = {"auc5", "% area under the curve of pose errors up to 5 degrees", true},
    [AUC10] = {"auc10", "% area under the curve of pose errors up to 10 degrees", true},
    [AUC20] = {"auc20", "% area under the curve of pose errors up to 20 degrees", true},
    [SCORES] = {0},
};

/* A score is (sum + bonus) / pairs. */
typedef struct {
    struct total {
        double pairs, sum, bonus;
    } of[SCORES];
} matching_tally;

cairn_tally *cairn_matching_tally_start(cairn_protocol protocol, cairn_arena *arena) {
    (void)protocol;
    return (cairn_tally *)CAIRN_NEW(arena, matching_tally, 1);
}

static void note(cairn_scores *own, const char *name, double value) {
    own->at[own->count++] = (struct cairn_score){name, value};
}

/* A share of nothing is 0. */
static void add_share(matching_tally *totals, int score, int part, int whole, cairn_scores *own) {
    double percent = whole ? 100.0 * part / whole : 0;
    totals->of[score].pairs++;
    totals->of[score].sum += percent;
    note(own, cairn_matching_scores[score].name, percent);
}

/* The curve of the share of errors below x joins its steps by straight lines. Each error adds a bar that reaches to the
 * limit, and the triangles between the steps add up to half of the largest error. So no error needs to be kept. */
static void add_error(struct total *auc, double error, double limit) {
    auc->pairs++;
    if (error < limit) {
        auc->sum += 100 * (1 - error / limit);
        auc->bonus = fmax(auc->bonus, 100 * error / limit / 2);
    }
}

static void add_true_matches(matching_tally *totals, const cairn_matching *pair, cairn_scores *own) {
    const int32_t *truth = pair->side[0].matches;
    int right = 0, predicted = 0, wanted = 0;
    for (int i = 0; i < pair->side[0].count; i++) {
        right += truth[i] >= 0 && cairn_predicted_partner(pair, i) == truth[i];
        predicted += truth[i] != CAIRN_UNJUDGED && cairn_predicted_partner(pair, i) >= 0;
        wanted += truth[i] >= 0;
    }
    add_share(totals, RECALL, right, wanted, own);
    add_share(totals, PRECISION, right, predicted, own);
}

typedef CAIRN_LIST(cairn_point_pair) point_pairs;

static void add_homography(matching_tally *totals, const cairn_matching *pair, point_pairs matches, cairn_scores *own) {
    const double limit = 10;
    for (int score = AUC_RANSAC; score <= AUC_DLT; score++) {
        cairn_mat3 fitted, truth = cairn_mat3_load(pair->homography, 3);
        bool found = score == AUC_DLT
                         ? cairn_homography_fit(matches.at, matches.count, &fitted)
                         : cairn_homography_fit_robustly(matches.at, matches.count, CAIRN_MATCH_PIXELS, &fitted);
        double error =
            found ? cairn_homography_error(fitted, truth, pair->side[0].width, pair->side[0].height) : INFINITY;
        add_error(&totals->of[score], error, limit);
        note(own, score == AUC_DLT ? "corner_error_dlt" : "corner_error_ransac", error);
    }
}

static void add_pose(matching_tally *totals, const cairn_matching *pair, point_pairs matches, cairn_scores *own) {
    int right = 0;
    for (int i = 0; i < pair->side[0].count; i++)
        right += cairn_predicted_partner(pair, i) >= 0 &&
                 cairn_matching_judge(pair, i, cairn_predicted_partner(pair, i)) == CAIRN_MATCH_RIGHT;
    add_share(totals, PRECISION, right, matches.count, own);
    add_share(totals, MATCHING_SCORE, right, pair->side[0].count, own);

    for (int i = 0; i < matches.count; i++)
        matches.at[i] = cairn_matching_normalise(pair, matches.at[i]);
    double first_fx = pair->intrinsics[0], second_fy = pair->intrinsics[9 + 4], error = INFINITY;
    cairn_pose fitted;
    if (cairn_pose_fit(matches.at, matches.count, 2 / (first_fx + second_fy), &fitted))
        error = cairn_pose_error(fitted, cairn_pose_load(pair->pose));
    add_error(&totals->of[AUC5], error, 5);
    add_error(&totals->of[AUC10], error, 10);
    add_error(&totals->of[AUC20], error, 20);
    note(own, "pose_error", error);
}

cairn_scores cairn_matching_tally_add(cairn_tally *tally, const cairn_fields *sample, const cairn_fields *outputs) {
    matching_tally *totals = (matching_tally *)tally;
    cairn_matching pair = cairn_matching_view(sample, outputs);
    cairn_arena scratch = {0};
    point_pairs matches = {0};
    for (int i = 0; i < pair.side[0].count; i++)
        if (cairn_predicted_partner(&pair, i) >= 0)
            CAIRN_PUSH(&scratch, &matches, cairn_matching_points(&pair, i, cairn_predicted_partner(&pair, i)));
    cairn_scores own = {0};
    if (pair.pose)
        add_pose(totals, &pair, matches, &own);
    else if (pair.side[0].matches)
        add_true_matches(totals, &pair, &own);
    if (pair.homography)
        add_homography(totals, &pair, matches, &own);
    cairn_arena_free(&scratch);
    return own;
}

cairn_scores cairn_matching_tally_scores(const cairn_tally *tally) {
    cairn_scores scores = {0};
    for (int score = 0; score < SCORES; score++) {
        struct total total = ((const matching_tally *)tally)->of[score];
        if (total.pairs)
            note(&scores, cairn_matching_scores[score].name, (total.sum + total.bonus) / total.pairs);
    }
    return scores;
}

static nn_tensor *at_least(nn_tensor *indices, int least) {
    return nn_below(nn_scale(indices, -1), 0.5F - (float)least);
}

/* Over all keypoints of the batch, and not pair by pair. */
nn_ratios cairn_matching_record_scores(const nn_named *batch, const nn_named *outputs) {
    nn_tensor *truth = nn_float(nn_find(batch, "matches0")), *predicted = nn_float(nn_find(outputs, "matches0"));
    nn_tensor *wanted = at_least(truth, 0), *judged = at_least(truth, CAIRN_UNMATCHED);
    nn_tensor *right = nn_scale(nn_dot(wanted, nn_below(nn_abs(nn_sub(predicted, truth)), 0.5F)), 100);
    return (nn_ratios){
        2, {{"precision", right, nn_dot(at_least(predicted, 0), judged)}, {"recall", right, nn_sum(wanted)}}};
}
