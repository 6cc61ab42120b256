/* Loads a state dict by name, from a checkpoint or any other file that formats/state_dict.h reads. */
#pragma once

#include "runner/logdir/checkpoint.h"

typedef struct {
    bool strict;
    cairn_names anew; /* entries that keep their values, whether the file holds them or not */
} cairn_weights_rule;

typedef struct {
    cairn_names loaded;
    cairn_names missing;     /* in the model but not in the file; they keep their values */
    cairn_names unexpected;  /* in the file but not in the model */
    cairn_names mismatched;  /* in both with different shapes, as "NAME has shape A, but FILE holds B" */
    cairn_names pretrained;  /* a line on where each pretrained module's weights came from */
    cairn_names left_random; /* weights that the model itself freezes, and that nothing gave values */
    const char *config;      /* the checkpoint's, or NULL */
    const char *caveat;      /* see cairn_checkpoint_caveat */
} cairn_weights_report;

/* The values of `params` must be allocated. If `strict`, nothing may be missing, unexpected or mismatched; an
 * entry that the file holds under another of its names is not missing, and neither is a counter. Otherwise at least one
 * tensor must match. A tensor that is not finite is refused. Every failure is CAIRN_REFUSED, so load before making a
 * logdir. The report lives in `arena`.
 *
 * A pretrained module that the file does not hold in full is taken in full from its own file, and a frozen one that has
 * none is refused. If `path` is NULL, only that is done. */
bool cairn_weights_load(cairn_arena *arena, const char *path, cairn_weights_rule rule, cairn_params *params,
                        cairn_weights_report *report, cairn_error *error);

/* The same from a file that is open. */
bool cairn_weights_take(cairn_arena *arena, const cairn_checkpoint *checkpoint, cairn_weights_rule rule,
                        cairn_params *params, cairn_weights_report *report, cairn_error *error);

/* For the log: "loaded 337 tensors from PATH", and if some were left out, an indented line for each of those and
 * for each module that was loaded. Then the lines on pretrained modules. No newline at its end, and empty if
 * nothing was loaded. */
const char *cairn_weights_describe(cairn_arena *arena, const char *path, const cairn_weights_report *report);
