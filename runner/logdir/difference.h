/* Where two runs part. Each call gives a text for the user, which is NULL if all that was compared has the same bits.
 */
#pragma once

#include "runner/logdir/checkpoint.h"

typedef struct {
    int64_t compared; /* lines, or tensors */
    int64_t step;     /* of the first line that differs */
    const char *text;
} cairn_difference;

/* Compares the lines of two logdirs' metrics.jsonl that have the same step and split, but for their times. */
bool cairn_metrics_difference(cairn_arena *arena, const char *const logdirs[2], cairn_difference *difference,
                              cairn_error *error);

/* Compares the model's tensors by name, and then the optimizer's if both files have some. */
bool cairn_tensors_difference(cairn_arena *arena, const cairn_checkpoint files[2], cairn_difference *difference,
                              cairn_error *error);
