/* The most distinct patch in each cell of a grid on the left view is sought in the right view, and the patches vote. */
#include "tasks/stereo/alignment.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { PATCH = 16, GRID = 10, MIN_VOTES = 8, MAX_SLOPE = 31 };
enum { MIN_TEXTURE = PATCH * PATCH };

/* Two values a pixel: the clipped slopes of green along x and y, which a change of exposure alters little. */
typedef struct {
    int height, width;
    int8_t *left, *right;
} slopes;

/* A patch's top left corner in the left view, how far it has moved in the right one, and how much it differs there. */
typedef struct {
    int x, y, dx, dy, cost;
} match;

typedef struct {
    int patches, matches, leftward, rightward, off_row;
    int shifts[GRID * GRID]; /* of those that are off their row */
} votes;

static int8_t clipped(int slope) {
    return (int8_t)MIN(MAX(slope, -MAX_SLOPE), MAX_SLOPE);
}

static int8_t *slopes_of(const uint8_t *image, int height, int64_t width, cairn_arena *arena, cairn_error *error) {
    int8_t *values = cairn_arena_buffer(arena, (size_t)(2 * width * height), error);
    for (int64_t y = 1; values && y < height - 1; y++)
        for (int64_t i = y * width + 1; i < (y + 1) * width - 1; i++) {
            const uint8_t *green = image + 3 * i + 1;
            values[2 * i] = clipped(green[3] - green[-3]);
            values[2 * i + 1] = clipped(green[3 * width] - green[-3 * width]);
        }
    return values;
}

static const int8_t *row_at(const slopes *pair, const int8_t *view, int x, int y) {
    return view + 2 * ((int64_t)y * pair->width + x);
}

/* The summed size of a patch's slopes along one axis. */
static int texture(const slopes *pair, int x, int y, int axis) {
    int sum = 0;
    for (int row = 0; row < PATCH; row++)
        for (int i = axis; i < 2 * PATCH; i += 2)
            sum += abs(row_at(pair, pair->left, x, y + row)[i]);
    return sum;
}

/* An edge could slide along itself, so a patch counts by the weaker of its two axes. False if the cell is plain. */
static bool pick_patch(const slopes *pair, int cell, match *patch) {
    int across = pair->width - PATCH, down = pair->height - PATCH, best = MIN_TEXTURE;
    for (int y = cell / GRID * down / GRID; y < (cell / GRID + 1) * down / GRID; y += PATCH)
        for (int x = cell % GRID * across / GRID; x < (cell % GRID + 1) * across / GRID; x += PATCH) {
            int along_x = texture(pair, x, y, 0), along_y = texture(pair, x, y, 1);
            if (MIN(along_x, along_y) > best) {
                best = MIN(along_x, along_y);
                *patch = (match){.x = x, .y = y, .cost = along_x + along_y};
            }
        }
    return best > MIN_TEXTURE;
}

/* It gives up once the cost reaches `bound`. */
static int cost_of(const slopes *pair, const match *moved, int bound) {
    int cost = 0;
    for (int row = 0; row < PATCH && cost < bound; row++) {
        const int8_t *left = row_at(pair, pair->left, moved->x, moved->y + row);
        const int8_t *right = row_at(pair, pair->right, moved->x + moved->dx, moved->y + moved->dy + row);
        for (int i = 0; i < 2 * PATCH; i++)
            cost += abs(left[i] - right[i]);
    }
    return cost;
}

/* Moves `best` to the cheapest place within `rows` of its own row, if one costs less than `bound`. */
static bool search(const slopes *pair, int rows, int bound, match *best) {
    int reach = pair->width / 3, limit = bound;
    match moved = *best;
    for (moved.dy = -MIN(rows, best->y); moved.dy <= MIN(rows, pair->height - PATCH - best->y); moved.dy++)
        for (moved.dx = -MIN(reach, best->x); moved.dx <= MIN(reach, pair->width - PATCH - best->x); moved.dx++) {
            moved.cost = cost_of(pair, &moved, limit);
            if (moved.cost < limit) {
                *best = moved;
                limit = moved.cost;
            }
        }
    return limit < bound;
}

/* A match must cost clearly less than a blank patch would, and one off the row clearly less than the row's best. */
static void vote(const slopes *pair, match patch, votes *all) {
    all->patches++;
    bool on_row = search(pair, 1, patch.cost * 3 / 4, &patch);
    bool off_row = search(pair, MAX(PATCH, pair->height / 32), patch.cost * 3 / 4, &patch);
    all->matches += on_row || off_row;
    all->leftward += patch.dx < 0;
    all->rightward += patch.dx > 0;
    if (off_row)
        all->shifts[all->off_row++] = abs(patch.dy);
}

static int by_size(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

static const char *verdict(votes *all, cairn_arena *arena) {
    if (all->patches >= 4 * MIN_VOTES && all->matches < all->patches / 10)
        return "hardly any of the left view is found near the same row of the right one; are they a rectified pair?";
    if (all->matches < MIN_VOTES)
        return NULL;
    if (all->off_row > all->matches / 2) {
        qsort(all->shifts, (size_t)all->off_row, sizeof *all->shifts, by_size);
        return cairn_arena_printf(
            arena,
            "the views are shifted vertically by about %d px; rectify them, or disparity and depth will be wrong",
            all->shifts[all->off_row / 2]);
    }
    bool swapped = all->rightward >= MIN_VOTES && all->rightward > 3 * all->leftward;
    return swapped ? "the views look swapped; give the left image first" : NULL;
}

bool cairn_stereo_check_alignment(cairn_stereo pair, cairn_arena *arena, const char **doubt, cairn_error *error) {
    if (!memcmp(pair.left, pair.right, 3 * (size_t)pair.height * (size_t)pair.width)) {
        *doubt = "the two views are the same image";
        return true;
    }
    slopes views = {pair.height, pair.width, slopes_of(pair.left, pair.height, pair.width, arena, error),
                    slopes_of(pair.right, pair.height, pair.width, arena, error)};
    if (!views.left || !views.right)
        return false;
    votes all = {0};
    for (int cell = 0; cell < GRID * GRID; cell++) {
        match patch;
        if (pick_patch(&views, cell, &patch))
            vote(&views, patch, &all);
    }
    *doubt = verdict(&all, arena);
    return true;
}
