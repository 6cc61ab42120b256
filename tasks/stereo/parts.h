/* The members of cairn_task_stereo that have files of their own. tasks/task.h describes them. */
#pragma once

#include "tasks/rig.h"
#include "tasks/stereo/stereo.h"

extern const cairn_score_spec cairn_stereo_scores[];
cairn_tally *cairn_stereo_tally_start(cairn_protocol protocol, cairn_arena *arena);
cairn_scores cairn_stereo_tally_add(cairn_tally *tally, const cairn_fields *sample, const cairn_fields *outputs);
cairn_scores cairn_stereo_tally_scores(const cairn_tally *tally);
nn_ratios cairn_stereo_record_scores(const nn_named *batch, const nn_named *outputs);

typedef struct {
    bool pfm, npy, kitti, picture, ply;
    bool right, mono, check;
    double tolerance, max_depth;
    const char *calib;
    cairn_strings cameras;
    double focal, baseline, doffs;
    cairn_floats centre;
    cairn_rig rig; /* no option: what `calib` holds, once the prediction is prepared */
} cairn_stereo_predict;

extern const cairn_option cairn_stereo_predict_options[];
bool cairn_stereo_check_predict(const void *untyped, cairn_error *error);
cairn_source *cairn_stereo_open_inputs(const void *options, cairn_names paths, cairn_arena *arena, cairn_error *error);
const void *cairn_stereo_prepare_prediction(const void *untyped, cairn_arena *arena, cairn_error *error);
/* From prepared options. The baseline is 0 if they give no calibration. */
bool cairn_stereo_rig_of_pair(const cairn_stereo_predict *options, cairn_prediction *pair, cairn_rig *rig,
                              cairn_error *error);
bool cairn_stereo_write_prediction(const void *options, cairn_prediction *prediction, cairn_error *error);
