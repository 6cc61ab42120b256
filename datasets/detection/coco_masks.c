#include "datasets/detection/coco_file.h"

#include "core/array.h"
#include "datasets/bop/json.h"
#include "formats/polygon.h"
#include "formats/rle.h"

#include <math.h>

enum { MOST_BYTES = 1 << 24 }; /* of one segmentation, which becomes a tree */

typedef struct {
    int height, width;
    uint8_t *mask;
    cairn_arena scratch;
} canvas;

static bool paint_polygon(canvas *onto, const cJSON *list, cairn_error *error) {
    int count = cJSON_GetArraySize(list);
    double *corners = CAIRN_NEW(&onto->scratch, double, count);
    bool ok = cJSON_IsArray(list) && count % 2 == 0 && cairn_json_list(list, "", count, corners, &(cairn_error){0});
    for (int i = 0; ok && i < count; i++)
        ok = fabs(corners[i]) <= CAIRN_MAX_COORDINATE;
    if (ok)
        cairn_paint_polygon(corners, count / 2, onto->height, onto->width, onto->mask);
    return ok || cairn_fail(error, "a polygon must be a list of x, y, x, y and so on, in pixels");
}

/* Some tools write a single polygon without the list around it. */
static bool paint_polygons(canvas *onto, const cJSON *list, cairn_error *error) {
    if (cJSON_IsNumber(list->child))
        return paint_polygon(onto, list, error);
    for (const cJSON *polygon = list->child; polygon; polygon = polygon->next)
        if (!paint_polygon(onto, polygon, error))
            return false;
    return true;
}

static bool read_runs(const cJSON *counts, cairn_arena *arena, cairn_runs *runs, cairn_error *error) {
    if (cJSON_IsString(counts))
        return cairn_runs_parse(counts->valuestring, arena, runs, error);
    bool ok = cJSON_IsArray(counts);
    for (const cJSON *item = ok ? counts->child : NULL; ok && item; item = item->next) {
        ok = item->valueint >= 0 && cJSON_GetNumberValue(item) == item->valueint;
        CAIRN_PUSH(arena, runs, item->valueint);
    }
    return ok || cairn_fail(error, "its counts must be text, or a list of whole numbers");
}

static bool paint_runs(canvas *onto, const cJSON *object, cairn_error *error) {
    double size[2];
    cairn_runs runs = {0};
    if (!cairn_json_numbers(object, "size", 2, size, error))
        return false;
    if (size[0] != onto->height || size[1] != onto->width)
        return cairn_fail(error, "its size is [%g, %g], but the image is %d high and %d wide", size[0], size[1],
                          onto->height, onto->width);
    return read_runs(cJSON_GetObjectItem(object, "counts"), &onto->scratch, &runs, error) &&
           cairn_runs_paint(runs, onto->height, onto->width, onto->mask, error);
}

static bool paint_segmentation(canvas *onto, cairn_json_span text, cairn_error *error) {
    if (text.end - text.start > MOST_BYTES)
        return cairn_fail(error, "it is longer than %s", cairn_bytes_text(MOST_BYTES).text);
    cJSON *value = cairn_json_parse(text);
    bool ok = cJSON_IsArray(value)    ? paint_polygons(onto, value, error)
              : cJSON_IsObject(value) ? paint_runs(onto, value, error)
                                      : cairn_fail(error, "it must be a list of polygons, or run lengths");
    cJSON_Delete(value);
    return ok;
}

void cairn_coco_corners(const cairn_coco_annotation *annotation, float box[4]) {
    for (int i = 0; i < 4; i++)
        box[i] = annotation->bbox[i] + (i < 2 ? 0 : annotation->bbox[i - 2]);
}

bool cairn_coco_paint(const cairn_coco_file *file, const cairn_coco_annotation *annotation, int height, int width,
                      uint8_t *mask, cairn_error *error) {
    if (!annotation->segmentation.start) {
        float box[4];
        cairn_coco_corners(annotation, box);
        cairn_paint_box(box, height, width, mask);
        return true;
    }
    canvas onto = {height, width, mask, {0}};
    bool ok = paint_segmentation(&onto, annotation->segmentation, error);
    if (!ok)
        cairn_error_prefix(error, "%s: the segmentation of annotations[%d]: ", file->path, annotation->place);
    cairn_arena_free(&onto.scratch);
    return ok;
}
