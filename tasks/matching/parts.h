/* The members of cairn_task_matching that have files of their own. tasks/task.h describes them. */
#pragma once

#include "tasks/matching/matching.h"

typedef enum { CAIRN_MATCH_UNKNOWN, CAIRN_MATCH_RIGHT, CAIRN_MATCH_WRONG } cairn_match_verdict;

/* Judges a match by the sample's geometry or, if it has none, by its true matches. */
cairn_match_verdict cairn_matching_judge(const cairn_matching *pair, int index, int partner);

/* A match's points, taken through the inverses of the sample's intrinsics. */
cairn_point_pair cairn_matching_normalise(const cairn_matching *pair, cairn_point_pair points);

bool cairn_matching_complete(cairn_fields *sample, cairn_arena *arena, cairn_error *error);

extern const cairn_score_spec cairn_matching_scores[];
cairn_tally *cairn_matching_tally_start(cairn_protocol protocol, cairn_arena *arena);
cairn_scores cairn_matching_tally_add(cairn_tally *tally, const cairn_fields *sample, const cairn_fields *outputs);
cairn_scores cairn_matching_tally_scores(const cairn_tally *tally);
nn_ratios cairn_matching_record_scores(const nn_named *batch, const nn_named *outputs);

/* Without outputs, it draws the true matches. */
bool cairn_matching_write_picture(const char *path, cairn_subject subject, cairn_error *error);
bool cairn_matching_write_prediction(const void *options, cairn_prediction *prediction, cairn_error *error);
