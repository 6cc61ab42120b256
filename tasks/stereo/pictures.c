#include "tasks/stereo/parts.h"

#include "formats/image.h"
#include "formats/pfm.h"
#include "tasks/colours.h"

#include <math.h>
#include <string.h>

/* Two to a row, so that the truth lies under the prediction. */
typedef enum { LEFT, PREDICTION, ERROR, TRUTH, PANELS } panel;

enum { MIN_PANEL_SIDE = 384, GAP = 4 };

typedef struct {
    cairn_stereo pair;
    const float *predicted;
    cairn_colour_range range;
} scene;

static cairn_colour colour_at(const scene *shown, panel kind, int64_t i) {
    const cairn_stereo *pair = &shown->pair;
    if (kind == LEFT)
        return (cairn_colour){{pair->left[3 * i], pair->left[3 * i + 1], pair->left[3 * i + 2]}};
    if (kind == PREDICTION)
        return cairn_value_colour(shown->predicted[i], shown->range);
    if (!pair->valid[i])
        return (cairn_colour){{0, 0, 0}};
    return kind == TRUTH ? cairn_value_colour(pair->disparity[i], shown->range)
                         : cairn_error_colour(fabsf(shown->predicted[i] - pair->disparity[i]));
}

static void draw_panel(const scene *shown, panel kind, int64_t zoom, cairn_colour *corner, int64_t stride) {
    for (int64_t y = 0; y < shown->pair.height * zoom; y++)
        for (int64_t x = 0; x < shown->pair.width * zoom; x++)
            corner[y * stride + x] = colour_at(shown, kind, y / zoom * shown->pair.width + x / zoom);
}

static bool write_panels(const char *path, const scene *shown, panel first, int count, int64_t zoom,
                         cairn_error *error) {
    int64_t down = shown->pair.height * zoom + GAP, across = shown->pair.width * zoom + GAP;
    int64_t height = (count + 1) / 2 * down - GAP, width = (count > 1 ? 2 : 1) * across - GAP;
    cairn_arena scratch = {0};
    cairn_array image = {.dtype = CAIRN_U8, .shape = CAIRN_SHAPE(height, width, 3)};
    cairn_colour *pixels = image.data = cairn_arena_buffer(&scratch, cairn_array_bytes(&image), error);
    if (pixels) {
        memset(pixels, UINT8_MAX, cairn_array_bytes(&image));
        for (int i = 0; i < count; i++)
            draw_panel(shown, first + i, zoom, pixels + i / 2 * down * width + i % 2 * across, width);
    }
    bool ok = pixels && cairn_png_write(path, &image, error);
    cairn_arena_free(&scratch);
    return ok;
}

bool cairn_stereo_write_picture(const char *path, const cairn_fields *sample, const cairn_fields *outputs,
                                cairn_error *error) {
    scene shown = {.pair = cairn_stereo_view(sample), .predicted = cairn_stereo_view(outputs).disparity};
    const cairn_stereo *pair = &shown.pair;
    int64_t pixels = (int64_t)pair->height * pair->width;
    bool has_truth = pair->disparity && pair->valid && memchr(pair->valid, 1, (size_t)pixels);
    shown.range = has_truth ? cairn_colour_range_of(pair->disparity, pair->valid, pixels)
                            : cairn_colour_range_of(shown.predicted, NULL, pixels);
    int longer = pair->width > pair->height ? pair->width : pair->height;
    return write_panels(path, &shown, LEFT, has_truth ? PANELS : 2, (MIN_PANEL_SIDE + longer - 1) / longer, error);
}

bool cairn_stereo_write_prediction(const char *folder, const char *name, const cairn_fields *outputs,
                                   cairn_error *error) {
    const cairn_array *disparity = cairn_fields_find(outputs, "disparity");
    scene shown = {.pair = cairn_stereo_view(outputs),
                   .predicted = disparity->data,
                   .range = cairn_colour_range_of(disparity->data, NULL, cairn_shape_count(disparity->shape))};
    cairn_arena scratch = {0};
    bool ok = cairn_pfm_write(cairn_arena_printf(&scratch, "%s/%s.pfm", folder, name), disparity, error) &&
              write_panels(cairn_arena_printf(&scratch, "%s/%s.png", folder, name), &shown, PREDICTION, 1, 1, error);
    cairn_arena_free(&scratch);
    return ok;
}
