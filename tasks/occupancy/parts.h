/* The members of cairn_task_occupancy that have files of their own. tasks/task.h describes them. */
#pragma once

#include "tasks/colours.h"
#include "tasks/occupancy/occupancy.h"

/* The probability from which a voxel counts as occupied. */
#define CAIRN_OCCUPIED 0.5f

extern const cairn_score_spec cairn_occupancy_scores[];
cairn_tally *cairn_occupancy_tally_start(cairn_protocol protocol, cairn_arena *arena);
cairn_scores cairn_occupancy_tally_add(cairn_tally *tally, const cairn_fields *sample, const cairn_fields *outputs);
cairn_scores cairn_occupancy_tally_scores(const cairn_tally *tally);
nn_ratios cairn_occupancy_record_scores(const nn_named *batch, const nn_named *outputs);

/* Of the voxels in slice `z`: the nearer, the lighter. */
cairn_colour cairn_voxel_colour(int level, int z);

/* Without outputs, it draws the truth alone. */
bool cairn_occupancy_write_picture(const char *path, cairn_subject subject, cairn_error *error);

typedef struct {
    const char *calib;
    cairn_strings cameras;
    cairn_ints resize_shape;
    cairn_floats roi_scale;
    int level;
    double threshold;
    bool picture;
} cairn_occupancy_predict;

extern const cairn_option cairn_occupancy_predict_options[];
bool cairn_occupancy_check_predict(const void *untyped, cairn_error *error);
cairn_source *cairn_occupancy_open_inputs(const void *untyped, cairn_names paths, cairn_arena *arena,
                                          cairn_error *error);
bool cairn_occupancy_write_prediction(const void *untyped, cairn_prediction *prediction, cairn_error *error);
