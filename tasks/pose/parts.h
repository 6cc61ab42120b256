/* The pose task's files, to each other. */
#pragma once

#include "tasks/pose/pose.h"

enum { CAIRN_BOP_STEPS = 10 }; /* of each of BOP's thresholds and tolerances */

/* Of one estimate against one true instance. */
typedef struct {
    double add;  /* ADD, or ADD-S for a symmetric object */
    double mssd; /* both are lengths */
    double mspd; /* in pixels of an image that is 640 wide */
    double vsd[CAIRN_BOP_STEPS];
} cairn_pose_errors;

double cairn_add_error(const cairn_known_object *object, cairn_pose estimate, cairn_pose truth);

/* VSD needs the sample's depth, and is otherwise 1. */
cairn_pose_errors cairn_pose_errors_of(const cairn_pose_sample *sample, const cairn_known_object *object,
                                       cairn_pose estimate, cairn_pose truth, double vsd_delta);

extern const cairn_score_spec cairn_pose_scores[];
cairn_tally *cairn_pose_tally_start(cairn_protocol protocol, cairn_arena *arena);
cairn_scores cairn_pose_tally_add(cairn_tally *tally, const cairn_fields *fields, const cairn_fields *outputs);
cairn_scores cairn_pose_tally_scores(const cairn_tally *tally);
nn_ratios cairn_pose_record_scores(const nn_named *batch, const nn_named *outputs);

/* Paints the sample's object at the estimate into a picture of the sample's size, with an outline. */
void cairn_pose_overlay(const cairn_pose_sample *sample, uint8_t *picture);

/* `outputs` may be NULL. */
bool cairn_pose_write_picture(const char *path, cairn_subject subject, cairn_error *error);

const void *cairn_pose_prepare_prediction(const void *options, cairn_arena *arena, cairn_error *error);
bool cairn_pose_write_prediction(const void *prepared, cairn_prediction *prediction, cairn_error *error);
bool cairn_pose_finish_prediction(const void *prepared, const char *folder, bool complete, cairn_error *error);
