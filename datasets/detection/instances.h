/* From a photograph and its annotations to a sample for detection. */
#pragma once

#include "datasets/dataset.h"
#include "tasks/detection/masks.h"

#define CAIRN_MAX_INSTANCES_OPTION(owner, value)                                                                       \
    CAIRN_INT(owner, max_instances, value, 1, 4096, "most objects that a detector learns from in one image")

/* Gives each of a dataset's own classes its label, or 0 if it is left out: see cairn_dataset_request. `all` gets the
 * source's classes, in which those of the dataset have its ids. */
const int *cairn_label_classes(const cairn_dataset_request *request, cairn_classes own, cairn_arena *arena,
                               cairn_classes *all);

/* What a validation set leaves out for want of a label. `instances` counts those of each own class. Gives a line to
 * add to the notice, or "". It refuses if no instance remains. */
const char *cairn_left_out_text(cairn_classes own, const int *labels, const int64_t *instances, cairn_arena *arena,
                                cairn_error *error);

/* For a notice: "4 images of 1 class". */
const char *cairn_images_text(int images, int classes, cairn_arena *arena);

/* A line for the notice of a training set in which `images` have more than max_instances objects, or "". */
const char *cairn_crowded_text(const cairn_dataset_request *request, int images, cairn_arena *arena);

/* Whether the item at `place` is among `kept` that are evenly spread over `count`. */
static inline bool cairn_spread_keeps(int64_t place, int64_t kept, int64_t count) {
    return place * kept % count < kept;
}

typedef struct {
    cairn_scored scored; /* a negative area stands for the mask's */
    float box[4];        /* to learn */
    bool learnt;
    int number; /* for `paint` */
} cairn_instance;

/* A photograph's instances, in its own pixels. */
typedef struct {
    int height, width;
    CAIRN_LIST(cairn_instance) instances;
    /* Sets the pixels of an instance in a zeroed mask, u8 [height,width]. */
    bool (*paint)(const void *context, int number, int height, int width, uint8_t *mask, cairn_error *error);
    const void *context;
} cairn_annotations;

/* A whole photograph, for validation or, with NULL `annotations`, for prediction. */
bool cairn_whole_sample(const cairn_array *photo, const cairn_annotations *annotations, cairn_image_ids ids,
                        cairn_arena *arena, cairn_fields *sample, cairn_error *error);

/* Where a photograph lies in a training sample: x, and then y, become scale * x + offset. A flip is a negative scale.
 */
typedef struct {
    double scale[2], offset[2];
} cairn_placement;

/* Fills the zeroed ground truth of a training sample. If there are more instances than rows, it draws which to take. */
bool cairn_place_instances(const cairn_annotations *annotations, cairn_placement placement, cairn_random *random,
                           const cairn_detection_sample *view, cairn_error *error);
