#include "tasks/colours.h"

#include "core/error.h"

#include <math.h>
#include <stdlib.h>

static int by_value(const void *a, const void *b) {
    float x = *(const float *)a, y = *(const float *)b;
    return (x > y) - (x < y);
}

static bool counts(const float *values, const uint8_t *mask, int64_t i) {
    return isfinite(values[i]) && (!mask || mask[i]);
}

cairn_colour_range cairn_colour_range_of(const float *values, const uint8_t *mask, int64_t count) {
    int64_t total = 0, seen = 0;
    for (int64_t i = 0; i < count; i++)
        total += counts(values, mask, i);
    if (!total)
        return (cairn_colour_range){0, 0};
    float picked[8192] = {0}; /* evenly spread over the values that count */
    int kept = 0;
    for (int64_t i = 0; i < count; i++)
        if (counts(values, mask, i) && seen++ * CAIRN_COUNT(picked) >= kept * total)
            picked[kept++] = values[i];
    qsort(picked, (size_t)kept, sizeof *picked, by_value);
    return (cairn_colour_range){picked[kept / 200], picked[kept - 1 - kept / 200]};
}

static const cairn_colour not_finite = {{0, 255, 0}};

/* `place` runs from 0 at the first stop to 1 at the last. */
static cairn_colour blend(const cairn_colour *stops, int count, float place) {
    float scaled = fminf(fmaxf(place, 0), 1) * (float)(count - 1);
    int first = (int)fminf(scaled, (float)(count - 2));
    float along = scaled - (float)first;
    cairn_colour colour;
    for (int c = 0; c < 3; c++)
        colour.rgb[c] =
            (uint8_t)lrintf((1 - along) * (float)stops[first].rgb[c] + along * (float)stops[first + 1].rgb[c]);
    return colour;
}

cairn_colour cairn_value_colour(float value, cairn_colour_range range) {
    /* About equal steps of CIE lightness. */
    static const cairn_colour stops[] = {{{24, 20, 90}},   {{84, 28, 140}},  {{150, 36, 140}}, {{208, 62, 108}},
                                         {{242, 112, 66}}, {{253, 174, 50}}, {{250, 236, 130}}};
    float place = range.high > range.low ? (value - range.low) / (range.high - range.low) : 0.5f;
    return isfinite(value) ? blend(stops, CAIRN_COUNT(stops), place) : not_finite;
}

cairn_colour cairn_error_colour(float pixels) {
    static const cairn_colour stops[] = {
        {{20, 50, 120}}, {{90, 150, 205}}, {{240, 240, 235}}, {{240, 140, 80}}, {{160, 20, 30}}};
    return isfinite(pixels) ? blend(stops, CAIRN_COUNT(stops), log1pf(pixels) / log1pf(8)) : not_finite;
}

/* The wheel gives more of its turn to the hues that the eye tells apart best. */
static cairn_colour wheel_hue(float turn) {
    static const cairn_colour hues[] = {{{255, 0, 0}}, {{255, 255, 0}}, {{0, 255, 0}}, {{0, 255, 255}},
                                        {{0, 0, 255}}, {{255, 0, 255}}, {{255, 0, 0}}};
    static const float starts[] = {0, 15, 21, 25, 36, 49, 55};
    float place = turn * starts[CAIRN_COUNT(starts) - 1];
    int i = 0;
    while (i < CAIRN_COUNT(starts) - 2 && place > starts[i + 1])
        i++;
    return blend(hues + i, 2, (place - starts[i]) / (starts[i + 1] - starts[i]));
}

cairn_colour cairn_flow_colour(float x, float y, float longest) {
    static const cairn_colour black = {{0, 0, 0}}, white = {{255, 255, 255}};
    float length = hypotf(x, y), turn = atan2f(y, x) / (2 * (float)M_PI);
    if (!isfinite(length))
        return black;
    cairn_colour hue = wheel_hue(turn < 0 ? turn + 1 : turn);
    return length > longest ? blend((cairn_colour[]){black, hue}, 2, 0.75f)
                            : blend((cairn_colour[]){white, hue}, 2, length > 0 ? length / longest : 0);
}
