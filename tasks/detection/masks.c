#include "tasks/detection/masks.h"

#include <math.h>
#include <sys/param.h>

cairn_patch cairn_patch_of(const uint8_t *mask, int height, int width) {
    cairn_extent r = {width, height, 0, 0};
    int64_t area = 0;
    for (int y = 0; y < height; y++) {
        const uint8_t *row = mask + (int64_t)y * width;
        for (int x = 0; x < width; x++)
            if (row[x]) {
                r = (cairn_extent){MIN(r.left, x), MIN(r.top, y), MAX(r.right, x + 1), y + 1};
                area++;
            }
    }
    return area ? (cairn_patch){r, mask + (int64_t)r.top * width + r.left, width, area} : (cairn_patch){0};
}

int64_t cairn_patch_overlap(const cairn_patch *a, const cairn_patch *b) {
    int left = MAX(a->region.left, b->region.left), right = MIN(a->region.right, b->region.right);
    int64_t shared = 0;
    for (int y = MAX(a->region.top, b->region.top); y < MIN(a->region.bottom, b->region.bottom); y++) {
        int64_t in_a = (y - a->region.top) * a->stride - a->region.left;
        int64_t in_b = (y - b->region.top) * b->stride - b->region.left;
        for (int x = left; x < right; x++)
            shared += a->pixels[in_a + x] & b->pixels[in_b + x];
    }
    return shared;
}

/* The two cells that make a pixel. */
typedef struct {
    int cell[2];
    float weight[2];
} tap;

/* The cells have a ring of zeros around them, and the box grows to match. Gives a tap for each pixel from `first` up to
 * `end`, which are within the photograph's `size`. */
static tap *plan_axis(float low, float high, int side, int size, cairn_arena *arena, int *first, int *end) {
    const float far = 1e9F;
    float ringed = (float)side + 2, centre = (high + low) / 2, half = (high - low) / 2 * (ringed / (float)side);
    int from = (int)fmaxf(fminf(centre - half, far), -far), to = (int)fmaxf(fminf(centre + half, far), -far);
    *first = MIN(MAX(from, 0), size);
    *end = MAX(MIN(to + 1, size), *first);
    tap *taps = CAIRN_NEW(arena, tap, *end - *first);
    for (int i = *first; i < *end; i++) {
        float place = fmaxf(((float)(i - from) + 0.5F) * (ringed / (float)(to - from + 1)) - 0.5F, 0);
        for (int k = 0; k < 2; k++) {
            int cell = (int)place - 1 + k;
            float weight = k ? place - floorf(place) : 1 - (place - floorf(place));
            taps[i - *first].cell[k] = MIN(MAX(cell, 0), side - 1);
            taps[i - *first].weight[k] = cell >= 0 && cell < side ? weight : 0;
        }
    }
    return taps;
}

float *cairn_paste_probabilities(const cairn_detection *detection, int height, int width, cairn_arena *arena,
                                 cairn_extent *region) {
    const float *box = detection->box;
    int side = detection->side;
    const tap *columns = plan_axis(box[0], box[2], side, width, arena, &region->left, &region->right);
    const tap *rows = plan_axis(box[1], box[3], side, height, arena, &region->top, &region->bottom);
    int64_t across = region->right - region->left, down = region->bottom - region->top;
    float *pasted = CAIRN_NEW(arena, float, across *down), *mixed = CAIRN_NEW(arena, float, side);
    for (int64_t y = 0; y < down; y++) {
        for (int i = 0; i < side; i++)
            mixed[i] = rows[y].weight[0] * detection->probabilities[rows[y].cell[0] * side + i] +
                       rows[y].weight[1] * detection->probabilities[rows[y].cell[1] * side + i];
        for (int64_t x = 0; x < across; x++)
            pasted[y * across + x] =
                columns[x].weight[0] * mixed[columns[x].cell[0]] + columns[x].weight[1] * mixed[columns[x].cell[1]];
    }
    return pasted;
}

cairn_patch cairn_paste_mask(const cairn_detection *detection, int height, int width, float threshold,
                             cairn_arena *arena) {
    cairn_arena scratch = {0};
    cairn_patch patch = {0};
    const float *pasted = cairn_paste_probabilities(detection, height, width, &scratch, &patch.region);
    patch.stride = patch.region.right - patch.region.left;
    int64_t count = patch.stride * (patch.region.bottom - patch.region.top);
    uint8_t *pixels = CAIRN_NEW(arena, uint8_t, count);
    for (int64_t i = 0; i < count; i++) {
        pixels[i] = pasted[i] > threshold;
        patch.area += pixels[i];
    }
    patch.pixels = pixels;
    cairn_arena_free(&scratch);
    return patch;
}
