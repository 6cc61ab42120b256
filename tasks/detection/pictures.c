/* A photograph with each object's mask, box and caption in its class's colour. */
#include "tasks/detection/parts.h"

#include "formats/decode.h"
#include "tasks/lettering.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { MIN_SIDE = 480, SIDE_FOR_A_DOT = 400, MOST_DRAWN = 30 };

typedef struct {
    const float *box;
    cairn_patch mask;
    cairn_colour colour;
    const char *caption;
} mark;

typedef CAIRN_LIST(mark) marks;

/* A small photograph is enlarged by a whole factor. A page holds one or two copies of it, side by side. */
typedef struct {
    const cairn_detection_sample *sample;
    cairn_array image;
    int zoom, left;
} page;

/* Pale, for black letters. The golden angle keeps neighbouring labels apart. */
static cairn_colour colour_of(int label) {
    float turn = 2.39996F * (float)(label - 1);
    return cairn_flow_colour(0.75F * cosf(turn), 0.75F * sinf(turn), 1);
}

static const char *name_of(cairn_classes classes, int label, cairn_arena *arena) {
    cairn_class class = cairn_class_of(classes, label, arena);
    return *class.name && cairn_can_letter(class.name) ? cairn_arena_printf(arena, "%.40s", class.name)
                                                       : cairn_arena_printf(arena, "#%d", class.id);
}

static marks marks_of_truth(const cairn_detection_sample *sample, cairn_classes classes, cairn_arena *arena) {
    static const char *const remarks[] = {
        [CAIRN_COUNTED] = "", [CAIRN_IGNORED] = " (ignored)", [CAIRN_CROWD] = " (crowd)"};
    cairn_truths truths = cairn_truths_of(sample, arena);
    marks all = {0};
    for (int i = 0; i < truths.count; i++) {
        const cairn_scored *scored = &truths.at[i].scored;
        const char *name = name_of(classes, (int)scored->label, arena);
        CAIRN_PUSH(arena, &all,
                   (mark){scored->box, truths.at[i].mask, colour_of((int)scored->label),
                          cairn_arena_printf(arena, "%s%s", name, remarks[(int)scored->standing])});
    }
    return all;
}

static marks marks_of_outputs(const cairn_detection_sample *sample, const cairn_fields *outputs, cairn_classes classes,
                              const cairn_detection_predict *options, cairn_arena *arena) {
    cairn_detections found = cairn_detections_of(outputs, arena);
    marks all = {0};
    for (int i = 0; i < MIN(found.count, MOST_DRAWN) && found.at[i].score >= options->picture_threshold; i++) {
        const cairn_detection *one = &found.at[i];
        CAIRN_PUSH(arena, &all,
                   (mark){one->box,
                          cairn_paste_mask(one, sample->height, sample->width, (float)options->mask_threshold, arena),
                          colour_of(one->label),
                          cairn_arena_printf(arena, "%s %.2f", name_of(classes, one->label, arena), one->score)});
    }
    return all;
}

static uint8_t *pixel_at(const page *p, int x, int y) {
    return (uint8_t *)p->image.data + 3 * (y * p->image.shape.dim[1] + p->left + x);
}

static void draw_photo(const page *p) {
    const cairn_detection_sample *sample = p->sample;
    for (int y = 0; y < sample->height * p->zoom; y++)
        for (int x = 0; x < sample->width * p->zoom; x++)
            memcpy(pixel_at(p, x, y), sample->image + 3 * ((int64_t)(y / p->zoom) * sample->width + x / p->zoom), 3);
}

static bool covers(const page *p, const mark *m, int x, int y) {
    return x >= 0 && y >= 0 && cairn_patch_covers(&m->mask, x / p->zoom, y / p->zoom);
}

/* Tinted, with a solid outline. */
static void draw_mask(const page *p, const mark *m) {
    cairn_extent r = m->mask.region;
    for (int y = r.top * p->zoom; y < r.bottom * p->zoom; y++)
        for (int x = r.left * p->zoom; x < r.right * p->zoom; x++) {
            if (!covers(p, m, x, y))
                continue;
            bool inner =
                covers(p, m, x - 1, y) && covers(p, m, x + 1, y) && covers(p, m, x, y - 1) && covers(p, m, x, y + 1);
            uint8_t *rgb = pixel_at(p, x, y);
            for (int c = 0; c < 3; c++)
                rgb[c] = inner ? (uint8_t)((3 * rgb[c] + 2 * m->colour.rgb[c]) / 5) : m->colour.rgb[c];
        }
}

static int on_page(const page *p, float place, int size) {
    return (int)fminf(fmaxf(place * (float)p->zoom, 0), (float)(size * p->zoom - 1));
}

static void draw_box(const page *p, const mark *m) {
    int height = p->sample->height, width = p->sample->width;
    int left = on_page(p, m->box[0], width), right = on_page(p, m->box[2], width);
    int top = on_page(p, m->box[1], height), bottom = on_page(p, m->box[3], height);
    int dot = MAX(MAX(height, width) * p->zoom / SIDE_FOR_A_DOT, 1);
    for (int y = top; y <= bottom; y++)
        for (int x = left; x <= right; x++)
            if (MIN(MIN(x - left, right - x), MIN(y - top, bottom - y)) < dot)
                memcpy(pixel_at(p, x, y), m->colour.rgb, 3);
    cairn_draw_caption(&p->image, p->left + left, top, dot, m->colour, m->caption);
}

/* The first mark of a panel lies on top. */
static bool write_page(const char *path, const cairn_detection_sample *sample, const marks *panels, int count,
                       cairn_arena *arena, cairn_error *error) {
    page p = {sample, .zoom = howmany(MIN_SIDE, MAX(sample->height, sample->width))};
    int64_t height = (int64_t)sample->height * p.zoom, width = (int64_t)sample->width * p.zoom;
    if (!cairn_allocate_array(CAIRN_U8, CAIRN_SHAPE(height, count * width, 3), arena, &p.image, error))
        return false;
    for (const marks *panel = panels; panel < panels + count; panel++, p.left += (int)width) {
        draw_photo(&p);
        for (int i = panel->count - 1; i >= 0; i--)
            draw_mask(&p, &panel->at[i]);
        for (int i = panel->count - 1; i >= 0; i--)
            draw_box(&p, &panel->at[i]);
    }
    return cairn_png_write(path, &p.image, error);
}

bool cairn_detection_write_picture(const char *path, cairn_subject subject, cairn_error *error) {
    cairn_arena arena = {0};
    cairn_detection_sample view = cairn_detection_view(subject.sample);
    cairn_detection_predict defaults = {0};
    cairn_options_preset(cairn_task_detection.predict.options, &defaults);
    marks panels[2];
    int count = 0;
    if (view.rows || !subject.outputs)
        panels[count++] = marks_of_truth(&view, subject.classes, &arena);
    if (subject.outputs)
        panels[count++] = marks_of_outputs(&view, subject.outputs, subject.classes, &defaults, &arena);
    bool ok = write_page(path, &view, panels, count, &arena, error);
    cairn_arena_free(&arena);
    return ok;
}

bool cairn_detection_draw_prediction(const cairn_detection_predict *options, const cairn_prediction *prediction,
                                     cairn_error *error) {
    cairn_detection_sample view = cairn_detection_view(&prediction->sample);
    marks found = marks_of_outputs(&view, &prediction->outputs, prediction->classes, options, prediction->arena);
    return write_page(cairn_prediction_path(prediction, "png"), &view, &found, 1, prediction->arena, error);
}
