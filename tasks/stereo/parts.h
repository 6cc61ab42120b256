/* The members of cairn_task_stereo that have files of their own. tasks/task.h describes them. */
#pragma once

#include "tasks/stereo/stereo.h"

cairn_tally *cairn_stereo_tally_start(cairn_averaging averaging, cairn_arena *arena);
void cairn_stereo_tally_add(cairn_tally *tally, const cairn_fields *batch, const cairn_fields *outputs);
cairn_scores cairn_stereo_tally_scores(const cairn_tally *tally);
nn_ratios cairn_stereo_record_scores(const nn_named *batch, const nn_named *outputs);

bool cairn_stereo_write_picture(const char *path, const cairn_fields *sample, const cairn_fields *outputs,
                                cairn_error *error);
bool cairn_stereo_write_prediction(const char *folder, const char *name, const cairn_fields *outputs,
                                   cairn_error *error);

cairn_source *cairn_stereo_open_inputs(int count, const char *const *paths, cairn_arena *arena, cairn_error *error);
