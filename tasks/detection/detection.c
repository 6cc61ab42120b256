#include "tasks/detection/parts.h"
#include "tasks/photos.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(cairn_scored) == sizeof(float[7]), "it is a row of `scored`");

static const cairn_field_spec inputs[] = {{.name = "image", .dtype = CAIRN_U8, .axes = "HW3"}, {0}};

static const cairn_field_spec truth[] = {
    {.name = "count", .dtype = CAIRN_I32, .axes = ""},
    {.name = "boxes", .dtype = CAIRN_F32, .axes = "G4"},
    {.name = "labels", .dtype = CAIRN_I32, .axes = "G"},
    {.name = "masks", .dtype = CAIRN_U8, .axes = "GHW"},
    {0},
};

static const cairn_field_spec model_outputs[] = {
    {.name = "boxes", .dtype = CAIRN_F32, .axes = "D4", .or_i32 = true},
    {.name = "scores", .dtype = CAIRN_F32, .axes = "D", .or_i32 = true},
    {.name = "labels", .dtype = CAIRN_F32, .axes = "D", .or_i32 = true},
    {.name = "mask_probs", .dtype = CAIRN_F32, .axes = "DMM"},
    {.name = "count", .dtype = CAIRN_F32, .axes = "", .or_i32 = true},
    {0},
};

cairn_fields cairn_detection_shapes(int height, int width, int rows, bool scored, bool ids) {
    cairn_fields sample = {1, {cairn_field_shaped(inputs, (int[]){height, width})}};
    for (const cairn_field_spec *spec = truth; rows && spec->name; spec++)
        sample.at[sample.count++] = cairn_field_shaped(spec, (int[]){rows, height, width});
    if (rows && scored)
        sample.at[sample.count++] = (cairn_array){"scored", CAIRN_F32, CAIRN_SHAPE(rows, 7), NULL};
    if (ids)
        sample.at[sample.count++] = (cairn_array){"ids", CAIRN_I32, CAIRN_SHAPE(3), NULL};
    return sample;
}

cairn_detection_sample cairn_detection_view(const cairn_fields *sample) {
    const cairn_array *image = cairn_fields_find(sample, "image"), *labels = cairn_fields_find(sample, "labels");
    return (cairn_detection_sample){.height = (int)image->shape.dim[0],
                                    .width = (int)image->shape.dim[1],
                                    .rows = labels ? (int)labels->shape.dim[0] : 0,
                                    .image = image->data,
                                    .masks = cairn_fields_data(sample, "masks"),
                                    .count = cairn_fields_data(sample, "count"),
                                    .labels = cairn_fields_data(sample, "labels"),
                                    .boxes = cairn_fields_data(sample, "boxes"),
                                    .scored = cairn_fields_data(sample, "scored"),
                                    .ids = cairn_fields_data(sample, "ids")};
}

cairn_truths cairn_truths_of(const cairn_detection_sample *sample, cairn_arena *arena) {
    cairn_truths truths = {0};
    for (int row = 0; row < sample->rows && (sample->scored ? sample->scored[row].label > 0 : row < *sample->count);
         row++) {
        cairn_patch mask = cairn_patch_of(cairn_mask_of(sample, row), sample->height, sample->width);
        const float *box = sample->boxes[row];
        cairn_scored own = {
            (float)sample->labels[row], {box[0], box[1], box[2], box[3]}, (float)mask.area, CAIRN_COUNTED};
        CAIRN_PUSH(arena, &truths, (cairn_truth){sample->scored ? sample->scored[row] : own, mask});
    }
    return truths;
}

static double number_in(const cairn_fields *outputs, const char *name, int64_t index) {
    const cairn_array *array = cairn_fields_find(outputs, name);
    return array->dtype == CAIRN_I32 ? (double)((const int32_t *)array->data)[index]
                                     : ((const float *)array->data)[index];
}

/* Equal scores keep the order of their rows. */
static int by_score(const void *first, const void *second) {
    const cairn_detection *a = first, *b = second;
    return a->score != b->score ? (a->score < b->score) - (a->score > b->score)
                                : (a->probabilities > b->probabilities) - (a->probabilities < b->probabilities);
}

