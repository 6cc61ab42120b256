/* The corners are rounded to a grid five times as fine as the pixels, and each side is a staircase on that grid. Where
 * one steps across the middle of a column of pixels, the column changes between outside and inside. */
#include "formats/polygon.h"

#include "core/arena.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { FINE = 5, BEFORE_MIDDLE = 2 };

typedef struct {
    int x, y;
} point;

static int rounded(double value) {
    return (int)(value + 0.5);
}

/* The upper end of the step that goes from the fine column `x` to the next. */
static int height_of_step(point a, point b, int x) {
    bool flat = abs(b.x - a.x) >= abs(b.y - a.y);
    point from = (flat ? a.x > b.x : a.y > b.y) ? b : a, to = (flat ? a.x > b.x : a.y > b.y) ? a : b;
    if (flat) {
        double slope = (double)(to.y - from.y) / (to.x - from.x);
        return MIN(rounded(from.y + slope * (x - from.x)), rounded(from.y + slope * (x + 1 - from.x)));
    }
    double slope = (double)(to.x - from.x) / (to.y - from.y);
    int before = 0, after = to.y - from.y;
    while (after - before > 1) {
        int middle = (before + after) / 2;
        *((rounded(from.x + slope * middle) > x) == (slope > 0) ? &after : &before) = middle;
    }
    return from.y + before;
}

void cairn_paint_polygon(const double *corners, int count, int height, int width, uint8_t *mask) {
    cairn_arena scratch = {0};
    point *fine = CAIRN_NEW(&scratch, point, count), low = {width, height}, high = {0, 0};
    for (int64_t i = 0; i < count; i++) {
        fine[i] = (point){rounded(FINE * corners[2 * i]), rounded(FINE * corners[2 * i + 1])};
        low = (point){MIN(low.x, MAX(fine[i].x / FINE - 1, 0)), MIN(low.y, MAX(fine[i].y / FINE - 1, 0))};
        high = (point){MAX(high.x, MIN(fine[i].x / FINE + 2, width)), MAX(high.y, MIN(fine[i].y / FINE + 2, height))};
    }
    int64_t across = MAX(high.x - low.x, 0), down = MAX(high.y - low.y, 0);
    uint8_t *changes = CAIRN_NEW(&scratch, uint8_t, across * (down + 1));
    for (int i = 0; i < count; i++) {
        point a = fine[i], b = fine[(i + 1) % count];
        int x = MAX((MIN(a.x, b.x) + FINE - 1 - BEFORE_MIDDLE) / FINE, low.x);
        for (; x < high.x && FINE * x + BEFORE_MIDDLE < MAX(a.x, b.x); x++) {
            int y = (int)ceil((height_of_step(a, b, FINE * x + BEFORE_MIDDLE) + 0.5) / FINE - 0.5);
            changes[MIN(MAX(y - low.y, 0), down) * across + x - low.x] ^= 1;
        }
    }
    for (int64_t y = 0; y < down; y++)
        for (int64_t x = 0; x < across; x++) {
            mask[(low.y + y) * width + low.x + x] |= changes[y * across + x];
            changes[(y + 1) * across + x] ^= changes[y * across + x];
        }
    cairn_arena_free(&scratch);
}

/* The first pixel whose centre is at or after the place. */
static int pixel_from(double place, int size) {
    return (int)fmin(fmax(ceil(place - 0.5), 0), size);
}

void cairn_paint_box(const float box[4], int height, int width, uint8_t *mask) {
    int left = pixel_from(box[0], width), right = pixel_from(box[2], width);
    for (int64_t y = pixel_from(box[1], height); left < right && y < pixel_from(box[3], height); y++)
        memset(mask + y * width + left, 1, (size_t)(right - left));
}
