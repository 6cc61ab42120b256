#include "datasets/augment/window.h"

#include <math.h>

/* The two pixels around a scaled pixel's centre, and the second one's share. They are one pixel if that is 0. */
typedef struct {
    int64_t first, second;
    float share;
} tap;

static tap tap_at(const cairn_window_axis *axis, int64_t index) {
    int64_t scaled = axis->flipped ? axis->scaled - 1 - (axis->start + index) : axis->start + index;
    double at = fmin(fmax(((double)scaled + 0.5) / axis->scale - 0.5, 0), (double)(axis->whole - 1));
    return (tap){(int64_t)at, (int64_t)ceil(at), (float)(at - floor(at))};
}

static const tap *taps_of(const cairn_window_axis *axis, cairn_arena *arena) {
    tap *taps = CAIRN_NEW(arena, tap, axis->size);
    for (int64_t i = 0; i < axis->size; i++)
        taps[i] = tap_at(axis, i);
    return taps;
}

cairn_span cairn_window_span(const cairn_window_axis *axis) {
    tap front = tap_at(axis, 0), back = tap_at(axis, axis->size - 1);
    return axis->flipped ? (cairn_span){back.first, front.second + 1} : (cairn_span){front.first, back.second + 1};
}

static float blend(float first, float second, float share) {
    return first + share * (second - first);
}

void cairn_window_image(const cairn_window *window, const cairn_array *whole, const cairn_array *crop) {
    cairn_arena scratch = {0};
    const tap *columns = taps_of(&window->x, &scratch);
    cairn_span span = cairn_window_span(&window->x);
    int64_t stride = 3 * window->x.whole, width = window->x.size;
    float *restrict between = CAIRN_NEW(&scratch, float, stride), *restrict row = CAIRN_NEW(&scratch, float, 3 * width);
    for (int64_t y = 0; y < window->y.size; y++) {
        tap down = tap_at(&window->y, y);
        const uint8_t *upper = (const uint8_t *)whole->data + stride * down.first;
        const uint8_t *lower = (const uint8_t *)whole->data + stride * down.second;
        for (int64_t i = 3 * span.first; i < 3 * span.end; i++)
            between[i] = blend(upper[i], lower[i], down.share);
        for (int64_t x = 0; x < width; x++)
            for (int c = 0; c < 3; c++)
                row[3 * x + c] =
                    blend(between[3 * columns[x].first + c], between[3 * columns[x].second + c], columns[x].share);
        uint8_t *out = (uint8_t *)crop->data + 3 * width * y;
        for (int64_t i = 0; i < 3 * width; i++)
            out[i] = (uint8_t)(row[i] + 0.5F);
    }
    cairn_arena_free(&scratch);
}

static int64_t parts_of(const cairn_array *truth) {
    return truth->shape.rank == 2 ? 1 : 2;
}

static float signed_scale(const cairn_window_axis *axis) {
    return (float)(axis->flipped ? -axis->scale : axis->scale);
}

void cairn_window_dense_truth(const cairn_window *window, const cairn_array whole[2], const cairn_array crop[2]) {
    cairn_arena scratch = {0};
    const tap *columns = taps_of(&window->x, &scratch);
    int64_t parts = parts_of(whole), stride = window->x.whole;
    const float factors[] = {signed_scale(&window->x), signed_scale(&window->y)}, *from = whole[0].data;
    const uint8_t *known = whole[1].data;
    float *to = crop[0].data;
    uint8_t *valid = crop[1].data;
    for (int64_t y = 0; y < window->y.size; y++) {
        tap down = tap_at(&window->y, y);
        for (int64_t x = 0; x < window->x.size; x++, to += parts, valid++) {
            tap across = columns[x];
            int64_t a = down.first * stride + across.first, b = down.first * stride + across.second;
            int64_t c = down.second * stride + across.first, d = down.second * stride + across.second;
            *valid = known[a] && known[b] && known[c] && known[d];
            for (int64_t i = 0; *valid && i < parts; i++) {
                float upper = blend(from[a * parts + i], from[b * parts + i], across.share);
                float lower = blend(from[c * parts + i], from[d * parts + i], across.share);
                to[i] = factors[i] * blend(upper, lower, down.share);
            }
        }
    }
    cairn_arena_free(&scratch);
}

/* Where a pixel's centre lands in the window; -1 outside it. */
static int64_t landing(const cairn_window_axis *axis, int64_t index) {
    int64_t scaled = (int64_t)(((double)index + 0.5) * axis->scale);
    int64_t at = (axis->flipped ? axis->scaled - 1 - scaled : scaled) - axis->start;
    return at >= 0 && at < axis->size ? at : -1;
}

void cairn_window_sparse_truth(const cairn_window *window, const cairn_array whole[2], const cairn_array crop[2]) {
    int64_t parts = parts_of(whole);
    const float factors[] = {signed_scale(&window->x), signed_scale(&window->y)}, *from = whole[0].data;
    const uint8_t *known = whole[1].data;
    for (int64_t y = 0; y < window->y.whole; y++) {
        int64_t row = landing(&window->y, y);
        for (int64_t x = 0; row >= 0 && x < window->x.whole; x++) {
            int64_t source = y * window->x.whole + x, column = known[source] ? landing(&window->x, x) : -1;
            if (column < 0)
                continue;
            int64_t target = row * window->x.size + column;
            for (int64_t i = 0; i < parts; i++)
                ((float *)crop[0].data)[target * parts + i] = factors[i] * from[source * parts + i];
            ((uint8_t *)crop[1].data)[target] = 1;
        }
    }
}