cairn_detections cairn_detections_of(const cairn_fields *outputs, cairn_arena *arena) {
    const cairn_array *masks = cairn_fields_find(outputs, "mask_probs");
    int64_t side = masks->shape.dim[1];
    cairn_detections found = {0};
    for (int64_t row = 0; row < masks->shape.dim[0] && (double)row < number_in(outputs, "count", 0); row++) {
        double label = number_in(outputs, "labels", row);
        cairn_detection one = {.score = (float)number_in(outputs, "scores", row),
                               .side = (int)side,
                               .probabilities = (const float *)masks->data + row * side * side};
        for (int i = 0; i < 4; i++)
            one.box[i] = (float)number_in(outputs, "boxes", 4 * row + i);
        if (!(label >= 1 && label <= CAIRN_MAX_CLASSES) ||
            !isfinite(one.score + one.box[0] + one.box[1] + one.box[2] + one.box[3]))
            continue;
        one.label = (int)label;
        CAIRN_PUSH(arena, &found, one);
    }
    if (found.count)
        qsort(found.at, (size_t)found.count, sizeof *found.at, by_score);
    return found;
}

static cairn_fields example(void) {
    return cairn_batch_shapes(cairn_detection_shapes(48, 64, 2, false, false), 1);
}

static bool check_instance(const cairn_detection_sample *view, int row, cairn_error *error) {
    const float *box = view->boxes[row];
    if (view->labels[row] < 1 || view->labels[row] > CAIRN_MAX_CLASSES)
        return cairn_fail(error, "instance %d has the label %d, but labels run from 1 to %d", row, view->labels[row],
                          CAIRN_MAX_CLASSES);
    return (box[2] > box[0] && box[3] > box[1] && isfinite(box[2] - box[0] + box[3] - box[1])) ||
           cairn_fail(error, "the box of instance %d is [%g, %g, %g, %g], but must be x1, y1, x2, y2 with an area", row,
                      box[0], box[1], box[2], box[3]);
}

/* Masks that were saved as 0 and 255 become 0 and 1, and the rows of padding zeros. */
static bool complete(cairn_fields *sample, cairn_arena *arena, cairn_error *error) {
    (void)arena;
    cairn_detection_sample view = cairn_detection_view(sample);
    if (!view.rows)
        return true;
    int count = *view.count;
    if (count < 0 || count > view.rows)
        return cairn_fail(error, "count is %d, but there are %d rows", count, view.rows);
    for (int row = 0; row < count; row++)
        if (!check_instance(&view, row, error))
            return false;
    for (uint8_t *pixel = view.masks, *end = cairn_mask_of(&view, count); pixel < end; pixel++)
        *pixel = *pixel != 0;
    size_t padding = (size_t)(view.rows - count);
    memset(view.boxes + count, 0, padding * sizeof *view.boxes);
    memset(view.labels + count, 0, padding * sizeof *view.labels);
    memset(cairn_mask_of(&view, count), 0, padding * (size_t)view.height * (size_t)view.width);
    return true;
}

static const char *averaging_text(cairn_averaging averaging) {
    (void)averaging;
    return "COCO's: all images are pooled, and each class that has instances weighs the same";
}

static const cairn_option predict_options[] = {
    CAIRN_STRING(cairn_detection_predict, results, "detections",
                 "the name of the JSON file of all detections, in COCO's or BOP's format"),
    CAIRN_FLOAT(cairn_detection_predict, mask_threshold, 0.5, 0, 1, "the probability that a mask's pixels exceed"),
    CAIRN_BOOL(cairn_detection_predict, picture, true, "draw each photo's detections over it"),
    CAIRN_FLOAT(cairn_detection_predict, picture_threshold, 0.3, 0, 1, "the least score that is drawn"),
    {0},
};

const cairn_task cairn_task_detection = {
    .name = "detection",
    .inputs = inputs,
    .truth = truth,
    .outputs = model_outputs,
    .scores = cairn_detection_scores,
    .monitor = "box_ap",
    .example = example,
    .complete = complete,
    .tally_start = cairn_detection_tally_start,
    .tally_add = cairn_detection_tally_add,
    .tally_scores = cairn_detection_tally_scores,
    .averaging_text = averaging_text,
    .write_picture = cairn_detection_write_picture,
    .predict = {.name = "detection",
                .summary = "What `run predict` writes of the boxes and masks",
                .options = predict_options,
                .config_size = sizeof(cairn_detection_predict)},
    .open_inputs = cairn_open_photos,
    .prepare_prediction = cairn_detection_prepare_prediction,
    .write_prediction = cairn_detection_write_prediction,
    .finish_prediction = cairn_detection_finish_prediction,
};
