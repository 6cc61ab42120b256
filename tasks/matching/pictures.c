/* The two images side by side, with a dot for each keypoint and a line for each match. */
#include "tasks/matching/parts.h"

#include "formats/image.h"
#include "tasks/colours.h"

#include <math.h>
#include <string.h>

enum { MIN_SIDE = 480, MAX_SIDE = 1600, GAP = 4 };

/* The green is bluish and the red dark, so that they also differ to those who cannot tell the hues. */
static const cairn_colour right = {{40, 255, 150}}, wrong = {{235, 30, 20}}, dot = {{70, 140, 255}};

/* It leaves out the dark end of the colour map, which would not show on the images. */
static const cairn_colour_range confidences = {-0.75F, 1};

typedef struct {
    cairn_colour *pixels;
    int64_t height, width;
    double zoom;
    int64_t left[2]; /* of each image */
} canvas;

static int64_t zoomed(const canvas *page, int size) {
    return (int64_t)ceil(size * page->zoom);
}

static canvas lay_out(const cairn_matching_side sides[2]) {
    double longest = fmax(fmax(sides[0].width, sides[0].height), fmax(sides[1].width, sides[1].height));
    canvas page = {.zoom = longest > MAX_SIDE ? MAX_SIDE / longest : ceil(MIN_SIDE / longest)};
    page.left[1] = zoomed(&page, sides[0].width) + GAP;
    page.width = page.left[1] + zoomed(&page, sides[1].width);
    page.height = zoomed(&page, sides[0].height > sides[1].height ? sides[0].height : sides[1].height);
    return page;
}

/* It is dimmed, so that the lines stand out. A sample without images gets a dark ground. */
static void draw_image(const canvas *page, const cairn_matching_side *side, int64_t left) {
    for (int64_t y = 0; y < zoomed(page, side->height); y++)
        for (int64_t x = 0; x < zoomed(page, side->width); x++) {
            int64_t row = (int64_t)fmin((double)y / page->zoom, side->height - 1);
            int64_t column = (int64_t)fmin((double)x / page->zoom, side->width - 1);
            uint8_t grey = side->image ? side->image[row * side->width + column] * 3 / 4 : 32;
            page->pixels[y * page->width + left + x] = (cairn_colour){{grey, grey, grey}};
        }
}

/* A keypoint outside its image is drawn at the edge. */
static cairn_point place_of(const canvas *page, const cairn_matching *pair, int number, int index) {
    const cairn_matching_side *side = &pair->side[number];
    cairn_point p = cairn_keypoint_at(side, index);
    return (cairn_point){(double)page->left[number] + fmin(fmax(p.x + 0.5, 0), side->width) * page->zoom - 0.5,
                         fmin(fmax(p.y + 0.5, 0), side->height) * page->zoom - 0.5};
}

static void blend(const canvas *page, int64_t x, int64_t y, cairn_colour colour, double share) {
    if (x < 0 || x >= page->width || y < 0 || y >= page->height)
        return;
    uint8_t *rgb = page->pixels[y * page->width + x].rgb;
    for (int c = 0; c < 3; c++)
        rgb[c] = (uint8_t)lrint(rgb[c] + share * (colour.rgb[c] - rgb[c]));
}

static void draw_dot(const canvas *page, cairn_point centre, cairn_colour colour) {
    for (int i = 0; i < 9; i++)
        blend(page, lrint(centre.x) + i % 3 - 1, lrint(centre.y) + i / 3 - 1, colour, 1);
}

/* Each step along the longer axis is shared between the two pixels across it. */
static void draw_line(const canvas *page, cairn_point from, cairn_point to, cairn_colour colour) {
    bool steep = fabs(to.y - from.y) > fabs(to.x - from.x);
    cairn_point a = steep ? (cairn_point){from.y, from.x} : from, b = steep ? (cairn_point){to.y, to.x} : to;
    for (int64_t along = lrint(fmin(a.x, b.x)); along <= lrint(fmax(a.x, b.x)); along++) {
        double across = a.y + ((double)along - a.x) * (b.y - a.y) / (b.x - a.x), rest = across - floor(across);
        for (int next = 0; next < 2; next++) {
            int64_t line = (int64_t)floor(across) + next;
            blend(page, steep ? line : along, steep ? along : line, colour, next ? rest : 1 - rest);
        }
    }
    draw_dot(page, from, colour);
    draw_dot(page, to, colour);
}

static void draw_matches(const canvas *page, const cairn_matching *pair) {
    const int32_t *matches = pair->predicted ? pair->predicted : pair->side[0].matches;
    for (int i = 0; matches && i < pair->side[0].count; i++) {
        if (matches[i] < 0 || matches[i] >= pair->side[1].count)
            continue;
        cairn_match_verdict verdict = cairn_matching_judge(pair, i, matches[i]);
        cairn_colour colour = verdict == CAIRN_MATCH_RIGHT ? right : wrong;
        if (verdict == CAIRN_MATCH_UNKNOWN)
            colour = cairn_value_colour(pair->confidence[i], confidences);
        draw_line(page, place_of(page, pair, 0, i), place_of(page, pair, 1, matches[i]), colour);
    }
}

bool cairn_matching_write_picture(const char *path, cairn_subject subject, cairn_error *error) {
    cairn_matching pair = cairn_matching_view(subject.sample, subject.outputs);
    canvas page = lay_out(pair.side);
    cairn_arena scratch = {0};
    cairn_array image = {.dtype = CAIRN_U8, .shape = CAIRN_SHAPE(page.height, page.width, 3)};
    page.pixels = image.data = cairn_arena_alloc(&scratch, cairn_array_bytes(&image));
    memset(page.pixels, UINT8_MAX, cairn_array_bytes(&image));
    for (int number = 0; number < 2; number++) {
        draw_image(&page, &pair.side[number], page.left[number]);
        for (int i = 0; i < pair.side[number].count; i++)
            draw_dot(&page, place_of(&page, &pair, number, i), dot);
    }
    draw_matches(&page, &pair);
    bool ok = cairn_png_write(path, &image, error);
    cairn_arena_free(&scratch);
    return ok;
}
