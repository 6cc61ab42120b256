/* A model's outputs for one image, made by hand. */
#pragma once

#include "tasks/detection/masks.h"
#include "tests/support/test.h"

enum { MASK_SIDE = 28 };

/* The box is x, y, width and height. A list of them ends with {0}. */
typedef struct {
    int label;
    float box[4], score;
} found;

static inline float *add_output(cairn_test *test, cairn_fields *outputs, const char *name, cairn_shape shape) {
    float *values = cairn_fields_add(outputs, &test->arena, name, CAIRN_F32, shape, &test->error);
    expect_ok(test, values);
    return values;
}

/* Each mask fills its box. */
static inline cairn_fields outputs_of(cairn_test *test, const found *list) {
    int64_t count = 0;
    while (list[count].label)
        count++;
    cairn_fields outputs = {0};
    *add_output(test, &outputs, "count", (cairn_shape){0}) = (float)count;
    float *boxes = add_output(test, &outputs, "boxes", CAIRN_SHAPE(count + 1, 4));
    float *scores = add_output(test, &outputs, "scores", CAIRN_SHAPE(count + 1));
    float *labels = add_output(test, &outputs, "labels", CAIRN_SHAPE(count + 1));
    float *masks = add_output(test, &outputs, "mask_probs", CAIRN_SHAPE(count + 1, MASK_SIDE, MASK_SIDE));
    for (int64_t i = 0; i < count; i++) {
        for (int k = 0; k < 4; k++)
            boxes[4 * i + k] = list[i].box[k] + (k < 2 ? 0 : list[i].box[k - 2]);
        scores[i] = list[i].score;
        labels[i] = (float)list[i].label;
    }
    for (int64_t i = 0; i < count * MASK_SIDE * MASK_SIDE; i++)
        masks[i] = 1;
    return outputs;
}

static inline double score_named(cairn_scores scores, const char *name) {
    const double *score = cairn_scores_find(&scores, name);
    return score ? *score : NAN;
}
