#include "tasks/stereo/parts.h"

#include "kernels/nn.h"
#include "tasks/dense/errors.h"

#include <math.h>

const cairn_score_spec cairn_stereo_scores[] = {
    {.name = "epe", .meaning = "mean absolute error, in pixels"},
    {.name = "epe_constant", .meaning = "the epe of the set's best single disparity"},
    {.name = "bad1", .meaning = "% of pixels whose error exceeds 1 px"},
    {.name = "bad2", .meaning = "% of pixels whose error exceeds 2 px"},
    {.name = "bad3", .meaning = "% of pixels whose error exceeds 3 px"},
    {.name = "d1", .meaning = "% of pixels whose error exceeds both 3 px and 5% of the truth (KITTI's D1)"},
    {0},
};

static const cairn_bad_rule rules[CAIRN_BAD_RULES] = {{"bad1", 1, 0}, {"bad2", 2, 0}, {"bad3", 3, 0}, {"d1", 3, 0.05}};

/* The histogram of true disparities follows the layout of a float: each octave from 2^-8 to 2^16 px has 2^13 bins. */
enum { LOW_OCTAVE = -8, HIGH_OCTAVE = 16, BIN_BITS = 13 };
enum { BINS = ((HIGH_OCTAVE - LOW_OCTAVE) << BIN_BITS) + 1 };

typedef struct {
    double weight, sum;
} bin;

typedef struct {
    cairn_dense_errors errors;
    bin histogram[BINS]; /* a pixel weighs what it does in epe */
} stereo_tally;

/* The mean over the images that have ground truth. */
nn_ratios cairn_stereo_record_scores(const nn_named *batch, const nn_named *outputs) {
    nn_tensor *valid = nn_find(batch, "valid");
    nn_tensor *error = nn_abs(nn_sub(nn_find(outputs, "disparity"), nn_find(batch, "disparity")));
    nn_tensor *pixels = nn_axis_dot(valid, NULL, NN_BATCH), *empty = nn_below(pixels, 1);
    nn_tensor *epes = nn_divide(nn_axis_dot(error, valid, NN_BATCH), nn_add(pixels, empty));
    return (nn_ratios){1, {{"epe", nn_sum(epes), nn_sum(nn_scale_shift(empty, -1, 1))}}};
}

cairn_tally *cairn_stereo_tally_start(cairn_protocol protocol, cairn_arena *arena) {
    stereo_tally *totals = CAIRN_NEW(arena, stereo_tally, 1);
    totals->errors = (cairn_dense_errors){.rules = rules, .protocol = protocol};
    return (cairn_tally *)totals;
}

static uint32_t leading_bits(float value) {
    return cairn_bits_of(value) >> (23 - BIN_BITS);
}

static uint32_t bin_of(float disparity) {
    const float low = 1.0f / (1 << -LOW_OCTAVE), high = 1 << HIGH_OCTAVE;
    return leading_bits(fminf(fmaxf(disparity, low), high)) - leading_bits(low);
}

cairn_scores cairn_stereo_tally_add(cairn_tally *tally, const cairn_fields *sample, const cairn_fields *outputs) {
    stereo_tally *totals = (stereo_tally *)tally;
    cairn_dense pair = cairn_dense_view(&cairn_task_stereo, sample, outputs);
    cairn_pair_errors own = cairn_dense_errors_add(&totals->errors, &pair);
    for (int64_t i = 0; own.scores.count && i < cairn_dense_pixels(&pair); i++) {
        if (!cairn_dense_is_scored(&totals->errors, &pair, i))
            continue;
        bin *slot = &totals->histogram[bin_of(pair.truth[i])];
        slot->weight += own.weight;
        slot->sum += own.weight * pair.truth[i];
    }
    return own.scores;
}

/* The best constant is the weighted median. Every other bin lies wholly on one side of it, so its sum gives its
 * error exactly; only the spread inside the median's own bin is lost. */
static double constant_epe(const stereo_tally *totals) {
    const bin *median = totals->histogram;
    for (double below = 0; below + median->weight < totals->errors.epe_weight / 2; median++)
        below += median->weight;
    double constant = median->sum / median->weight, sum = 0;
    for (int i = 0; i < BINS; i++)
        sum += fabs(totals->histogram[i].sum - constant * totals->histogram[i].weight);
    return sum / totals->errors.epe_weight;
}

cairn_scores cairn_stereo_tally_scores(const cairn_tally *tally) {
    const stereo_tally *totals = (const stereo_tally *)tally;
    if (totals->errors.epe_weight == 0)
        return (cairn_scores){0};
    return cairn_dense_errors_scores(&totals->errors, (struct cairn_score){"epe_constant", constant_epe(totals)});
}
