/* Instance, group and batch norm; for the last, all samples share their statistics. The columns are the channels. Each
 * sample has a pair of rows of statistics, [N, 2, C]. In `moments` they are the mean and 1 / the standard deviation.
 * In `means` they are the means of dy, and of dy times the result. Padding takes no part, and its results are 0. */
#pragma once

#include "kernels/math/padding.h"
#include "kernels/math/pointwise.h"
#include "kernels/math/sums.h"

typedef struct {
    cairn_values out, x, dy;
    cairn_values residual; /* optional: is added to the result, and a ReLU follows */
    const float *moments, *means, *counts;
    const float *affine;              /* optional: a pair of rows, gain and shift, that apply before any activation */
    double *sums;                     /* [N, blocks, 2, C] */
    int64_t pixels, blocks, channels; /* of one sample */
    bool relu, silu, whole_batch;
} cairn_standardise_args;

typedef struct {
    cairn_pack first, second;
} cairn_pair;

CAIRN_SHARED cairn_pair cairn_load_pair(const cairn_standardise_args *a, const float *pairs, int64_t sample,
                                        cairn_item item) {
    int64_t at = (a->whole_batch ? 0 : sample) * 2 * a->channels + item.column;
    cairn_pair pair = {cairn_load(cairn_floats_at(pairs), at, item.count),
                       cairn_load(cairn_floats_at(pairs), at + a->channels, item.count)};
    return pair;
}

CAIRN_SHARED cairn_pair cairn_load_affine(const cairn_standardise_args *a, cairn_item item) {
    cairn_pair identity = {cairn_splat(1), cairn_splat(0)};
    return a->affine ? cairn_load_pair(a, a->affine, 0, item) : identity;
}

CAIRN_SHARED cairn_pack cairn_mapped(cairn_pair affine, cairn_pack value) {
    cairn_add_product(&affine.second, affine.first, value);
    return affine.second;
}

/* Before any gain and activation. */
CAIRN_SHARED cairn_pack cairn_standardised(const cairn_standardise_args *a, cairn_pair moments, int64_t at, int count) {
    cairn_pack value = cairn_load(a->x, at, count);
    CAIRN_EACH_LANE(i)
        value.at[i] = (value.at[i] - moments.first.at[i]) * moments.second.at[i];
    return value;
}

/* The gradient before the activation, whose input was `value`. */
CAIRN_SHARED cairn_pack cairn_standardised_grad(const cairn_standardise_args *a, cairn_pack value, int64_t at,
                                                int count) {
    cairn_pack dy = cairn_load(a->dy, at, count);
    if (a->relu)
        CAIRN_EACH_LANE(i)
            dy.at[i] = value.at[i] <= 0 ? 0 : dy.at[i];
    if (a->silu)
        CAIRN_EACH_LANE(i)
            dy.at[i] *= cairn_silu_slope(value.at[i]);
    return dy;
}

/* The rows are the samples' blocks of pixels. It sums x and its square, or the two terms of `means`. */
CAIRN_SHARED void cairn_sum_pairs(const cairn_standardise_args *a, cairn_item item, bool of_gradient) {
    int64_t sample = item.row / a->blocks, first = item.row % a->blocks * CAIRN_SUM_ROWS;
    cairn_sums plain = cairn_no_sums(), products = cairn_no_sums();
    cairn_pair moments = {cairn_splat(0), cairn_splat(1)}, affine = cairn_load_affine(a, item);
    if (of_gradient)
        moments = cairn_load_pair(a, a->moments, sample, item);
    int64_t end = cairn_min(first + CAIRN_SUM_ROWS, cairn_real_count(a->counts, sample, a->pixels));
    for (int64_t pixel = first; pixel < end; pixel++) {
        int64_t at = (sample * a->pixels + pixel) * a->channels + item.column;
        cairn_pack value = cairn_standardised(a, moments, at, item.count), term = value;
        cairn_expect(a->x, at + CAIRN_SUM_ROWS * a->channels);
        if (of_gradient) {
            cairn_expect(a->dy, at + CAIRN_SUM_ROWS * a->channels);
            term = cairn_standardised_grad(a, cairn_mapped(affine, value), at, item.count);
        }
        cairn_add_products(&plain, term, cairn_splat(1));
        cairn_add_products(&products, term, value);
    }
    double *sums = a->sums + item.row * 2 * a->channels + item.column;
    cairn_store_sums(sums, item.count, plain);
    cairn_store_sums(sums + a->channels, item.count, products);
}

CAIRN_SHARED void cairn_sum_powers_item(const cairn_standardise_args *a, cairn_item item) {
    cairn_sum_pairs(a, item, false);
}

CAIRN_SHARED void cairn_sum_gradients_item(const cairn_standardise_args *a, cairn_item item) {
    cairn_sum_pairs(a, item, true);
}

/* The pixels that a pair of statistics is taken over: those of `samples` in a row. */
typedef struct {
    const float *counts;
    int64_t samples, pixels;
} cairn_population;

CAIRN_SHARED double cairn_population_size(cairn_population p, int64_t index) {
    int64_t size = 0;
    for (int64_t sample = index * p.samples; sample < (index + 1) * p.samples; sample++)
        size += cairn_real_count(p.counts, sample, p.pixels);
    return (double)size;
}

