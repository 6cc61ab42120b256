/* A photograph's objects arrive as samples in a row. They share one picture and one JSON file, which are written when
 * the next photograph begins. All poses go into one CSV file in BOP's format. */
#include "tasks/pose/parts.h"

#include "formats/image.h"

#include <cJSON.h>
#include <math.h>
#include <string.h>

enum { MAX_LINE = 512 }; /* three integers, and 13 numbers of 9 digits */

typedef struct {
    cairn_arena arena;
    const char *stem; /* the path of its files; NULL before the first sample */
    int scene, image;
    cairn_array picture;
    cJSON *document, *objects;
} photograph;

typedef struct {
    const cairn_pose_predict *options;
    cairn_arena *arena;
    cairn_names rows;
    photograph photo;
} writer;

const void *cairn_pose_prepare_prediction(const void *options, cairn_arena *arena, cairn_error *error) {
    writer *self = CAIRN_NEW(arena, writer, 1);
    *self = (writer){.options = options, .arena = arena};
    const char *name = self->options->results;
    if (*name && !strchr(name, '/') && !cairn_has_suffix(name, ".csv"))
        return self;
    cairn_error_set(error, CAIRN_REFUSED, "predict.results must be a file's name, with no folder and no extension");
    return NULL;
}

static bool write_photo(const writer *self, photograph *photo, cairn_error *error) {
    char *text = cJSON_Print(photo->document);
    bool ok =
        text ? cairn_write_file(cairn_arena_printf(&photo->arena, "%s.json", photo->stem), text, strlen(text), error)
             : cairn_fail(error, "out of memory for %s.json", photo->stem);
    cJSON_free(text);
    return ok && (!self->options->picture ||
                  cairn_png_write(cairn_arena_printf(&photo->arena, "%s.png", photo->stem), &photo->picture, error));
}

static bool close_photo(writer *self, bool write, cairn_error *error) {
    bool ok = !write || !self->photo.stem || write_photo(self, &self->photo, error);
    cJSON_Delete(self->photo.document);
    cairn_arena_free(&self->photo.arena);
    self->photo = (photograph){0};
    return ok;
}

/* Its files are named after its first sample. */
static void open_photo(photograph *photo, const cairn_prediction *prediction, const int32_t *ids) {
    photo->stem = cairn_arena_printf(&photo->arena, "%s/%s", prediction->folder, prediction->name);
    photo->scene = ids[CAIRN_SCENE_ID];
    photo->image = ids[CAIRN_IMAGE_ID];
    photo->picture = *cairn_fields_find(&prediction->sample, "image");
    photo->picture.data = cairn_arena_copy(&photo->arena, photo->picture.data, cairn_array_bytes(&photo->picture));
    photo->document = cJSON_CreateObject();
    if (prediction->input_files.count)
        cJSON_AddStringToObject(photo->document, "photo", prediction->input_files.at[0]);
    cJSON_AddNumberToObject(photo->document, "scene_id", photo->scene);
    cJSON_AddNumberToObject(photo->document, "im_id", photo->image);
    cJSON_AddStringToObject(photo->document, "unit", "m");
    cJSON_AddStringToObject(photo->document, "convention",
                            "a point p of the mesh lies at R p + t in the camera's frame: x right, y down, z ahead");
    photo->objects = cJSON_AddArrayToObject(photo->document, "objects");
}

static void add_object(photograph *photo, int object, double score, const float *box, const float *pose) {
    cJSON *entry = cJSON_CreateObject();
    cJSON_AddItemToArray(photo->objects, entry);
    cJSON_AddNumberToObject(entry, "obj_id", object);
    cJSON_AddNumberToObject(entry, "score", score);
    if (box)
        cJSON_AddItemToObject(entry, "box", cJSON_CreateFloatArray(box, 4));
    cJSON *rows = cJSON_AddArrayToObject(entry, "R");
    for (int64_t row = 0; row < 3; row++)
        cJSON_AddItemToArray(rows, cJSON_CreateFloatArray(pose + 4 * row, 3));
    cJSON_AddItemToObject(entry, "t", cJSON_CreateFloatArray((float[]){pose[3], pose[7], pose[11]}, 3));
}

static const char *bop_row(const int32_t *ids, double score, const float *m, cairn_arena *arena) {
    return cairn_arena_printf(arena, "%d,%d,%d,%.9g,%.9g %.9g %.9g %.9g %.9g %.9g %.9g %.9g %.9g,%.8g %.8g %.8g,-1\n",
                              ids[CAIRN_SCENE_ID], ids[CAIRN_IMAGE_ID], ids[CAIRN_OBJECT_ID], score, m[0], m[1], m[2],
                              m[4], m[5], m[6], m[8], m[9], m[10], 1000.0 * m[3], 1000.0 * m[7], 1000.0 * m[11]);
}

static bool is_finite(const float *pose) {
    bool finite = true;
    for (int i = 0; i < 12; i++)
        finite = finite && isfinite(pose[i]);
    return finite;
}

bool cairn_pose_write_prediction(const void *prepared, cairn_prediction *prediction, cairn_error *error) {
    writer *self = (writer *)prepared;
    cairn_pose_sample sample = cairn_pose_view(&prediction->sample, &prediction->outputs);
    const int32_t next_image[CAIRN_POSE_IDS] = {[CAIRN_IMAGE_ID] = self->photo.stem ? self->photo.image + 1 : 0};
    const int32_t *ids = sample.ids ? sample.ids : next_image;
    if (!self->photo.stem || self->photo.scene != ids[CAIRN_SCENE_ID] || self->photo.image != ids[CAIRN_IMAGE_ID]) {
        if (!close_photo(self, true, error))
            return false;
        open_photo(&self->photo, prediction, ids);
    }
    const float *pose = sample.estimate;
    if (!pose) {
        cairn_prediction_warn(prediction, "no object was found in it");
        return true;
    }
    if (!is_finite(pose)) {
        cairn_prediction_warn(prediction, "the pose of object %d is not finite, and is left out", ids[CAIRN_OBJECT_ID]);
        return true;
    }
    double score = sample.score ? *sample.score : 1;
    add_object(&self->photo, ids[CAIRN_OBJECT_ID], score, sample.box, pose);
    CAIRN_PUSH(self->arena, &self->rows, bop_row(ids, score, pose, self->arena));
    if (self->options->picture)
        cairn_pose_overlay(&sample, self->photo.picture.data);
    return true;
}

static bool write_results(const writer *self, const char *folder, cairn_error *error) {
    char *text = cairn_arena_buffer(self->arena, ((size_t)self->rows.count + 1) * MAX_LINE, error);
    if (!text)
        return false;
    char *end = stpcpy(text, "scene_id,im_id,obj_id,score,R,t,time\n");
    for (int i = 0; i < self->rows.count; i++)
        end = stpcpy(end, self->rows.at[i]);
    return cairn_write_file(cairn_arena_printf(self->arena, "%s/%s.csv", folder, self->options->results), text,
                            (size_t)(end - text), error);
}

bool cairn_pose_finish_prediction(const void *prepared, const char *folder, bool complete, cairn_error *error) {
    writer *self = (writer *)prepared;
    return close_photo(self, complete, error) && (!complete || write_results(self, folder, error));
}
