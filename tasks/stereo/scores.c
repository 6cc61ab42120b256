#include "tasks/stereo/parts.h"

#include "kernels/nn.h"

#include <math.h>

/* A pixel is bad if its error exceeds both a number of pixels and a share of the true disparity. */
static const struct {
    const char *name;
    double pixels, share;
} rules[] = {{"bad1", 1, 0}, {"bad2", 2, 0}, {"bad3", 3, 0}, {"d1", 3, 0.05}};

/* The histogram of true disparities follows the layout of a float: each octave from 2^-8 to 2^16 px has 2^13 bins. */
enum { RULES = CAIRN_COUNT(rules), LOW_OCTAVE = -8, HIGH_OCTAVE = 16, BIN_BITS = 13 };
enum { BINS = ((HIGH_OCTAVE - LOW_OCTAVE) << BIN_BITS) + 1 };

typedef struct {
    double weight, sum;
} bin;

typedef struct {
    cairn_averaging averaging;
    double images, epe_sum;
    double bad[RULES], bad_weight;
    bin histogram[BINS]; /* each image weighs 1 in all */
} stereo_tally;

typedef struct {
    cairn_stereo truth;
    const float *predicted;
    int64_t pixels, valid;
    double epe;
} scored_image;

static scored_image score_image(const cairn_fields *batch, const cairn_fields *outputs, int64_t index) {
    cairn_fields sample = cairn_fields_sample(batch, index), output = cairn_fields_sample(outputs, index);
    scored_image image = {.truth = cairn_stereo_view(&sample), .predicted = cairn_stereo_view(&output).disparity};
    if (!image.truth.disparity || !image.truth.valid)
        return image;
    image.pixels = (int64_t)image.truth.height * image.truth.width;
    double sum = 0;
    for (int64_t i = 0; i < image.pixels; i++) {
        /* Multiplying by the mask lets a non-finite prediction show even where there is no truth. */
        sum += image.truth.valid[i] * fabs((double)image.predicted[i] - image.truth.disparity[i]);
        image.valid += image.truth.valid[i];
    }
    image.epe = sum / (double)image.valid;
    return image;
}

/* The mean over the images that have ground truth. */
nn_ratios cairn_stereo_record_scores(const nn_named *batch, const nn_named *outputs) {
    nn_tensor *valid = nn_find(batch, "valid");
    nn_tensor *error = nn_abs(nn_sub(nn_find(outputs, "disparity"), nn_find(batch, "disparity")));
    nn_tensor *pixels = nn_axis_dot(valid, NULL, NN_BATCH), *empty = nn_below(pixels, 1);
    nn_tensor *epes = nn_divide(nn_axis_dot(error, valid, NN_BATCH), nn_add(pixels, empty));
    return (nn_ratios){1, {{"epe", nn_sum(epes), nn_sum(nn_scale_shift(empty, -1, 1))}}};
}

cairn_tally *cairn_stereo_tally_start(cairn_averaging averaging, cairn_arena *arena) {
    stereo_tally *totals = CAIRN_NEW(arena, stereo_tally, 1);
    totals->averaging = averaging;
    return (cairn_tally *)totals;
}

static uint32_t leading_bits(float value) {
    return cairn_bits_of(value) >> (23 - BIN_BITS);
}

static uint32_t bin_of(float disparity) {
    const float low = 1.0f / (1 << -LOW_OCTAVE), high = 1 << HIGH_OCTAVE;
    return leading_bits(fminf(fmaxf(disparity, low), high)) - leading_bits(low);
}

static void add_image(stereo_tally *totals, const scored_image *image) {
    double weight = 1 / (double)image->valid;
    int64_t bad[RULES] = {0};
    for (int64_t i = 0; i < image->pixels; i++) {
        if (!image->truth.valid[i])
            continue;
        float truth = image->truth.disparity[i];
        double error = fabs((double)image->predicted[i] - truth);
        for (int rule = 0; rule < RULES; rule++) /* written so that NaN is bad */
            bad[rule] += !(error <= rules[rule].pixels || error <= rules[rule].share * truth);
        bin *slot = &totals->histogram[bin_of(truth)];
        slot->weight += weight;
        slot->sum += weight * truth;
    }
    double bad_weight = totals->averaging == CAIRN_OVER_IMAGES ? weight : 1;
    for (int rule = 0; rule < RULES; rule++)
        totals->bad[rule] += bad_weight * (double)bad[rule];
    totals->bad_weight += bad_weight * (double)image->valid;
    totals->images++;
    totals->epe_sum += image->epe;
}

void cairn_stereo_tally_add(cairn_tally *tally, const cairn_fields *batch, const cairn_fields *outputs) {
    for (int64_t index = 0; index < batch->at[0].shape.dim[0]; index++) {
        scored_image image = score_image(batch, outputs, index);
        if (image.valid)
            add_image((stereo_tally *)tally, &image);
    }
}

/* The best constant is the weighted median. Every other bin lies wholly on one side of it, so its sum gives its
 * error exactly; only the spread inside the median's own bin is lost. */
static double constant_epe(const stereo_tally *totals) {
    const bin *median = totals->histogram;
    for (double below = 0; below + median->weight < totals->images / 2; median++)
        below += median->weight;
    double constant = median->sum / median->weight, sum = 0;
    for (int i = 0; i < BINS; i++)
        sum += fabs(totals->histogram[i].sum - constant * totals->histogram[i].weight);
    return sum / totals->images;
}

cairn_scores cairn_stereo_tally_scores(const cairn_tally *tally) {
    const stereo_tally *totals = (const stereo_tally *)tally;
    if (totals->images == 0)
        return (cairn_scores){0};
    cairn_scores scores = {2, {{"epe", totals->epe_sum / totals->images}, {"epe_constant", constant_epe(totals)}}};
    for (int rule = 0; rule < RULES; rule++)
        scores.at[scores.count++] =
            (struct cairn_score){rules[rule].name, 100 * totals->bad[rule] / totals->bad_weight};
    return scores;
}
