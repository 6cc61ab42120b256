/* The detection task, to its own files. */
#pragma once

#include "tasks/detection/masks.h"

typedef struct {
    const char *results;
    double mask_threshold, picture_threshold;
    bool picture;
} cairn_detection_predict;

typedef struct {
    cairn_scored scored;
    cairn_patch mask;
} cairn_truth;

typedef CAIRN_LIST(cairn_truth) cairn_truths;

/* A sample's ground truth, as it is scored. */
cairn_truths cairn_truths_of(const cairn_detection_sample *sample, cairn_arena *arena);

extern const cairn_score_spec cairn_detection_scores[];
cairn_tally *cairn_detection_tally_start(cairn_protocol protocol, cairn_arena *arena);
cairn_scores cairn_detection_tally_add(cairn_tally *tally, const cairn_fields *sample, const cairn_fields *outputs);
cairn_scores cairn_detection_tally_scores(const cairn_tally *tally);

/* The truth on the left and the detections on the right, of those that there are. `outputs` may be NULL. */
bool cairn_detection_write_picture(const char *path, cairn_subject subject, cairn_error *error);

/* The detections alone. */
bool cairn_detection_draw_prediction(const cairn_detection_predict *options, const cairn_prediction *prediction,
                                     cairn_error *error);

const void *cairn_detection_prepare_prediction(const void *options, cairn_arena *arena, cairn_error *error);
bool cairn_detection_write_prediction(const void *prepared, cairn_prediction *prediction, cairn_error *error);
bool cairn_detection_finish_prediction(const void *prepared, const char *folder, bool complete, cairn_error *error);
