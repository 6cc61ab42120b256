/* Each photograph gets a JSON file and a picture. All detections also go into one list of results, in the format of
 * BOP for its scenes, and otherwise in COCO's. */
#include "tasks/detection/parts.h"

#include "formats/rle.h"

#include <cJSON.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

typedef struct {
    const cairn_detection_predict *options;
    cairn_arena *arena;
    const char *path, *draft;
    FILE *results; /* the draft; NULL before the first photograph */
    int64_t photos, rows;
} writer;

const void *cairn_detection_prepare_prediction(const void *options, cairn_arena *arena, cairn_error *error) {
    writer *self = CAIRN_NEW(arena, writer, 1);
    *self = (writer){.options = options, .arena = arena};
    if (*self->options->results && !strchr(self->options->results, '/'))
        return self;
    cairn_error_set(error, CAIRN_REFUSED, "predict.results must be a file's name, with no folder and no extension");
    return NULL;
}

static cairn_runs runs_of(const cairn_patch *mask, int height, int width, cairn_arena *arena) {
    cairn_runs runs = {0};
    int64_t ones_end = 0;
    for (int x = mask->region.left; x < mask->region.right; x++)
        for (int y = mask->region.top; y < mask->region.bottom; y++) {
            int64_t place = (int64_t)x * height + y;
            if (!cairn_patch_covers(mask, x, y))
                continue;
            if (!runs.count || place > ones_end) {
                CAIRN_PUSH(arena, &runs, place - ones_end);
                CAIRN_PUSH(arena, &runs, 0);
            }
            runs.at[runs.count - 1]++;
            ones_end = place + 1;
        }
    if (ones_end < (int64_t)height * width)
        CAIRN_PUSH(arena, &runs, (int64_t)height * width - ones_end);
    return runs;
}

static cJSON *segmentation_of(const writer *self, const cairn_detection_sample *photo, const cairn_detection *detection,
                              bool compressed) {
    cairn_arena scratch = {0};
    cairn_patch mask =
        cairn_paste_mask(detection, photo->height, photo->width, (float)self->options->mask_threshold, &scratch);
    cairn_runs runs = runs_of(&mask, photo->height, photo->width, &scratch);
    cJSON *object = cJSON_CreateObject();
    cJSON *counts = compressed ? cJSON_CreateString(cairn_runs_text(runs, &scratch)) : cJSON_CreateArray();
    for (int i = 0; !compressed && i < runs.count; i++)
        cJSON_AddItemToArray(counts, cJSON_CreateNumber((double)runs.at[i]));
    cJSON_AddItemToObject(object, "size", cJSON_CreateIntArray((int[]){photo->height, photo->width}, 2));
    cJSON_AddItemToObject(object, "counts", counts);
    cairn_arena_free(&scratch);
    return object;
}

/* A photograph that has no id gets its place among the inputs. */
static cJSON *row_of(const writer *self, const cairn_prediction *prediction, const cairn_detection *detection) {
    cairn_detection_sample photo = cairn_detection_view(&prediction->sample);
    cairn_class class = cairn_class_of(prediction->classes, detection->label, prediction->arena);
    bool is_bop = photo.ids && photo.ids->scene >= 0;
    const float *box = detection->box;
    const double place[] = {box[0], box[1], (double)box[2] - box[0], (double)box[3] - box[1]};
    int64_t image = photo.ids ? ((int64_t)photo.ids->high << 31) + photo.ids->low : self->photos;
    cJSON *row = cJSON_CreateObject();
    if (is_bop)
        cJSON_AddNumberToObject(row, "scene_id", photo.ids->scene);
    cJSON_AddRawToObject(row, "image_id", cairn_arena_printf(prediction->arena, "%lld", (long long)image));
    cJSON_AddNumberToObject(row, "category_id", class.id);
    cJSON_AddStringToObject(row, "name", class.name);
    cJSON_AddNumberToObject(row, "score", detection->score);
    cJSON_AddItemToObject(row, "bbox", cJSON_CreateDoubleArray(place, 4));
    cJSON_AddItemToObject(row, "segmentation", segmentation_of(self, &photo, detection, !is_bop));
    if (is_bop)
        cJSON_AddNumberToObject(row, "time", -1);
    return row;
}

static bool open_results(writer *self, const char *folder, cairn_error *error) {
    self->path = cairn_arena_printf(self->arena, "%s/%s.json", folder, self->options->results);
    self->draft = cairn_draft_path(self->arena, self->path);
    self->results = fopen(self->draft, "we");
    return (self->results && fputc('[', self->results) != EOF) ||
           cairn_fail(error, "cannot write %s: %s", self->path, strerror(errno));
}

/* Both files are lists with a row on each line. */
static bool write_rows(writer *self, cairn_prediction *prediction, cairn_error *error) {
    cairn_detections found = cairn_detections_of(&prediction->outputs, prediction->arena);
    const char **rows = CAIRN_NEW(prediction->arena, const char *, found.count);
    size_t length = sizeof "[\n]\n";
    for (int i = 0; i < found.count; i++) {
        cJSON *row = row_of(self, prediction, &found.at[i]);
        char *printed = cJSON_PrintUnformatted(row);
        rows[i] = cairn_arena_printf(prediction->arena, "%s", printed);
        length += strlen(rows[i]) + 2;
        cJSON_free(printed);
        cJSON_Delete(row);
    }
    char *text = CAIRN_NEW(prediction->arena, char, length), *end = stpcpy(text, "[");
    for (int i = 0; i < found.count; i++) {
        end = stpcpy(stpcpy(end, i ? ",\n" : "\n"), rows[i]);
        if (fprintf(self->results, "%s\n%s", self->rows++ ? "," : "", rows[i]) < 0)
            return cairn_fail(error, "cannot write %s: %s", self->path, strerror(errno));
    }
    end = stpcpy(end, "\n]\n");
    return cairn_write_file(cairn_prediction_path(prediction, "json"), text, (size_t)(end - text), error);
}

bool cairn_detection_write_prediction(const void *prepared, cairn_prediction *prediction, cairn_error *error) {
    writer *self = (writer *)prepared;
    if (!strcasecmp(prediction->name, self->options->results))
        return cairn_fail(error, "the photo %s has the name of the file of all results\n  set predict.results=NAME",
                          prediction->name);
    bool ok = (self->results || open_results(self, prediction->folder, error)) && write_rows(self, prediction, error) &&
              (!self->options->picture || cairn_detection_draw_prediction(self->options, prediction, error));
    self->photos++;
    return ok;
}

bool cairn_detection_finish_prediction(const void *prepared, const char *folder, bool complete, cairn_error *error) {
    (void)folder;
    const writer *self = prepared;
    if (!self->results)
        return true;
    bool written = fputs("\n]\n", self->results) != EOF;
    written = !fclose(self->results) && written;
    if (complete && written)
        return cairn_publish(self->draft, self->path, error);
    bool ok = !complete || cairn_fail(error, "cannot write %s: %s", self->path, strerror(errno));
    unlink(self->draft);
    return ok;
}
