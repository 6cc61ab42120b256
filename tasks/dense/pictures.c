#include "tasks/dense/pictures.h"

#include "formats/image.h"
#include "tasks/colours.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

typedef enum { FIRST, SECOND, PREDICTION, TRUTH, ERROR, WARPED } panel;

enum { MIN_PANEL_SIDE = 384, GAP = 4 };

typedef struct {
    const cairn_dense *pair;
    const panel *panels; /* two to a row */
    int count;
    int64_t zoom;
    cairn_colour_range range; /* of a disparity, or of a flow's length */
} scene;

static const cairn_colour black = {{0, 0, 0}};

static cairn_colour image_colour(const uint8_t *image, int64_t i) {
    return (cairn_colour){{image[3 * i], image[3 * i + 1], image[3 * i + 2]}};
}

static cairn_colour map_colour(const scene *shown, const float *map, int64_t i) {
    return shown->pair->channels == 1 ? cairn_value_colour(map[i], shown->range)
                                      : cairn_flow_colour(map[2 * i], map[2 * i + 1], shown->range.high);
}

static cairn_colour warped_colour(const cairn_dense *pair, int64_t i) {
    const float *vector = pair->truth + i * pair->channels;
    int64_t row = i / pair->width, column = i % pair->width;
    double x = round((double)column + (pair->channels == 1 ? -vector[0] : vector[0]));
    double y = round((double)row + (pair->channels == 1 ? 0 : vector[1]));
    bool inside = x >= 0 && x < pair->width && y >= 0 && y < pair->height;
    return inside ? image_colour(pair->second, (int64_t)y * pair->width + (int64_t)x) : black;
}

static cairn_colour colour_at(const scene *shown, panel kind, int64_t i) {
    const cairn_dense *pair = shown->pair;
    if (kind == FIRST || kind == SECOND)
        return image_colour(kind == FIRST ? pair->first : pair->second, i);
    if (kind == PREDICTION)
        return map_colour(shown, pair->predicted, i);
    if (!pair->valid[i])
        return black;
    if (kind == TRUTH)
        return map_colour(shown, pair->truth, i);
    return kind == ERROR ? cairn_error_colour((float)cairn_dense_error(pair, i)) : warped_colour(pair, i);
}

static void draw_panel(const scene *shown, panel kind, cairn_colour *corner, int64_t stride) {
    int64_t zoom = shown->zoom;
    for (int64_t y = 0; y < shown->pair->height * zoom; y++)
        for (int64_t x = 0; x < shown->pair->width * zoom; x++)
            corner[y * stride + x] = colour_at(shown, kind, y / zoom * shown->pair->width + x / zoom);
}

/* Prediction and truth share the truth's range, so that they compare. */
static bool find_range(scene *shown, cairn_arena *arena, cairn_error *error) {
    const cairn_dense *pair = shown->pair;
    bool of_truth = shown->panels[shown->count - 1] == TRUTH;
    const float *values = of_truth ? pair->truth : pair->predicted;
    int64_t pixels = values ? cairn_dense_pixels(pair) : 0;
    if (pixels && pair->channels == 2) {
        float *lengths = cairn_arena_buffer(arena, (size_t)pixels * sizeof *lengths, error);
        if (!lengths)
            return false;
        for (int64_t i = 0; i < pixels; i++)
            lengths[i] = (float)cairn_dense_length(pair, values, i);
        values = lengths;
    }
    shown->range = cairn_colour_range_of(values, of_truth ? pair->valid : NULL, pixels);
    return true;
}

static bool write_scene(const char *path, scene shown, cairn_error *error) {
    int64_t down = shown.pair->height * shown.zoom + GAP, across = shown.pair->width * shown.zoom + GAP;
    int64_t height = (shown.count + 1) / 2 * down - GAP, width = MIN(shown.count, 2) * across - GAP;
    cairn_arena scratch = {0};
    cairn_array image = {.dtype = CAIRN_U8, .shape = CAIRN_SHAPE(height, width, 3)};
    cairn_colour *pixels = image.data = cairn_arena_buffer(&scratch, cairn_array_bytes(&image), error);
    bool ok = pixels && find_range(&shown, &scratch, error);
    if (ok) {
        memset(pixels, UINT8_MAX, cairn_array_bytes(&image));
        for (int i = 0; i < shown.count; i++)
            draw_panel(&shown, shown.panels[i], pixels + i / 2 * down * width + i % 2 * across, width);
    }
    ok = ok && cairn_png_write(path, &image, error);
    cairn_arena_free(&scratch);
    return ok;
}

bool cairn_dense_write_picture(const char *path, cairn_subject subject, cairn_error *error) {
    static const panel of_outputs[] = {FIRST, PREDICTION, ERROR, TRUTH}, of_sample[] = {FIRST, SECOND, WARPED, TRUTH};
    cairn_dense pair = cairn_dense_view(subject.task, subject.sample, subject.outputs);
    bool has_truth = pair.truth && pair.valid && memchr(pair.valid, 1, (size_t)cairn_dense_pixels(&pair));
    scene shown = {.pair = &pair,
                   .panels = subject.outputs ? of_outputs : of_sample,
                   .count = has_truth ? 4 : 2,
                   .zoom = howmany(MIN_PANEL_SIDE, MAX(pair.width, pair.height))};
    return write_scene(path, shown, error);
}

bool cairn_dense_write_colours(const char *path, const cairn_dense *pair, cairn_error *error) {
    return write_scene(path, (scene){.pair = pair, .panels = (panel[]){PREDICTION}, .count = 1, .zoom = 1}, error);
}
