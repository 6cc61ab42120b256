/* The members of cairn_task_flow that have files of their own. tasks/task.h describes them. */
#pragma once

#include "tasks/flow/flow.h"

extern const cairn_score_spec cairn_flow_scores[];
cairn_tally *cairn_flow_tally_start(cairn_protocol protocol, cairn_arena *arena);
cairn_scores cairn_flow_tally_add(cairn_tally *tally, const cairn_fields *sample, const cairn_fields *outputs);
cairn_scores cairn_flow_tally_scores(const cairn_tally *tally);
nn_ratios cairn_flow_record_scores(const nn_named *batch, const nn_named *outputs);

typedef struct {
    bool flo, kitti, picture;
} cairn_flow_predict;

extern const cairn_option cairn_flow_predict_options[];
bool cairn_flow_check_predict(const void *untyped, cairn_error *error);
cairn_source *cairn_flow_open_inputs(const void *options, cairn_names paths, cairn_arena *arena, cairn_error *error);
bool cairn_flow_write_prediction(const void *untyped, cairn_prediction *prediction, cairn_error *error);