/* Readies folded sums for adding over the ranks: a last column gets the number of pixels, and a stand-in gives nothing.
 */
typedef struct {
    double *sums;
    const float *presence;
    int64_t width;
    cairn_population population;
} cairn_offer_sums_args;

CAIRN_SHARED void cairn_offer_sums_item(const cairn_offer_sums_args *a, cairn_item item) {
    double value = item.column < a->width ? a->sums[item.column] : cairn_population_size(a->population, 0);
    a->sums[item.column] = *a->presence != 0 ? value : 0;
}

/* Turns each sample's folded sums into its statistics. The rows are the samples, and the columns the groups. */
typedef struct {
    float *out;
    const double *sums;
    cairn_population population;
    int64_t sample, channels, group; /* the distance between samples' sums; a group's channels */
    bool moments, over_ranks;        /* in which case the number of pixels follows the sums */
    float eps;
} cairn_group_means_args;

CAIRN_SHARED void cairn_group_means_item(const cairn_group_means_args *a, cairn_item item) {
    const double *sums = a->sums + item.row * a->sample + item.column * a->group;
    double pixels = a->over_ranks ? a->sums[2 * a->channels] : cairn_population_size(a->population, item.row);
    double first = 0, second = 0, count = fmax(pixels, 1.0) * (double)a->group;
    for (int64_t c = 0; c < a->group; c++) {
        first += sums[c] / count;
        second += sums[a->channels + c] / count;
    }
    if (a->moments)
        second = 1 / sqrt(fmax(second - first * first, 0.0) + a->eps);
    float *out = a->out + item.row * 2 * a->channels + item.column * a->group;
    for (int64_t c = 0; c < a->group; c++) {
        out[c] = (float)first;
        out[a->channels + c] = (float)second;
    }
}

/* In the last two loops, a row is a run of a sample's pixels, which share the loads of their statistics. */
enum { CAIRN_STANDARDISED_RUN = 8 };

typedef struct {
    int64_t sample, begin, padding, end; /* the last three are places in the tensor */
} cairn_norm_run;

CAIRN_SHARED int64_t cairn_norm_runs(const cairn_standardise_args *a) {
    return (a->pixels + CAIRN_STANDARDISED_RUN - 1) / CAIRN_STANDARDISED_RUN;
}

CAIRN_SHARED cairn_norm_run cairn_run_of(const cairn_standardise_args *a, cairn_item item) {
    int64_t sample = item.row / cairn_norm_runs(a), first = item.row % cairn_norm_runs(a) * CAIRN_STANDARDISED_RUN;
    int64_t start = sample * a->pixels * a->channels + item.column;
    cairn_norm_run run = {sample, start + first * a->channels,
                          start + cairn_real_count(a->counts, sample, a->pixels) * a->channels,
                          start + cairn_min(first + CAIRN_STANDARDISED_RUN, a->pixels) * a->channels};
    return run;
}

CAIRN_SHARED cairn_pack cairn_finished(const cairn_standardise_args *a, cairn_pack y, int64_t at, int count) {
    if (a->silu)
        CAIRN_EACH_LANE(i)
            y.at[i] = cairn_silu(y.at[i]);
    if (a->relu)
        CAIRN_EACH_LANE(i)
            y.at[i] = y.at[i] < 0 ? 0 : y.at[i];
    if (a->residual.data) {
        cairn_pack residual = cairn_load(a->residual, at, count);
        CAIRN_EACH_LANE(i)
            y.at[i] = cairn_relu(y.at[i] + residual.at[i]);
    }
    return y;
}

CAIRN_SHARED void cairn_standardise_item(const cairn_standardise_args *a, cairn_item item) {
    cairn_norm_run run = cairn_run_of(a, item);
    cairn_pair moments = cairn_load_pair(a, a->moments, run.sample, item), affine = cairn_load_affine(a, item);
    for (int64_t at = run.begin; at < run.end; at += a->channels) {
        cairn_expect(a->x, at + CAIRN_SUM_ROWS * a->channels);
        cairn_pack y =
            cairn_finished(a, cairn_mapped(affine, cairn_standardised(a, moments, at, item.count)), at, item.count);
        cairn_store(a->out, at, item.count, at < run.padding ? y : cairn_splat(0));
    }
}

CAIRN_SHARED void cairn_standardise_grad_item(const cairn_standardise_args *a, cairn_item item) {
    cairn_norm_run run = cairn_run_of(a, item);
    cairn_pair moments = cairn_load_pair(a, a->moments, run.sample, item);
    cairn_pair means = cairn_load_pair(a, a->means, run.sample, item), affine = cairn_load_affine(a, item);
    for (int64_t at = run.begin; at < run.end; at += a->channels) {
        cairn_expect(a->x, at + CAIRN_SUM_ROWS * a->channels);
        cairn_expect(a->dy, at + CAIRN_SUM_ROWS * a->channels);
        cairn_pack value = cairn_standardised(a, moments, at, item.count);
        cairn_pack dx = cairn_standardised_grad(a, cairn_mapped(affine, value), at, item.count);
        CAIRN_EACH_LANE(i)
            dx.at[i] = affine.first.at[i] * moments.second.at[i] *
                       (dx.at[i] - means.first.at[i] - value.at[i] * means.second.at[i]);
        cairn_store(a->out, at, item.count, at < run.padding ? dx : cairn_splat(0));
    }
}
