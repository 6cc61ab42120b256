#include "datasets/augment/enhance.h"

#include <assert.h>
#include <math.h>

enum { WIDEST_BLUR = 3, REACH = 3 }; /* the second is in deviations */

static uint8_t grey_of(const uint8_t *rgb) {
    return (uint8_t)((299 * rgb[0] + 587 * rgb[1] + 114 * rgb[2] + 500) / 1000);
}

static uint8_t mean_grey(const uint8_t *rgb, int64_t pixels) {
    int64_t sum = 0;
    for (int64_t i = 0; i < pixels; i++)
        sum += grey_of(rgb + 3 * i);
    return (uint8_t)lrint((double)sum / (double)pixels);
}

/* The centre weighs 5 and its neighbours 1. The border is kept. */
static void smooth(const cairn_array *image, uint8_t *smoothed) {
    const uint8_t *pixels = image->data;
    int64_t line = 3 * image->shape.dim[1];
    memcpy(smoothed, pixels, cairn_array_bytes(image));
    for (int64_t y = 1; y < image->shape.dim[0] - 1; y++)
        for (int64_t i = y * line + 3; i < (y + 1) * line - 3; i++) {
            int sum = 4 * pixels[i];
            for (const uint8_t *at = pixels + i - line; at <= pixels + i + line; at += line)
                sum += at[-3] + at[0] + at[3];
            smoothed[i] = (uint8_t)((sum + 6) / 13);
        }
}

void cairn_enhance(const cairn_array *image, cairn_enhancement kind, float factor) {
    cairn_arena scratch = {0};
    int64_t count = cairn_shape_count(image->shape);
    uint8_t *pixels = image->data, *base = CAIRN_NEW(&scratch, uint8_t, count);
    if (kind == CAIRN_ENHANCE_SHARPNESS)
        smooth(image, base);
    if (kind == CAIRN_ENHANCE_CONTRAST)
        memset(base, mean_grey(pixels, count / 3), (size_t)count);
    for (int64_t i = 0; kind == CAIRN_ENHANCE_COLOUR && i < count; i += 3)
        memset(base + i, grey_of(pixels + i), 3);
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        int value = (int)((float)base[i] + factor * (float)(pixels[i] - base[i]));
        value = value < 0 ? 0 : value;
        pixels[i] = (uint8_t)(value > UINT8_MAX ? UINT8_MAX : value);
    }
    cairn_arena_free(&scratch);
}

static void gaussian(int deviation, float *weights) {
    float total = 0;
    for (int i = 0; i <= 2 * REACH * deviation; i++)
        total += weights[i] = expf(-powf((float)i / (float)deviation - REACH, 2) / 2);
    for (int i = 0; i <= 2 * REACH * deviation; i++)
        weights[i] /= total;
}

/* One row of the image, blurred down its columns, with `reach` repeats of its first and last pixels around it. */
static void blur_down(const cairn_array *image, int64_t y, const float *weights, int64_t reach, float *padded) {
    int64_t height = image->shape.dim[0], line = 3 * image->shape.dim[1];
    float *row = memset(padded + 3 * reach, 0, sizeof(float) * (size_t)line);
    for (int64_t tap = 0; tap <= 2 * reach; tap++) {
        int64_t from = (int64_t)fmin(fmax((double)(y + tap - reach), 0), (double)(height - 1));
        const uint8_t *source = (const uint8_t *)image->data + from * line;
#pragma omp simd
        for (int64_t i = 0; i < line; i++)
            row[i] += weights[tap] * (float)source[i];
    }
    for (int64_t i = 0; i < 3 * reach; i++) {
        padded[i] = row[i % 3];
        row[line + i] = row[line - 3 + i % 3];
    }
}

void cairn_blur(const cairn_array *image, int deviation) {
    assert(deviation >= 1 && deviation <= WIDEST_BLUR);
    cairn_arena scratch = {0};
    int64_t line = 3 * image->shape.dim[1], reach = (int64_t)REACH * deviation;
    float weights[2 * REACH * WIDEST_BLUR + 1] = {0};
    gaussian(deviation, weights);
    cairn_array sharp = *image;
    sharp.data = cairn_arena_copy(&scratch, image->data, cairn_array_bytes(image));
    float *padded = CAIRN_NEW(&scratch, float, line + 6 * reach), *sums = CAIRN_NEW(&scratch, float, line);
    for (int64_t y = 0; y < image->shape.dim[0]; y++) {
        blur_down(&sharp, y, weights, reach, padded);
        for (int64_t i = 0; i < line; i++)
            sums[i] = 0.5F; /* to round */
        for (int64_t tap = 0; tap <= 2 * reach; tap++)
#pragma omp simd
            for (int64_t i = 0; i < line; i++)
                sums[i] += weights[tap] * padded[i + 3 * tap];
        for (int64_t i = 0; i < line; i++)
            ((uint8_t *)image->data)[y * line + i] = (uint8_t)sums[i];
    }
    cairn_arena_free(&scratch);
}

void cairn_enhance_at_random(const cairn_array *image, cairn_random *random) {
    static const struct {
        double chance, low, high;
    } factors[] = {[CAIRN_ENHANCE_SHARPNESS] = {0.3, 0, 50},
                   [CAIRN_ENHANCE_CONTRAST] = {0.3, 0.2, 50},
                   [CAIRN_ENHANCE_BRIGHTNESS] = {0.5, 0.1, 6},
                   [CAIRN_ENHANCE_COLOUR] = {0.3, 0, 20}};
    if (cairn_random_uniform(random, 0, 1) >= 0.8)
        return;
    cairn_blur(image, 1 + (int)cairn_random_below(random, WIDEST_BLUR));
    for (cairn_enhancement kind = 0; kind < CAIRN_ENHANCEMENTS; kind++)
        if (cairn_random_uniform(random, 0, 1) < factors[kind].chance)
            cairn_enhance(image, kind, (float)cairn_random_uniform(random, factors[kind].low, factors[kind].high));
}
