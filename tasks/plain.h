/* The task of a plug-in's model that names none. It takes any fields. Its scores are the model's: in evaluation, each
 * is an output with one value for each sample, and a set's score is their mean. */
#pragma once

#include "tasks/task.h"

enum { CAIRN_MAX_PLAIN_FIELDS = 12 };

/* `scores` may be NULL. The task has no `example`, `record_scores` or `tally_start`. */
cairn_task cairn_plain_task(const cairn_score_spec *scores);

static inline bool cairn_is_plain(const cairn_task *task) {
    return !task->inputs->name;
}

cairn_tally *cairn_plain_tally(const cairn_task *task, cairn_arena *arena);
