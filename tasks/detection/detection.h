/* Detection: which objects a photograph shows, each with its class, box and mask. A box is x1, y1, x2, y2 in pixels,
 * and x2 - x1 wide. Labels count from 1: see tasks/classes.h.
 *
 *   image    u8  [H,W,3]
 *   count    i32          the ground truth: how many of the G rows are instances to learn from
 *   boxes    f32 [G,4]    each has a width and a height; zeros after `count`
 *   labels   i32 [G]      zeros after `count`
 *   masks    u8  [G,H,W]  0 or 1
 *
 * Scores and predictions also use these where a dataset gives them. A model does not.
 *
 *   scored   f32 [G,7]    the truth as the benchmark scores it, in place of count, boxes and labels: a cairn_scored for
 *                         each row of `masks`. So rows after `count` may hold masks, such as those of crowds
 *   ids      i32 [3]      a cairn_image_ids
 *
 * A model's outputs have D rows, the best first, and zeros after the last. All but the masks may be i32.
 *
 *   boxes [N,D,4]   scores [N,D]   labels [N,D]   mask_probs [N,D,M,M], each over its box   count [N] */
#pragma once

#include "tasks/task.h"

typedef enum {
    CAIRN_COUNTED,
    CAIRN_IGNORED, /* it need not be found, and one detection may find it unpunished */
    CAIRN_CROWD,   /* the same for any number of detections that lie within it */
} cairn_standing;

typedef struct {
    float label; /* 0 in a row of padding */
    float box[4];
    float area;     /* that makes it small, medium or large */
    float standing; /* a cairn_standing */
} cairn_scored;

typedef struct {
    int32_t scene;     /* BOP's; -1 in other data */
    int32_t high, low; /* the image's id is high * 2^31 + low */
} cairn_image_ids;

/* A protocol's `benchmark`. */
typedef struct {
    bool boxes_only; /* its masks are only filled boxes, and are not scored */
} cairn_detection_benchmark;

/* With NULL data. With no `rows` there is no ground truth. */
cairn_fields cairn_detection_shapes(int height, int width, int rows, bool scored, bool ids);

/* A sample by name. What it lacks is NULL or 0. */
typedef struct {
    int height, width, rows;
    uint8_t *image, *masks;
    int32_t *count, *labels;
    float (*boxes)[4];
    cairn_scored *scored;
    cairn_image_ids *ids;
} cairn_detection_sample;

cairn_detection_sample cairn_detection_view(const cairn_fields *sample);

static inline uint8_t *cairn_mask_of(const cairn_detection_sample *sample, int row) {
    return sample->masks + (int64_t)row * sample->height * sample->width;
}

typedef struct {
    int label;
    float score, box[4];
    int side; /* of `probabilities` */
    const float *probabilities;
} cairn_detection;

typedef CAIRN_LIST(cairn_detection) cairn_detections;

/* One sample's outputs, the best first, less any whose box or score is not finite. They point into `outputs`. */
cairn_detections cairn_detections_of(const cairn_fields *outputs, cairn_arena *arena);
